//! A game's own shaders: those that are broken or missing, and those that move or cut a caster.

use bevy::{
    asset::RenderAssetUsages,
    core_pipeline::prepass::NormalPrepass,
    log::LogPlugin,
    pbr::ExtendedMaterial,
    prelude::*,
    render::{
        RenderApp,
        mesh::allocator::{MeshAllocator, MeshAllocatorSettings},
        render_asset::RenderAssets,
        render_resource::{binding_types::storage_buffer_sized, *},
        renderer::{RenderDevice, RenderQueue},
        texture::GpuImage,
    },
    shader::ShaderDefVal,
};
use bevy_gnomon::prelude::*;

use crate::{
    cache::drawn_in,
    support::{lamps::*, materials::*, props::*, *},
};

#[test]
fn a_prepass_shader_that_cannot_discard_in_a_shadow_map_casts_solid_and_is_cached() {
    let mut rig = Rig::base();
    let (before, cube, camera) = (rig.shadows(), rig.cube, rig.camera);
    for name in ["SWITCHED_OFF", "UNBOUND", "UNFED", "GUARDED", "UNGUARDED"] {
        rig.set_material(cube, ExtendedMaterial { base: matte(), extension: Awkward { name } });
        if name == "GUARDED" {
            rig.insert(camera, NormalPrepass);
        }
        rig.settle(7);
        rig.next_shadows(&before).assert_dark(D).assert_lit(L);
        assert_eq!(drawn_in(&mut rig, 3, |_| {}), [0; 3], "{name}");
    }
    let lamp = rig.use_lamp(Kind::Point, LampShadows::default());
    let card = rig.cube;
    rig.set_material(card, ExtendedMaterial { base: matte(), extension: Awkward { name: "GUARDED" } });
    rig.assert_lamp_is_right();
    assert_eq!(stats_of(&rig.stats(), lamp).unwrap().casters_drawn(), 0);
}

#[test]
fn an_opaque_material_lets_a_lamp_through_where_it_discards() {
    let (mut rig, _) = lamp_scene(Kind::Point);
    let card = rig.cube;
    rig.set_material(card, Halved {});
    rig.shadows().assert_lit(Vec3::Z).assert_dark(Vec3::NEG_Z * 0.5);
}

#[test]
fn a_missing_shader_costs_other_shadows_nothing() {
    let mut rig = Rig::base();
    rig.picture();
    let work = |rig: &mut Rig| {
        rig.step(12);
        (drawn_in(rig, 3, |_| {}), rig.stats().cascades.len())
    };
    let alone = work(&mut rig);
    let crate_ = rig.add_mesh(Cuboid::from_length(1.0), Vec3::new(0.0, 0.5, 2.0));
    rig.set_material(crate_, Lost::default());
    let beside_it = work(&mut rig);
    rig.despawn(crate_);
    let after_it = work(&mut rig);
    // A shader that never came would hold up every later test.
    let shader = Shader::from_wesl(include_str!("shaders/lift.wesl"), "lost.wesl");
    rig.world().resource_mut::<Assets<Shader>>().insert(&LOST, shader).unwrap();
    assert_eq!([&beside_it, &after_it], [&alone; 2]);
}

#[test]
fn a_small_mesh_casts_far_from_where_its_vertex_shader_found_it() {
    let mut rig = Rig::base();
    rig.despawn(rig.cube);
    for lift in [2.6, 15.0] {
        // It ends on the ray from the sun to `D`. Its bounds stay on the ground.
        let cube = rig.add_mesh(Cuboid::from_length(0.5), D + Vec3::NEG_X * lift);
        rig.set_material(cube, Lifted { lift: Vec4::Y * lift });
        rig.shadows().assert_dark(D).assert_lit(L);
        rig.despawn(cube);
    }
    let (camera, ground) = (rig.camera, rig.ground);
    rig.despawn(rig.sun);
    rig.insert(camera, fixed_clusters());
    rig.add_lamp(Kind::Point, LAMP, LampShadows::default());
    // Its bounds lie in the lamp's upward face.
    let cube = rig.add_mesh(Cuboid::from_length(0.5), Vec3::Y * 9.0);
    rig.set_material(cube, Lifted { lift: Vec4::NEG_Y * 7.0 });
    rig.insert(cube, ChildOf(ground));
    rig.shadows().assert_dark(Vec3::ZERO).assert_lit(LIT);
}

#[test]
fn a_mask_that_came_without_data_is_followed() {
    let mut rig = Rig::base();
    let (size, format) = (Extent3d::default(), TextureFormat::Rgba8UnormSrgb);
    let mask: Handle<Image> =
        rig.asset(Image::new_uninit(size, TextureDimension::D2, format, RenderAssetUsages::default()));
    let card = rig.use_card();
    rig.set_material(card, masked(mask.clone()));
    let before = rig.shadows();
    before.assert_lit(D);
    let world = rig.render_world().unwrap();
    let texture = &world.resource::<RenderAssets<GpuImage>>().get(&mask).unwrap().texture;
    world.resource::<RenderQueue>().write_texture(texture.as_image_copy(), &[255; 4], default(), size);
    rig.next_shadows(&before).assert_dark(D);
}

/// Runs `raise.wesl` once on a mesh.
fn raise(rig: &mut Rig, mesh: AssetId<Mesh>) {
    let shader = rig.asset(Shader::from_wesl(include_str!("shaders/raise.wesl"), "raise.wesl"));
    let entry = BindGroupLayoutEntries::single(ShaderStages::COMPUTE, storage_buffer_sized(false, None));
    let layout = BindGroupLayoutDescriptor::new("vertices", &entry);
    let world = rig.render_world().unwrap();
    let slice = world.resource::<MeshAllocator>().mesh_vertex_slice(&mesh).unwrap();
    let vertices = slice.buffer.clone();
    let pipeline = world.resource::<PipelineCache>().queue_compute_pipeline(ComputePipelineDescriptor {
        layout: vec![layout.clone()],
        shader,
        shader_defs: vec![ShaderDefVal::UInt("FIRST_VERTEX".into(), slice.range.start)],
        ..default()
    });
    rig.settle(2);

    let world = rig.render_world().unwrap();
    let (device, cache) = (world.resource::<RenderDevice>(), world.resource::<PipelineCache>());
    let entries = BindGroupEntries::single(vertices.as_entire_binding());
    let group = device.create_bind_group("vertices", &cache.get_bind_group_layout(&layout), &entries);
    let mut encoder = device.create_command_encoder(&default());
    let mut pass = encoder.begin_compute_pass(&default());
    pass.set_pipeline(cache.get_compute_pipeline(pipeline).expect("it compiles"));
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(1, 1, 1);
    drop(pass);
    world.resource::<RenderQueue>().submit([encoder.finish()]);
}

#[test]
fn a_mesh_that_a_compute_shader_moves_needs_no_marker() {
    let _one_at_a_time = Rig::base();
    let writable = |app: &mut App| {
        let settings = MeshAllocatorSettings { extra_buffer_usages: BufferUsages::STORAGE, ..default() };
        app.sub_app_mut(RenderApp).insert_resource(settings);
    };
    let app = new_app(headless::plugins().disable::<LogPlugin>(), writable);
    let mut rig = Rig::with_app(app, SunShadows::default());
    let (before, cube, ground) = (rig.shadows(), rig.cube, rig.ground);
    before.assert_dark(D);
    let mesh = rig.world().get::<Mesh3d>(cube).unwrap().id();
    raise(&mut rig, mesh);
    rig.next_shadows(&before).assert_lit(D).assert_dark(Vec3::X * 2.5);

    [cube, ground].into_iter().for_each(|mesh| rig.insert(mesh, CasterMotion::Static));
    rig.step(12);
    assert_eq!(drawn_in(&mut rig, 3, |_| {}), [0; 3]);
}
