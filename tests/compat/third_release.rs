//! A program written against the third release, as its user docs showed. It keeps working, unless
//! `CHANGELOG.md` gives an upgrade step.

use bevy::{ecs::system::RunSystemOnce, prelude::*};
use bevy_gnomon::prelude::*;

fn main() {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, AssetPlugin::default(), TransformPlugin, GnomonPlugin::default()))
        .init_asset::<Mesh>();
    let world = app.world_mut();
    let shadows = LampShadows::default().with_partial(true).with_tint(Color::BLACK);
    let pose = Transform::from_xyz(0.0, 4.0, 0.0).looking_to(Vec3::NEG_Y, Vec3::Z);
    let light = world.spawn((RectLight::default(), shadows, pose)).id();
    let slab = Mesh3d(world.add_asset(Cuboid::new(4.0, 0.1, 4.0)));
    let roof = world.spawn((slab, Transform::from_xyz(0.0, 2.0, 0.0))).id();
    app.update();

    let ask = move |meter: LightMeter| {
        let filter = LightFilter::default().with_layers(default()).with_rays(16);
        let reading = meter.at(Vec3::ZERO, &filter);
        assert_eq!((reading.illuminance(), reading.lights[0].blocker), (0.0, Some(roof)));
        assert!(reading.lights[0].light == light && reading.lights[0].panes.is_empty());
        assert!(meter.first_surface(Ray3d::new(Vec3::ZERO, Dir3::Y), &filter).is_some());

        let filter = filter.without(roof);
        assert!(meter.on_surface(Vec3::ZERO, Dir3::Y, &filter).illuminance() > 0.0);
        assert!(meter.of_light(light, Vec3::ZERO, None, &filter).is_some());
    };
    app.world_mut().run_system_once(ask).unwrap();
}
