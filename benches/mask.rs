//! Is lighting from the shadow mask faster than the lookup, when many layers cover each pixel?

mod support;

use std::time::Instant;

use bevy::{
    asset::uuid_handle,
    camera::RenderTarget,
    core_pipeline::prepass::DepthPrepass,
    prelude::*,
    render::{render_resource::AsBindGroup, renderer::RenderAdapterInfo},
    shader::ShaderRef,
};
use bevy_gnomon::prelude::*;
use support::{headless, headless::Headless};

const LAYERS: u16 = 16;
const SHADER: Handle<Shader> = uuid_handle!("6f1d0a52-7c3e-4b8a-a1f4-3e9c5d2b7a10");
const SOURCE: &str = "
import bevy_gnomon::sun::sun_visibility;
import bevy_pbr::render::forward_io::VertexOutput;
@group(constants::MATERIAL_BIND_GROUP) @binding(0) var mask: texture_2d<f32>;

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    if textureDimensions(mask).x > 1u {
        return textureLoad(mask, vec2<i32>(in.position.xy), 0).rrra;
    }
    return vec4(vec3(sun_visibility(0u, in.world_position.xyz, in.world_normal, in.position.xy)), 1.0);
}";

/// Shows the sun's visibility: from the mask if it has one, and by the lookup if not.
#[derive(Asset, AsBindGroup, TypePath, Clone)]
struct Sunlit {
    #[texture(0)]
    mask: Option<Handle<Image>>,
}

impl Material for Sunlit {
    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }
}

fn main() -> Result {
    let mut app = App::new();
    app.add_plugins((headless::plugins(), GnomonPlugin::default(), MaterialPlugin::<Sunlit>::default()));
    let mut app = Headless::new(app);
    let target = RenderTarget::from(app.new_target(UVec2::new(1920, 1080)));
    let world = app.world();
    println!("{LAYERS} layers, 1080p, on {}\n", world.resource::<RenderAdapterInfo>().name);
    world.resource_mut::<Assets<Shader>>().insert(&SHADER, Shader::from_wesl(SOURCE, "sunlit.wesl"))?;
    let mask = world.resource::<Assets<Image>>().reserve_handle();
    world.spawn((
        DirectionalLight::default(),
        SunShadows::default(),
        Transform::IDENTITY.looking_to(Vec3::new(0.3, -0.5, -1.0), Vec3::Y),
    ));

    // One mesh, farthest layer first, so that the depth test saves nothing.
    let layer = |i: u16| Mesh::from(Rectangle::new(40.0, 40.0)).translated_by(Vec3::Z * f32::from(i) * 0.1);
    let mut layers = layer(0);
    (1..LAYERS).try_for_each(|i| layers.merge(&layer(i)))?;
    let layers = Mesh3d(world.add_asset(layers));
    let wall = world.spawn(layers).id();

    for (name, prepass, masked) in
        [("lookup", false, false), ("prepass and lookup", true, false), ("prepass and mask", true, true)]
    {
        let world = app.world();
        let material =
            MeshMaterial3d::<Sunlit>(world.add_asset(Sunlit { mask: masked.then(|| mask.clone()) }));
        world.entity_mut(wall).insert(material);
        let mut camera = world.spawn((
            Camera3d::default(),
            target.clone(),
            Msaa::Off,
            Transform::from_xyz(0.0, 0.0, 10.0),
        ));
        if prepass {
            camera.insert(DepthPrepass);
        }
        if masked {
            camera.insert(ShadowMask::new(mask.clone()));
        }
        let camera = camera.id();
        app.settle(60);
        let started = Instant::now();
        app.step(200);
        println!("{name}: {:.2} ms a frame", started.elapsed().as_secs_f64() * 1000.0 / 200.0);
        app.world().despawn(camera);
    }
    Ok(())
}
