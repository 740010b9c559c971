//! The light meter, in an app with no renderer, on scenes whose answers can be worked out by hand.

mod blockers;
mod changes;
mod lights;
#[path = "../render/support/log.rs"]
mod log;
mod materials;
mod server;

use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use bevy::{log::Level, mesh::skinning::SkinnedMeshInverseBindposes, prelude::*};
use bevy_gnomon::{IncidentLight, LightReading, prelude::*};

/// A server has no cameras, and none of Bevy's plugins for visibility, lights or rendering.
struct Server {
    app: App,
    /// All tests share one log.
    _one_at_a_time: MutexGuard<'static, ()>,
}

/// Where the card of [`Server::base`] is.
const OVERHEAD: Vec3 = Vec3::new(0.0, 2.0, 0.0);

impl Server {
    fn new(plugin: GnomonPlugin) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        static LOG: Once = Once::new();
        LOG.call_once(|| _ = App::new().add_plugins(log::plugin()));
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, AssetPlugin::default(), TransformPlugin, plugin))
            .init_asset::<Mesh>()
            .init_asset::<Image>()
            .init_asset::<StandardMaterial>()
            .init_asset::<SkinnedMeshInverseBindposes>();
        Self { app, _one_at_a_time: TURN.lock().unwrap_or_else(PoisonError::into_inner) }
    }

    fn empty() -> Self {
        Self::new(default())
    }

    /// A sun of 1000 lux straight above, and a level 2x2 card that shades the origin.
    fn base() -> (Self, Entity, Entity) {
        let mut server = Self::empty();
        let (sun, card) = (server.add_sun(SunShadows::default()), server.add_card(OVERHEAD));
        (server, sun, card)
    }

    fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world().spawn(bundle).id()
    }

    fn insert(&mut self, entity: Entity, bundle: impl Bundle) {
        self.world().entity_mut(entity).insert(bundle);
    }

    fn remove<B: Bundle>(&mut self, entity: Entity) {
        self.world().entity_mut(entity).remove::<B>();
    }

    fn add_sun(&mut self, shadows: impl Bundle) -> Entity {
        self.spawn((DirectionalLight { illuminance: 1000.0, ..default() }, facing_down(Vec3::ZERO), shadows))
    }

    fn add_mesh(&mut self, mesh: impl Into<Mesh>, position: Vec3) -> Entity {
        let mesh = Mesh3d(self.world().add_asset(mesh));
        let entity = self.spawn((mesh, Transform::from_translation(position)));
        self.paint(entity, default());
        entity
    }

    fn add_card(&mut self, position: Vec3) -> Entity {
        self.add_mesh(card(), position)
    }

    fn paint(&mut self, entity: Entity, material: StandardMaterial) -> Handle<StandardMaterial> {
        let material = self.world().add_asset(material);
        self.insert(entity, MeshMaterial3d(material.clone()));
        material
    }

    fn reshape(&mut self, entity: Entity, mesh: Mesh) -> Handle<Mesh> {
        let mesh = self.world().add_asset(mesh);
        self.insert(entity, Mesh3d(mesh.clone()));
        mesh
    }

    /// Runs a frame, and then asks.
    fn ask<T>(&mut self, question: impl FnOnce(&LightMeter) -> T) -> T {
        self.app.update();
        let mut state = bevy::ecs::system::SystemState::<LightMeter>::new(self.world());
        question(&state.get(self.world()).unwrap())
    }

    fn at(&mut self, point: Vec3) -> LightReading {
        self.ask(|meter| meter.at(point, &default()))
    }

    #[track_caller]
    fn only_light_at(&mut self, point: Vec3) -> IncidentLight {
        let [light] = self.at(point).lights.try_into().unwrap();
        light
    }

    /// What shades the origin.
    #[track_caller]
    fn blocker(&mut self) -> Option<Entity> {
        let light = self.only_light_at(Vec3::ZERO);
        assert_eq!(light.visibility, if light.blocker.is_some() { Vec3::ZERO } else { Vec3::ONE });
        light.blocker
    }

    #[track_caller]
    fn assert_one_warning(&self, parts: &[&str]) {
        let warnings = log::take_ours(Level::WARN);
        assert!(
            matches!(&warnings[..], [only] if parts.iter().all(|part| only.contains(part))),
            "{warnings:?}"
        );
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let logged = [log::take_errors(), log::take_ours(Level::WARN)].concat();
        assert!(
            logged.is_empty() || std::thread::panicking(),
            "nobody expected these in the log: {logged:?}"
        );
    }
}

fn card() -> Mesh {
    Plane3d::new(Vec3::Y, Vec2::ONE).into()
}

/// Exactly, so that a ray from the origin runs along the edge between a card's two triangles.
fn facing_down(position: Vec3) -> Transform {
    Transform::from_translation(position).with_rotation(Quat::from_xyzw(-0.5, -0.5, -0.5, 0.5))
}

fn upside_down(position: Vec3) -> Transform {
    Transform::from_translation(position).with_rotation(Quat::from_rotation_x(std::f32::consts::PI))
}

#[track_caller]
fn assert_near(found: f32, wanted: f32, tolerance: f32) {
    assert!((found - wanted).abs() <= tolerance, "{found} is not within {tolerance} of {wanted}");
}
