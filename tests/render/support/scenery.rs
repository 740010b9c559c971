//! Larger scenes for the rig, and measures of its maps.

use bevy::{light::NotShadowCaster, prelude::*, render::render_resource::Face};
use bevy_gnomon::prelude::*;

use super::{Picture, Rig, props::matte};

impl Rig {
    /// Unit cubes, which share one mesh and one material.
    pub fn add_cubes(&mut self, poses: impl IntoIterator<Item = Transform>) -> Vec<Entity> {
        let mesh = Mesh3d(self.asset(Cuboid::from_length(1.0)));
        let material = MeshMaterial3d::<StandardMaterial>(self.asset(matte()));
        poses.into_iter().map(|pose| self.spawn((mesh.clone(), material.clone(), pose))).collect()
    }

    /// An unlit shell round the origin, seen from inside, that casts nothing.
    pub fn add_sky(&mut self, shape: impl Into<Mesh>) -> Entity {
        let sky = self.add_mesh(shape, Vec3::ZERO);
        let (base_color, cull_mode) = (Color::srgb(0.4, 0.4, 0.4), Some(Face::Front));
        self.set_material(sky, StandardMaterial { base_color, cull_mode, unlit: true, ..default() });
        self.insert(sky, NotShadowCaster);
        sky
    }

    /// The same view under Bevy's own shadows.
    pub fn bevys_picture(&mut self) -> Picture {
        let sun = self.sun;
        self.edit::<SunShadows>(sun, |shadows| shadows.enabled = false);
        let picture = self.picture();
        assert_eq!(self.stats().cascades, [], "these shadows are ours");
        self.edit::<SunShadows>(sun, |shadows| shadows.enabled = true);
        picture
    }

    /// The longer side of a texel in the finest map that holds `point`, in the frame before the last.
    #[track_caller]
    pub fn texel_at(&mut self, point: Vec3) -> f32 {
        let holding = self.world().resource::<ShadowStats>().cascades.iter().filter(|map| {
            let offset = map.bounds.rotation.inverse() * (point - map.bounds.translation);
            offset.xy().abs().cmple(map.bounds.scale.xy() / 2.0).all()
        });
        let texels = holding.map(|map| map.bounds.scale.xy().max_element() / map.map_size as f32);
        texels.reduce(f32::min).unwrap_or_else(|| panic!("no map holds {point}"))
    }
}
