//! Random changes to a scene, of every kind that can change a shadow.

use bevy::{
    camera::visibility::{RenderLayers, VisibilityRange},
    light::NotShadowCaster,
    prelude::*,
};
use bevy_gnomon::prelude::*;
use fastrand::Rng;

use super::{Rig, props::*};

pub struct Stirrer {
    pub rng: Rng,
    /// What things are on when they are to be seen.
    layers: RenderLayers,
    parent: Entity,
    things: Vec<Entity>,
    /// The last of each starts out unloaded.
    meshes: [Handle<Mesh>; 3],
    materials: [Handle<StandardMaterial>; 3],
    masks: [Handle<Image>; 2],
}

impl Stirrer {
    pub fn new(rig: &mut Rig, seed: u64, layers: RenderLayers) -> Self {
        let masks = [rig.asset(holed(0.3)), rig.world().resource::<Assets<Image>>().reserve_handle()];
        let late_mesh = rig.world().resource::<Assets<Mesh>>().reserve_handle();
        let late_material = rig.world().resource::<Assets<StandardMaterial>>().reserve_handle();
        let mut stirrer = Self {
            rng: Rng::with_seed(seed),
            layers,
            parent: rig.spawn((Transform::IDENTITY, Visibility::default())),
            things: Vec::new(),
            meshes: [rig.asset(Cuboid::default()), rig.asset(Sphere::default().mesh().uv(8, 6)), late_mesh],
            materials: [rig.asset(matte()), rig.asset(masked(masks[0].clone())), late_material],
            masks,
        };
        (0..30).for_each(|_| stirrer.spawn(rig));
        stirrer
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.rng.f32()
    }

    pub fn point(&mut self, reach: f32) -> Vec3 {
        Vec3::new(self.between(-reach, reach), self.between(0.3, 2.5), self.between(-reach, reach))
    }

    fn spawn(&mut self, rig: &mut Rig) {
        let mesh = Mesh3d(self.rng.choice(&self.meshes).unwrap().clone());
        let material = MeshMaterial3d(self.rng.choice(&self.materials).unwrap().clone());
        let thing =
            rig.spawn((mesh, material, Transform::from_translation(self.point(6.0)), self.layers.clone()));
        if self.rng.u8(..4) == 0 {
            rig.insert(thing, ChildOf(self.parent));
        }
        self.things.push(thing);
    }

    pub fn clear(self, rig: &mut Rig) {
        self.things.into_iter().chain([self.parent]).for_each(|thing| rig.despawn(thing));
    }

    /// Makes one change to the casters, and says which.
    pub fn stir(&mut self, rig: &mut Rig) -> &'static str {
        let index = self.rng.usize(..self.things.len());
        let (thing, point, size, flip) =
            (self.things[index], self.point(6.0), self.between(0.1, 0.5), self.rng.bool());
        let mesh = self.rng.choice(&self.meshes).unwrap().clone();
        let material = self.rng.choice(&self.materials).unwrap().clone();
        let mask = self.rng.choice(&self.masks).unwrap().clone();
        match self.rng.u8(..16) {
            0 => (rig.insert(thing, Transform::from_translation(point)), "jump").1,
            1 => (rig.edit::<Transform>(thing, |thing| thing.rotate_y(size)), "turn").1,
            2 => (rig.edit::<Transform>(self.parent, |parent| parent.rotate_y(size)), "parent").1,
            3 | 4 if self.things.len() > 30 => (rig.despawn(self.things.swap_remove(index)), "despawn").1,
            3 | 4 => (self.spawn(rig), "spawn").1,
            5 => {
                let who = if size < 0.2 { self.parent } else { thing };
                (rig.insert(who, if flip { Visibility::Hidden } else { Visibility::Inherited }), "visibility")
                    .1
            }
            6 => {
                (rig.insert(thing, if flip { RenderLayers::layer(9) } else { self.layers.clone() }), "layers")
                    .1
            }
            7 if flip => (rig.insert(thing, NotShadowCaster), "not a caster").1,
            7 => {
                (self.things.iter().for_each(|&thing| rig.remove::<NotShadowCaster>(thing)), "casters again")
                    .1
            }
            8 => (rig.insert(thing, VisibilityRange::abrupt(0.0, size * 30.0)), "range").1,
            9 => (rig.insert(thing, (Mesh3d(mesh), MeshMaterial3d(material))), "swap assets").1,
            10 => {
                // Both fill the unit cube, so that nothing but the asset tells of the edit.
                let shape = if flip {
                    Mesh::from(Cuboid::default())
                } else {
                    Cone::default().mesh().resolution(8).build()
                };
                (set_asset(rig, &mesh, shape), "edit mesh").1
            }
            11 => (set_asset(rig, &material, if flip { matte() } else { masked(mask) }), "edit material").1,
            12 => (set_asset(rig, &mask, holed(size)), "edit mask").1,
            13 => {
                let motion = [CasterMotion::Automatic, CasterMotion::Static, CasterMotion::Moving];
                (rig.insert(thing, self.rng.choice(motion).unwrap()), "motion marker").1
            }
            14 => (rig.insert(thing, TwoSidedCaster), "two-sided").1,
            _ => {
                (rig.remove::<(VisibilityRange, CasterMotion, TwoSidedCaster)>(thing), "no range or marker").1
            }
        }
    }
}

fn set_asset<A: Asset>(rig: &mut Rig, handle: &Handle<A>, asset: A) {
    rig.world().resource_mut::<Assets<A>>().insert(handle, asset).unwrap();
}
