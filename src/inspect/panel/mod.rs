//! The egui inspector.

mod answers;
mod atlas_view;
mod controls;
mod cost;
mod depth_picture;
mod extras;
mod gizmos;
mod gpu_time;
mod lamp_tab;
mod map_view;
mod requests;
mod sun_tab;
mod switch;
mod ui;
mod widgets;

use bevy::{ecs::system::InMut, prelude::*};
use bevy_egui::{EguiContext, EguiPlugin, EguiPrimaryContextPass, PrimaryEguiContext, egui};

use super::explain::{self, Asked, ShadowAnswer, ShadowQuestion};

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

/// How the inspector shows itself, and what it looks at.
#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct Inspector {
    /// Whether its own window is open. Closed, it costs only Bevy's render diagnostics, unless the game
    /// draws it with [`show`](Self::show). Default: `true`.
    pub open: bool,
    /// Opens and closes that window. Default: F9.
    pub toggle_key: Option<KeyCode>,
    /// The sun being inspected. Default: the first that has our shadows.
    pub sun: Option<Entity>,
    /// The camera whose maps are shown. Default: the first active 3D camera.
    pub camera: Option<Entity>,
    /// The lamp being inspected. Default: the nearest that has our shadows.
    pub lamp: Option<Entity>,
    /// What to explain, as a click does. It is taken at the end of the frame, open or closed, and the next
    /// frame has the [`ShadowAnswer`], which describes the last frame rendered. Default: `None`.
    pub question: Option<ShadowQuestion>,
}

impl Default for Inspector {
    fn default() -> Self {
        Self {
            open: true,
            toggle_key: Some(KeyCode::F9),
            sun: None,
            camera: None,
            lamp: None,
            question: None,
        }
    }
}

impl Inspector {
    /// Sets [`open`](Self::open).
    #[must_use]
    pub fn with_open(self, open: bool) -> Self {
        Self { open, ..self }
    }

    /// Sets [`toggle_key`](Self::toggle_key).
    #[must_use]
    pub fn with_toggle_key(self, key: impl Into<Option<KeyCode>>) -> Self {
        Self { toggle_key: key.into(), ..self }
    }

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
            .init_resource::<ui::PanelState>()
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
        map_view::install(app);
        gpu_time::install(app);
        explain::install(app);
        app.add_systems(
            EguiPrimaryContextPass,
            show_window.run_if(|inspector: Res<Inspector>| inspector.open),
        )
        .add_systems(Last, take_question)
        .add_systems(
            Update,
            (
                toggle_on_key,
                (
                    requests::update,
                    map_view::update_light_camera_view,
                    (switch::update, cost::measure, gizmos::draw, gizmos::draw_lamp, gizmos::draw_answer)
                        .chain()
                        .run_if(ui::is_shown),
                )
                    .chain()
                    .run_if(ui::is_or_was_shown),
                ui::count_frame,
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

fn take_question(mut inspector: ResMut<Inspector>, mut asked: ResMut<Asked>, cameras: ui::Cameras) {
    let question = inspector.bypass_change_detection().question.take();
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
