//! The egui inspector. It takes the statistics and the answers, and edits the settings.
//!
//! Its files import each other one way only, and none imports this one.

mod answers;
mod atlas_view;
mod cameras;
mod controls;
mod cost;
mod depth_picture;
mod extras;
mod gizmos;
mod gpu_time;
mod inspector;
mod lamp_tab;
mod map_view;
mod pictures;
mod requests;
mod state;
mod sun_tab;
mod switch;
mod ui;
mod widgets;

use bevy::{ecs::system::InMut, prelude::*};
use bevy_egui::{EguiContext, EguiPlugin, EguiPrimaryContextPass, PrimaryEguiContext, egui};

pub use inspector::Inspector;

use super::explain::{self, Asked, ShadowAnswer};
use crate::meter;

/// Adds the shadow inspector, which F9 hides and shows. Add it after [`GnomonPlugin`](crate::GnomonPlugin).
///
/// The game may add its own `EguiPlugin`, before or after. If it adds none, this adds one. The same
/// goes for Bevy's `RenderDiagnosticsPlugin`, on a device that can measure GPU time.
///
/// ```no_run
/// # use bevy::prelude::*;
/// # use bevy_gnomon::prelude::*;
/// App::new().add_plugins((DefaultPlugins, GnomonPlugin::default(), GnomonInspectorPlugin::default())).run();
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GnomonInspectorPlugin {}

impl Inspector {
    /// Draws the inspector inside a game's own `Ui`. Call it in each frame in which it is to be
    /// seen. It needs [`GnomonInspectorPlugin`], whose own window can stay closed.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// use bevy_gnomon::{Inspector, bevy_egui::{EguiContext, PrimaryEguiContext, egui}};
    ///
    /// // Add this to bevy_egui's `EguiPrimaryContextPass` schedule.
    /// fn graphics_menu(world: &mut World) -> Result {
    ///     let mut contexts = world.query_filtered::<&mut EguiContext, With<PrimaryEguiContext>>();
    ///     let context = contexts.single_mut(world)?.get_mut().clone();
    ///     egui::Window::new("Graphics").show(&context, |ui| Inspector::show(world, ui));
    ///     Ok(())
    /// }
    /// ```
    pub fn show(world: &mut World, ui: &mut egui::Ui) {
        fn panel(InMut(ui): InMut<egui::Ui>, mut panel: ui::Panel) {
            panel.show(ui);
        }
        if world.run_system_cached_with(panel, ui).is_err() {
            ui.label("The shadow inspector needs GnomonPlugin and GnomonInspectorPlugin.");
        }
    }
}

impl Plugin for GnomonInspectorPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Inspector>()
            .init_resource::<state::PanelState>()
            .init_resource::<cost::History>()
            .init_resource::<switch::Switch>()
            .init_resource::<ShadowAnswer>();
    }

    // Only now is it known whether the game brings its own `EguiPlugin`, which may be added once.
    fn finish(&self, app: &mut App) {
        if !crate::engine::is_installed(app) {
            if app.get_sub_app(bevy::render::RenderApp).is_some() {
                warn!("GnomonInspectorPlugin does nothing without GnomonPlugin");
            }
            return;
        }
        if !app.is_plugin_added::<EguiPlugin>() {
            app.add_plugins(EguiPlugin::default());
            // Bevy has already listed the plugins that it will finish.
            EguiPlugin::default().finish(app);
        }
        requests::install(app);
        pictures::install(app);
        gpu_time::install(app);
        explain::install(app);
        app.add_systems(
            EguiPrimaryContextPass,
            show_window.run_if(|inspector: Res<Inspector>| inspector.open),
        )
        .add_systems(Last, take_question.before(meter::keep_up))
        .add_systems(
            Update,
            (
                toggle_on_key,
                (
                    requests::update,
                    pictures::update_light_camera_view,
                    (switch::update, cost::measure, gizmos::draw, gizmos::draw_lamp, gizmos::draw_answer)
                        .chain()
                        .run_if(state::is_shown),
                )
                    .chain()
                    .run_if(state::is_or_was_shown),
                state::count_frame,
            )
                .chain(),
        );
    }
}

fn toggle_on_key(keys: Option<Res<ButtonInput<KeyCode>>>, mut inspector: ResMut<Inspector>) {
    if keys.zip(inspector.toggle_key).is_some_and(|(keys, key)| keys.just_pressed(key)) {
        inspector.open ^= true;
    }
}

fn take_question(
    mut commands: Commands,
    mut inspector: ResMut<Inspector>,
    mut asked: ResMut<Asked>,
    cameras: cameras::Cameras,
) {
    let question = inspector.bypass_change_detection().question.take();
    if question.is_some() {
        commands.init_resource::<meter::InUse>();
    }
    asked.set_if_neq(Asked(
        question.map(|question| (question, inspector.camera.or_else(|| cameras.active().first().copied()))),
    ));
}

fn show_window(world: &mut World, contexts: &mut QueryState<&mut EguiContext, With<PrimaryEguiContext>>) {
    let Ok(context) = contexts.single_mut(world).map(|mut context| context.get_mut().clone()) else { return };
    let size = [320.0, context.content_rect().height() - 30.0];
    egui::Window::new("Shadows").default_pos([8.0, 8.0]).default_size(size).show(&context, |ui| {
        egui::ScrollArea::vertical().show(ui, |ui| Inspector::show(world, ui));
    });
}
