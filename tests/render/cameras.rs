//! Every kind of camera, alone and together.

use bevy::{
    camera::{
        CameraProjection, RenderTarget, ScalingMode, SubCameraView, Viewport, visibility::RenderLayers,
    },
    math::Vec3A,
    prelude::*,
    render::view::NoIndirectDrawing,
};
use bevy_gnomon::prelude::*;

use crate::support::*;

fn base_view() -> Transform {
    Transform::from_xyz(0.0, 6.0, 8.0).looking_at(Vec3::ZERO, Vec3::Y)
}

#[test]
fn four_viewports_on_their_own_layers_each_match_their_solo_render() {
    let mut rig = Rig::base();
    rig.despawn(rig.camera);
    rig.despawn(rig.sun);
    let target = RenderTarget::from(rig.new_target(SIZE * 2));
    let corner = |i: u32| UVec2::new(i % 2, i / 2) * SIZE;
    let cameras = [0, 1, 2, 3].map(|i| {
        let camera = rig.add_camera(SIZE, base_view());
        let viewport = Some(Viewport { physical_position: corner(i), physical_size: SIZE, ..default() });
        let clear_color = if i == 0 { default() } else { ClearColorConfig::None };
        rig.insert(
            camera,
            (Camera { viewport, order: i as isize, clear_color, ..default() }, target.clone()),
        );
        let parts = [
            camera,
            rig.add_sun(Quat::from_rotation_y(i as f32) * elevation(30.0), SunShadows::default()),
            rig.add_mesh(Plane3d::new(Vec3::Y, Vec2::splat(30.0 + i as f32)), Vec3::ZERO),
            rig.add_mesh(Sphere::new(0.5), Vec3::new(i as f32 - 1.0, 1.0, 0.0)),
        ];
        parts.into_iter().for_each(|part| rig.insert(part, RenderLayers::layer(i as usize + 1)));
        camera
    });
    let quarter = |mut picture: Picture, i| {
        picture.image =
            image::imageops::crop_imm(&picture.image, corner(i).x, corner(i).y, SIZE.x, SIZE.y).to_image();
        picture
    };
    let together = rig.shadows_of(cameras[0]);
    for (i, solo) in (0..).zip(cameras) {
        cameras.into_iter().for_each(|camera| rig.edit::<Camera>(camera, |c| c.is_active = camera == solo));
        let ours = quarter(together.picture.clone(), i);
        assert!(
            ours.differences(&quarter(together.unshadowed.clone(), i), 50) > 500,
            "viewport {i} has no shadow"
        );
        quarter(rig.picture_of(solo), i).assert_same(&ours, &format!("viewport {i}"));
    }
}

#[test]
fn a_close_and_a_far_camera_are_each_as_sharp_as_alone() {
    let mut rig = Rig::base();
    let (far, far_alone) = (rig.camera, rig.picture());
    rig.edit::<Camera>(far, |camera| camera.is_active = false);
    let close = rig.add_camera(SIZE, Transform::from_xyz(1.5, 0.5, 1.0).looking_at(EDGE, Vec3::Y));
    let close_alone = rig.picture_of(close);
    rig.edit::<Camera>(far, |camera| camera.is_active = true);
    rig.picture_of(far).assert_same(&far_alone, "far");
    rig.picture_of(close).assert_same(&close_alone, "close");
}

#[test]
fn cameras_that_take_turns_give_memory_back_at_a_lower_quality() {
    let mut rig = Rig::new(SunShadows::default().with_map_size(1024).with_cascades(1).with_cache(false));
    let other = rig.add_camera(UVec2::splat(64), Transform::from_xyz(9.0, 2.0, 0.0).looking_at(D, Vec3::Y));
    let cameras = [rig.camera, other];
    let [high, low] = [ShadowQuality::High, ShadowQuality::Low].map(|quality| {
        rig.world().insert_resource(quality);
        for turn in cameras.into_iter().cycle().take(10) {
            cameras
                .into_iter()
                .for_each(|camera| rig.edit::<Camera>(camera, |c| c.is_active = camera == turn));
            rig.step(1);
        }
        rig.stats().memory
    });
    assert_eq!(low * 4, high);
}

#[test]
fn other_cameras_come_and_go_without_touching_the_main_view() {
    let mut rig = Rig::base();
    let (before, memory) = (rig.picture(), rig.stats().memory);
    let target = RenderTarget::from(rig.new_target(UVec2::splat(64)));
    let flat = rig.spawn((Camera2d, target, Camera { order: 5, ..default() }));
    for _ in 0..3 {
        rig.next_frame().assert_same(&before, "with a 2D camera");
    }
    assert_eq!((rig.stats().cascades.len(), rig.stats().memory), (4, memory), "a 2D camera costs nothing");
    rig.despawn(flat);

    for order in [-1, 1] {
        let small =
            rig.add_camera(UVec2::splat(64), Transform::from_xyz(9.0, 2.0, 0.0).looking_at(D, Vec3::Y));
        rig.edit::<Camera>(small, |camera| camera.order = order);
        for frame in 0..8 {
            if frame == 5 {
                rig.despawn(small);
            }
            rig.next_frame().assert_same(&before, &format!("order {order}, frame {frame}"));
        }
    }
}

#[test]
fn an_orthographic_camera_sees_the_same_from_any_distance() {
    let mut rig = Rig::base();
    let scaling_mode = ScalingMode::FixedVertical { viewport_height: 6.0 };
    let camera = rig.camera;
    rig.insert(
        camera,
        Projection::from(OrthographicProjection { scaling_mode, ..OrthographicProjection::default_3d() }),
    );
    let pictures = [5.0, 50.0, 500.0].map(|distance| {
        rig.look(Vec3::splat(distance), Vec3::ZERO);
        let shadows = rig.shadows();
        shadows.assert_dark(D).assert_lit(Vec3::new(-2.0, 0.0, 1.0));
        shadows.picture
    });
    pictures[1].assert_like(&pictures[0], Tolerance::REFITTED, "50");
    pictures[2].assert_like(&pictures[0], Tolerance::REFITTED, "500");
}

/// Sheared, and with a finite far plane.
#[derive(Clone, Debug)]
struct Oblique;

impl CameraProjection for Oblique {
    fn get_clip_from_view(&self) -> Mat4 {
        let mut matrix = bevy::math::proj::perspective(0.9, 4.0 / 3.0, 60.0, 0.5);
        (matrix.z_axis.x, matrix.y_axis.x) = (0.3, 0.2);
        matrix
    }

    fn get_clip_from_view_for_sub(&self, _: &SubCameraView) -> Mat4 {
        self.get_clip_from_view()
    }

    fn update(&mut self, _: f32, _: f32) {}

    fn far(&self) -> f32 {
        60.0
    }

    fn get_frustum_corners(&self, near: f32, far: f32) -> [Vec3A; 8] {
        PerspectiveProjection::default().get_frustum_corners(near, far)
    }
}

#[test]
fn custom_projections_and_sub_views_work() {
    let mut rig = Rig::base();
    let camera = rig.camera;
    rig.insert(camera, Projection::custom(Oblique));
    rig.assert_base_is_right();

    rig.reset(SunShadows::default());
    let part = SubCameraView { full_size: SIZE * 2, offset: Vec2::new(180.0, 100.0), size: SIZE };
    let camera = rig.camera;
    rig.edit::<Camera>(camera, |camera| camera.sub_camera_view = Some(part));
    rig.assert_base_is_right();
}

#[test]
fn a_resized_or_vanished_target_is_right_on_return() {
    let mut rig = Rig::base();
    let (before, camera) = (rig.picture(), rig.camera);
    let original = rig.world().get::<RenderTarget>(camera).unwrap().clone();
    let minimised = RenderTarget::None { size: UVec2::ZERO };
    for target in [rig.new_target(UVec2::new(900, 40)).into(), rig.new_target(UVec2::ONE).into(), minimised] {
        rig.insert(camera, (target, Projection::default()));
        rig.step(3);
        rig.insert(camera, (original.clone(), Projection::default()));
        rig.picture().assert_like(&before, Tolerance::REFITTED, "on return");
    }
}

#[test]
fn a_camera_without_indirect_drawing_has_shadows() {
    let mut rig = Rig::base();
    rig.despawn(rig.camera);
    rig.camera = rig.add_camera(SIZE, base_view());
    let camera = rig.camera;
    rig.insert(camera, NoIndirectDrawing);
    rig.assert_base_is_right();
    rig.skin_cube();
    rig.assert_base_is_right();
}

#[test]
fn a_camera_with_a_broken_transform_harms_no_other() {
    let mut rig = Rig::base();
    let before = rig.picture();
    rig.add_camera(UVec2::splat(32), Transform::from_translation(Vec3::NAN));
    rig.picture().assert_same(&before, "beside a NaN camera");
}
