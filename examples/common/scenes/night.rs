//! The colours of the night, and things that glow in it.

use bevy::{light::NotShadowCaster, prelude::*};

use super::{Part, merged, part};

pub const SKY: Color = Color::srgb(0.03, 0.045, 0.1);
pub const LAMPLIGHT: Color = Color::srgb(1.0, 0.8, 0.55);
pub const AMBIENT_COLOR: Color = Color::srgb(0.55, 0.66, 1.0);
pub const AMBIENT_BRIGHTNESS: f32 = 110.0;

pub fn darken_sky(mut sky: ResMut<ClearColor>, mut ambient: ResMut<GlobalAmbientLight>) {
    sky.0 = SKY;
    (ambient.color, ambient.brightness) = (AMBIENT_COLOR, AMBIENT_BRIGHTNESS);
}

/// Parts that shine, but light nothing and cast nothing.
pub fn glowing(assets: &AssetServer, parts: Vec<Part>, brightness: f32) -> impl Bundle + Clone + use<> {
    let emissive = LAMPLIGHT.to_linear() * brightness;
    let material =
        StandardMaterial { base_color: Color::BLACK, emissive: emissive.with_alpha(1.0), ..default() };
    (Mesh3d(assets.add(merged(parts, 0.0))), MeshMaterial3d(assets.add(material)), NotShadowCaster)
}

/// The globe round a lamp.
pub fn globe(assets: &AssetServer) -> impl Bundle + Clone + use<> {
    glowing(assets, vec![part(Sphere::new(0.15).mesh().uv(12, 8), 0xffffff, [0.0; 3])], 8.0)
}
