//! Drag to orbit, and scroll to zoom.

use bevy::{
    input::mouse::{AccumulatedMouseScroll, MouseScrollUnit},
    prelude::*,
};

/// The point that a camera circles.
#[derive(Component)]
pub struct Orbit(pub Vec3);

impl Orbit {
    pub fn camera(eye: Vec3, focus: Vec3) -> impl Bundle {
        (
            Name::new("camera"),
            Camera3d::default(),
            Transform::from_translation(eye).looking_at(focus, Vec3::Y),
            Self(focus),
        )
    }
}

pub fn plugin(app: &mut App) {
    app.add_systems(Update, orbit);
}

#[derive(Default)]
struct Drag {
    frames: u32,
    /// It began on the panel, and stays the panel's wherever it goes.
    is_panels: bool,
}

fn orbit(
    mut cameras: Query<(&mut Transform, &Orbit)>,
    (buttons, scroll): (Res<ButtonInput<MouseButton>>, Res<AccumulatedMouseScroll>),
    mut moves: MessageReader<CursorMoved>,
    #[cfg(feature = "egui")] egui: Option<Res<bevy_gnomon::bevy_egui::input::EguiWantsInput>>,
    mut drag: Local<Drag>,
) {
    #[cfg(feature = "egui")]
    let on_panel = egui.is_some_and(|egui| egui.wants_any_pointer_input());
    #[cfg(not(feature = "egui"))]
    let on_panel = false;

    let mut turn = moves.read().filter_map(|moved| moved.delta).sum::<Vec2>() * -0.005;
    if !buttons.pressed(MouseButton::Left) {
        *drag = default();
    } else {
        drag.frames += 1;
        // egui needs a frame to say whose press it was.
        drag.is_panels |= drag.frames == 2 && on_panel;
    }
    if drag.frames < 2 || drag.is_panels {
        turn = Vec2::ZERO;
    }
    let lines = scroll.delta.y / if scroll.unit == MouseScrollUnit::Pixel { 50.0 } else { 1.0 };
    let zoom = if on_panel { 1.0 } else { 0.9_f32.powf(lines) };
    if turn == Vec2::ZERO && zoom == 1.0 {
        return;
    }
    for (mut camera, Orbit(focus)) in &mut cameras {
        let (yaw, pitch, _) = camera.rotation.to_euler(EulerRot::YXZ);
        camera.rotation =
            Quat::from_euler(EulerRot::YXZ, yaw + turn.x, (pitch + turn.y).clamp(-1.55, 1.55), 0.0);
        camera.translation = focus + camera.back() * camera.translation.distance(*focus) * zoom;
    }
}
