//! The lamps' base scene: the rig's ground and camera with no sun, a lamp at [`LAMP`], and halfway
//! under it a level, double-sided 2x2 card.
//!
//! The base result is that the origin is dark, [`LIT`] is lit, and the edge lies at x = 2.

use bevy::{
    light::{
        DirectionalLightShadowMap, PointLightShadowMap,
        cluster::{ClusterConfig, ClusterFarZMode, ClusterZConfig},
    },
    pbr::LightEntity,
    prelude::*,
};
use bevy_gnomon::{LampStats, prelude::*};

use super::{Picture, Rig, Shadows, mean, props::double_sided, shining};

pub const LAMP: Vec3 = Vec3::new(0.0, 4.0, 0.0);
pub const LIT: Vec3 = Vec3::new(3.0, 0.0, 0.0);
/// Where the rig's camera stands, 10 from the origin.
pub const EYE: Vec3 = Vec3::new(0.0, 6.0, 8.0);
/// Brings the ground under the lamp to two thirds of white.
pub const LUMENS: f32 = 600_000.0;
/// Enough for the budget to fade a shadow in or out.
pub const FRAMES_TO_FADE: u32 = 40;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Point,
    /// Pointing down, with this half-angle in degrees.
    Spot(f32),
}

/// A spot with one map, whose cone just holds [`LIT`].
pub const NARROW: Kind = Kind::Spot(39.5);
/// A spot with the faces of a cube.
pub const WIDE: Kind = Kind::Spot(60.0);
pub const KINDS: [Kind; 2] = [Kind::Point, NARROW];

/// What point and spot lights have in common.
pub struct Bulb<'a> {
    pub color: &'a mut Color,
    pub intensity: &'a mut f32,
    pub range: &'a mut f32,
    pub shadow_map_near_z: &'a mut f32,
    pub shadow_maps_enabled: &'a mut bool,
    pub contact_shadows_enabled: &'a mut bool,
}

/// The base scene and its lamp. The rig's `cube` is the card.
pub fn lamp_scene(kind: Kind) -> (Rig, Entity) {
    // A test that fails shows this, and so which kind it had come to.
    println!("under {kind:?}");
    let mut rig = Rig::base();
    let lamp = rig.use_lamp(kind, LampShadows::default());
    (rig, lamp)
}

/// Bevy's default fits its clusters to the lamps of an earlier frame, and so may be late with the
/// light itself after a cut.
pub fn fixed_clusters() -> ClusterConfig {
    let z_config = ClusterZConfig { far_z_mode: ClusterFarZMode::Constant(1000.0), ..default() };
    ClusterConfig::XYZ { dimensions: UVec3::new(16, 12, 12), z_config, dynamic_resizing: false }
}

pub fn view_from(eye: Vec3) -> Transform {
    Transform::from_translation(eye).looking_at(Vec3::ZERO, Vec3::Y)
}

impl Rig {
    /// Turns the sun's base scene into the lamps'.
    pub fn use_lamp(&mut self, kind: Kind, shadows: impl Bundle) -> Entity {
        self.despawn(self.sun);
        self.despawn(self.cube);
        self.insert(self.camera, fixed_clusters());
        self.cube = self.add_card(Vec3::ZERO);
        self.add_lamp(kind, LAMP, shadows)
    }

    /// The card of a base scene whose origin is at `site`.
    pub fn add_card(&mut self, site: Vec3) -> Entity {
        let card = self.add_mesh(Plane3d::new(Vec3::Y, Vec2::ONE), site + LAMP / 2.0);
        self.set_material(card, double_sided());
        card
    }

    /// `shadows` is a `LampShadows`, or `()` for Bevy's own.
    pub fn add_lamp(&mut self, kind: Kind, position: Vec3, shadows: impl Bundle) -> Entity {
        let rest = (shining(Vec3::NEG_Y).with_translation(position), shadows);
        let lamp = match kind {
            Kind::Point => self.spawn((PointLight::default(), rest)),
            Kind::Spot(degrees) => {
                let outer_angle = degrees.to_radians();
                self.spawn((SpotLight { outer_angle, inner_angle: outer_angle * 0.96, ..default() }, rest))
            }
        };
        let bulb = self.bulb(lamp);
        (*bulb.intensity, *bulb.range, *bulb.shadow_maps_enabled) = (LUMENS, 20.0, true);
        lamp
    }

    pub fn bulb(&mut self, lamp: Entity) -> Bulb<'_> {
        macro_rules! of {
            ($kind:ty) => {{
                let light = self.world().get_mut::<$kind>(lamp).unwrap().into_inner();
                Bulb {
                    color: &mut light.color,
                    intensity: &mut light.intensity,
                    range: &mut light.range,
                    shadow_map_near_z: &mut light.shadow_map_near_z,
                    shadow_maps_enabled: &mut light.shadow_maps_enabled,
                    contact_shadows_enabled: &mut light.contact_shadows_enabled,
                }
            }};
        }
        if self.world().entity(lamp).contains::<PointLight>() { of!(PointLight) } else { of!(SpotLight) }
    }

    pub fn shrink_bevys_maps(&mut self, size: usize) {
        self.world().insert_resource(DirectionalLightShadowMap { size });
        self.world().insert_resource(PointLightShadowMap { size });
    }

    /// How many shadow views Bevy keeps for point and spot lights.
    pub fn bevys_lamp_views(&mut self) -> usize {
        let world = self.render_world().unwrap();
        let mut views = world.query::<&LightEntity>();
        views.iter(world).filter(|view| !matches!(view, LightEntity::Directional { .. })).count()
    }

    /// The very next frame, from `pose`.
    pub fn frame_from(&mut self, pose: Transform) -> Picture {
        self.insert(self.camera, pose);
        self.next_frame()
    }

    /// A picture without shadows from each pose. The camera is left settled at the first.
    pub fn unshadowed_along(&mut self, path: &[Transform]) -> Vec<Picture> {
        self.insert(self.camera, path[0]);
        let pictures = self.without_shadows(|rig| path.iter().map(|&pose| rig.frame_from(pose)).collect());
        self.insert(self.camera, path[0]);
        self.picture();
        pictures
    }

    /// The very next frame, from where `unshadowed` was taken.
    pub fn shadows_from(&mut self, unshadowed: &Picture) -> Shadows {
        let picture = self.frame_from(unshadowed.camera.1.compute_transform());
        Shadows { picture, unshadowed: unshadowed.clone() }
    }

    /// The statistics of the next frames, with a change before each.
    pub fn stats_of_next(&mut self, frames: usize, mut change: impl FnMut(&mut Self)) -> Vec<ShadowStats> {
        let mut frame = || {
            change(self);
            self.step(1);
            self.stats()
        };
        // Statistics are one frame behind.
        frame();
        (0..frames).map(|_| frame()).collect()
    }

    #[track_caller]
    pub fn assert_lamp_is_right(&mut self) -> Shadows {
        let shadows = self.shadows();
        assert_base(&shadows, Vec3::ZERO);
        assert!(!self.stats().lamps.is_empty(), "these shadows are Bevy's");
        shadows
    }
}

/// The x of the edge of the shadow at `site`, counted from there, and the width of a pixel.
pub fn edge_at(shadows: &Shadows, site: Vec3) -> (f32, f32) {
    const REACH: f32 = 0.9;
    let picture = &shadows.picture;
    let x_of = |pixel| picture.ground_at(pixel).unwrap().x - site.x;
    let across = (-90..=90).map(|i| picture.pixel_of(site + Vec3::X * (2.0 + REACH * i as f32 / 90.0)));
    let (xs, visibility): (Vec<_>, Vec<_>) =
        across.map(|pixel| (x_of(pixel), shadows.of_pixel(pixel))).unzip();
    let middle = picture.pixel_of(site + Vec3::X * 2.0);
    (mean(&xs) + REACH * (1.0 - 2.0 * mean(&visibility)), (x_of(middle + UVec2::X) - x_of(middle)).abs())
}

/// The edge must be within 0.05 of its place. From too far away to show that, within 1.5 pixels.
#[track_caller]
pub fn assert_base(shadows: &Shadows, site: Vec3) {
    shadows.assert_dark(site).assert_lit(site + LIT);
    let (edge, pixel) = edge_at(shadows, site);
    assert!(
        (edge - 2.0).abs() <= f32::max(0.05, 1.5 * pixel),
        "the edge at {site} lies at x = {edge}: {}",
        shadows.picture.save("edge")
    );
}

/// Whether the origin, the edge and the lit point of the base scene at `site` are all in a picture.
pub fn shows_site(picture: &Picture, site: Vec3) -> bool {
    let (camera, pose) = &picture.camera;
    let inside = camera.logical_viewport_rect().unwrap().inflate(-2.0);
    [site, site + LIT]
        .iter()
        .all(|&point| camera.world_to_viewport(pose, point).is_ok_and(|at| inside.contains(at)))
}

pub fn stats_of(stats: &ShadowStats, lamp: Entity) -> Option<&LampStats> {
    stats.lamps.iter().find(|found| found.lamp == lamp)
}

pub fn fade_of(stats: &ShadowStats, lamp: Entity) -> f32 {
    stats_of(stats, lamp).map_or(0.0, |lamp| lamp.fade)
}

/// The size of the lamp's map that looks down, or 0 if it has none.
pub fn map_size_of(stats: &ShadowStats, lamp: Entity) -> u32 {
    let mut faces = stats_of(stats, lamp).into_iter().flat_map(|lamp| &lamp.faces);
    faces.find(|face| face.pose.forward().y < -0.9).map_or(0, |face| face.map_size)
}
