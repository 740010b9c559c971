//! The rig: tests share an app, since a new one spends seconds on compiling shaders.
//!
//! Its base scene is a 40x40 ground with a unit cube on it, under light along (1, -1, 0), seen from
//! (0, 6, 8). [`D`] is in the cube's shadow and [`L`] is not.

#![allow(dead_code, unused_imports, reason = "each test program uses a part")]

pub mod glass;
#[path = "../../../examples/common/headless.rs"]
pub mod headless;
pub mod lamps;
pub mod log;
pub mod materials;
mod picture;
pub mod props;
mod scenery;
pub mod stir;

use std::{
    mem,
    ops::{Deref, DerefMut},
    sync::{LazyLock, Mutex, MutexGuard, PoisonError},
};

use bevy::{
    app::{PluginGroupBuilder, Plugins},
    camera::RenderTarget,
    core_pipeline::tonemapping::{DebandDither, Tonemapping},
    ecs::component::Mutable,
    light::{DirectionalLightShadowMap, PointLightShadowMap},
    log::{Level, LogPlugin},
    prelude::*,
    render::error_handler::{RenderErrorHandler, RenderErrorPolicy},
};
use bevy_gnomon::prelude::*;
use headless::Headless;
pub use picture::{Picture, Shadows, Tolerance, mean, root_mean_square, share};

pub const D: Vec3 = Vec3::new(1.0, 0.0, 0.0);
pub const L: Vec3 = Vec3::new(-2.0, 0.0, 0.0);
/// The far edge of the cube's shadow.
pub const EDGE: Vec3 = Vec3::new(1.5, 0.0, 0.0);
pub const SIZE: UVec2 = UVec2::new(400, 300);

/// Everything with this is despawned after its test.
#[derive(Component)]
struct Prop;

pub fn new_app<M>(bevy: PluginGroupBuilder, more: impl Plugins<M>) -> Headless {
    new_app_with(bevy, GnomonPlugin::default(), more)
}

pub fn new_app_with<M>(bevy: PluginGroupBuilder, gnomon: GnomonPlugin, more: impl Plugins<M>) -> Headless {
    let mut app = App::new();
    app.add_plugins((bevy, gnomon, props::plugin, materials::plugin, glass::plugin)).add_plugins(more);
    // The error is still logged, and so fails its own test, but not all those after it.
    app.insert_resource(RenderErrorHandler(|_, _, _| RenderErrorPolicy::Ignore));
    Headless::new(app)
}

fn has_costly_lookup(app: &mut Headless) -> bool {
    let costly = ["GNOMON_SOFT_SUNS", "GNOMON_SOFT_LAMPS", "GNOMON_GLASS", "GNOMON_SKY"].map(Into::into);
    let shaders = app.world().resource::<Assets<Shader>>();
    shaders.iter().any(|(_, shader)| costly.iter().any(|def| shader.shader_defs.contains(def)))
}

pub struct Rig {
    app: MutexGuard<'static, Headless>,
    pub camera: Entity,
    pub sun: Entity,
    pub ground: Entity,
    pub cube: Entity,
}

impl Rig {
    pub fn new(settings: SunShadows) -> Self {
        static APP: LazyLock<Mutex<Headless>> =
            LazyLock::new(|| Mutex::new(new_app(headless::plugins().set(log::plugin()), ())));
        static LAST_MODULE: Mutex<String> = Mutex::new(String::new());
        let mut app = APP.lock().unwrap_or_else(PoisonError::into_inner);
        // A software renderer pays for every part of the lookup that an earlier test had compiled in.
        let module =
            std::thread::current().name().and_then(|name| name.split("::").next()).unwrap_or("").to_owned();
        if mem::replace(&mut *LAST_MODULE.lock().unwrap(), module.clone()) != module
            && has_costly_lookup(&mut app)
        {
            *app = new_app(headless::plugins().disable::<LogPlugin>(), ());
        }
        Self::on(app, settings)
    }

    pub fn base() -> Self {
        Self::new(SunShadows::default())
    }

    /// For a test that needs an app of its own.
    pub fn with_app(app: Headless, settings: SunShadows) -> Self {
        let app: &Mutex<_> = Box::leak(Box::new(Mutex::new(app)));
        Self::on(app.lock().unwrap(), settings)
    }

    fn on(app: MutexGuard<'static, Headless>, settings: SunShadows) -> Self {
        let none = Entity::PLACEHOLDER;
        let mut rig = Self { app, camera: none, sun: none, ground: none, cube: none };
        rig.reset(settings);
        rig
    }

    /// Back to the base scene, with nothing remembered.
    pub fn reset(&mut self, settings: SunShadows) {
        let world = self.world();
        for prop in world.query_filtered::<Entity, With<Prop>>().iter(world).collect::<Vec<_>>() {
            world.try_despawn(prop).ok();
        }
        world.insert_resource(GlobalAmbientLight::NONE);
        world.insert_resource(ClearColor(Color::BLACK));
        world.insert_resource(DirectionalLightShadowMap::default());
        world.insert_resource(PointLightShadowMap::default());
        world.insert_resource(LampBudget::default());
        world.insert_resource(ShadowQuality::default());
        self.step(1);
        self.camera =
            self.add_camera(SIZE, Transform::from_xyz(0.0, 6.0, 8.0).looking_at(Vec3::ZERO, Vec3::Y));
        self.sun = self.add_sun(Vec3::new(1.0, -1.0, 0.0), settings);
        self.ground = self.add_mesh(Plane3d::new(Vec3::Y, Vec2::splat(20.0)), Vec3::ZERO);
        self.cube = self.add_mesh(Cuboid::from_length(1.0), Vec3::Y * 0.5);
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world().spawn((Prop, bundle)).id()
    }

    pub fn despawn(&mut self, entity: Entity) {
        self.world().despawn(entity);
    }

    pub fn insert(&mut self, entity: Entity, bundle: impl Bundle) {
        self.world().entity_mut(entity).insert(bundle);
    }

    pub fn remove<B: Bundle>(&mut self, entity: Entity) {
        self.world().entity_mut(entity).remove::<B>();
    }

    pub fn edit<C: Component<Mutability = Mutable>>(&mut self, entity: Entity, edit: impl FnOnce(&mut C)) {
        edit(&mut self.world().get_mut::<C>(entity).unwrap());
    }

    pub fn asset<A: Asset>(&mut self, asset: impl Into<A>) -> Handle<A> {
        self.world().add_asset(asset)
    }

    pub fn add_camera(&mut self, size: UVec2, transform: Transform) -> Entity {
        let target = RenderTarget::from(self.new_target(size));
        self.spawn((
            Camera3d::default(),
            target,
            transform,
            Msaa::Off,
            Tonemapping::None,
            DebandDither::Disabled,
        ))
    }

    /// `shadows` is a `SunShadows`, or `()` for Bevy's own.
    pub fn add_sun(&mut self, along: Vec3, shadows: impl Bundle) -> Entity {
        let light = DirectionalLight { illuminance: 3000.0, shadow_maps_enabled: true, ..default() };
        self.spawn((light, shining(along), shadows))
    }

    pub fn add_mesh(&mut self, mesh: impl Into<Mesh>, position: Vec3) -> Entity {
        let (mesh, material) = (self.asset(mesh), self.asset(props::matte()));
        self.spawn((
            Mesh3d(mesh),
            MeshMaterial3d::<StandardMaterial>(material),
            Transform::from_translation(position),
        ))
    }

    pub fn set_material<M: Material>(&mut self, entity: Entity, material: M) -> Handle<M> {
        let material = self.asset(material);
        self.remove::<MeshMaterial3d<StandardMaterial>>(entity);
        self.insert(entity, MeshMaterial3d(material.clone()));
        material
    }

    /// Replaces the cube by a level 2x2 quad at (-1, 2, 0), whose shadow centres on [`D`].
    pub fn use_card(&mut self) -> Entity {
        self.despawn(self.cube);
        self.cube = self.add_mesh(Plane3d::new(Vec3::Y, Vec2::ONE), Vec3::new(-1.0, 2.0, 0.0));
        self.cube
    }

    pub fn set(&mut self, settings: SunShadows) {
        self.insert(self.sun, settings);
    }

    pub fn shine(&mut self, along: Vec3) {
        self.insert(self.sun, shining(along));
    }

    pub fn look(&mut self, from: Vec3, at: Vec3) {
        self.insert(
            self.camera,
            Transform::from_translation(from).looking_at(at, Vec3::NEG_Z + Vec3::Y * 9.0),
        );
    }

    /// The last frame, as it stands.
    pub fn last_frame_of(&mut self, camera: Entity) -> Picture {
        let entity = self.world().entity(camera);
        let target = entity.get::<RenderTarget>().unwrap().as_image().unwrap().clone();
        let camera = (entity.get::<Camera>().unwrap().clone(), *entity.get::<GlobalTransform>().unwrap());
        let image = self.read(&target);
        assert_eq!(log::take_errors(), Vec::<String>::new());
        Picture { image, camera }
    }

    /// The very next frame.
    pub fn next_frame(&mut self) -> Picture {
        self.step(1);
        self.last_frame_of(self.camera)
    }

    /// A frame with its shaders compiled and its fit settled.
    pub fn picture_of(&mut self, camera: Entity) -> Picture {
        self.settle(7);
        self.last_frame_of(camera)
    }

    pub fn picture(&mut self) -> Picture {
        self.picture_of(self.camera)
    }

    /// Runs `look` with every light's shadows off. It empties the cache.
    pub fn without_shadows<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> T {
        self.step(1);
        let world = self.world();
        let mut lights =
            world.query_filtered::<Entity, Or<(With<DirectionalLight>, With<PointLight>, With<SpotLight>)>>();
        let mut lights: Vec<_> = lights.iter(world).collect();
        lights.retain(|&light| self.switch_shadows(light, false));
        self.settle(2);
        let seen = look(self);
        for light in lights {
            self.switch_shadows(light, true);
        }
        seen
    }

    /// Sets `shadow_maps_enabled` on any kind of light, and returns what it was.
    pub fn switch_shadows(&mut self, light: Entity, on: bool) -> bool {
        match self.world().get_mut::<DirectionalLight>(light) {
            Some(mut sun) => mem::replace(&mut sun.shadow_maps_enabled, on),
            None => mem::replace(self.bulb(light).shadow_maps_enabled, on),
        }
    }

    pub fn unshadowed_of(&mut self, camera: Entity) -> Picture {
        self.without_shadows(|rig| rig.last_frame_of(camera))
    }

    pub fn shadows_of(&mut self, camera: Entity) -> Shadows {
        let unshadowed = self.unshadowed_of(camera);
        Shadows { picture: self.picture_of(camera), unshadowed }
    }

    pub fn shadows(&mut self) -> Shadows {
        self.shadows_of(self.camera)
    }

    /// The very next frame, against the light that `before` found without shadows.
    pub fn next_shadows(&mut self, before: &Shadows) -> Shadows {
        Shadows { picture: self.next_frame(), unshadowed: before.unshadowed.clone() }
    }

    /// Of the frame before the last.
    pub fn stats(&mut self) -> ShadowStats {
        self.world().resource::<ShadowStats>().clone()
    }

    #[track_caller]
    pub fn assert_base_is_right(&mut self) {
        let shadows = self.shadows();
        shadows.assert_dark(D).assert_lit(L);
        assert!(!self.stats().cascades.is_empty(), "these shadows are Bevy's");
    }

    pub fn take_warnings(&mut self) -> Vec<String> {
        log::take_ours(Level::WARN)
    }

    #[track_caller]
    pub fn assert_one_warning(&mut self, parts: &[&str]) {
        let warnings = self.take_warnings();
        let says_all = |warning: &String| parts.iter().all(|part| warning.contains(part));
        assert!(matches!(&warnings[..], [only] if says_all(only)), "{warnings:?} for {parts:?}");
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        let (errors, warnings) = (log::take_errors(), self.take_warnings());
        if !std::thread::panicking() {
            assert_eq!((errors, warnings), (vec![], vec![]), "nobody expected these in the log");
        }
    }
}

impl Deref for Rig {
    type Target = Headless;
    fn deref(&self) -> &Headless {
        &self.app
    }
}

impl DerefMut for Rig {
    fn deref_mut(&mut self) -> &mut Headless {
        &mut self.app
    }
}

pub fn shining(along: Vec3) -> Transform {
    Transform::from_rotation(Quat::from_rotation_arc(Vec3::NEG_Z, along.normalize()))
}

/// Light along +x, from this many degrees above the horizon.
pub fn elevation(degrees: f32) -> Vec3 {
    Vec3::new(degrees.to_radians().cos(), -degrees.to_radians().sin(), 0.0)
}

/// Ground that is in plain view and in no shadow of the cube's, under any light along +x.
pub fn open_ground(point: Vec3) -> bool {
    point.abs().max_element() < 19.0 && (point.z > 0.8 || point.z < -3.0 || point.x < -1.0)
}
