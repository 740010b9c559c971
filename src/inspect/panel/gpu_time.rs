//! Times a whole frame on the GPU. Bevy times none of its shadow passes, so a sum of passes would
//! flatter it.

use bevy::{
    diagnostic::{DiagnosticPath, DiagnosticsStore},
    prelude::*,
    render::{
        RenderApp,
        diagnostic::{
            DiagnosticsRecorder, RecordDiagnostics, RenderDiagnosticsPlugin, begin_diagnostics_frame,
            resolve_encoder,
        },
        render_resource::CommandEncoder,
        renderer::{PendingCommandBuffers, RenderDevice, RenderGraph, RenderGraphSystems},
        settings::WgpuFeatures,
    },
};

use super::requests::Requests;

const SPAN: &str = "gnomon_whole_frame";
pub(super) const WHOLE_FRAME: DiagnosticPath =
    DiagnosticPath::const_new("render/gnomon_whole_frame/elapsed_gpu");

/// Present if the device can measure it.
#[derive(Resource)]
pub(super) struct MeasuresGpu;

/// Holds the frame's last timestamp until all other work has been queued.
#[derive(Resource, Default)]
struct FrameEnd(Option<CommandEncoder>);

/// The last measurement, in milliseconds.
pub(super) fn read(diagnostics: &DiagnosticsStore, path: &DiagnosticPath) -> Option<f64> {
    diagnostics.get(path)?.value().filter(|time| *time >= 0.0)
}

pub(super) fn install(app: &mut App) {
    let timestamps = WgpuFeatures::TIMESTAMP_QUERY | WgpuFeatures::TIMESTAMP_QUERY_INSIDE_ENCODERS;
    let device = app.world().get_resource::<RenderDevice>();
    // No browser has these features, and on macOS Bevy writes no timestamps between passes.
    if cfg!(target_os = "macos") || !device.is_some_and(|device| device.features().contains(timestamps)) {
        return;
    }
    if !app.is_plugin_added::<RenderDiagnosticsPlugin>() {
        app.add_plugins(RenderDiagnosticsPlugin);
        // Bevy has already listed the plugins that it will finish.
        RenderDiagnosticsPlugin.finish(app);
    }
    app.insert_resource(MeasuresGpu).sub_app_mut(RenderApp).init_resource::<FrameEnd>().add_systems(
        RenderGraph,
        (
            begin
                .after(begin_diagnostics_frame)
                .before(RenderGraphSystems::Render)
                .run_if(|requests: Res<Requests>| requests.is_shown),
            end.after(RenderGraphSystems::Render).before(resolve_encoder),
        ),
    );
}

/// The span is closed at once, into another encoder. Left open, it would rename the spans inside it.
fn begin(
    (recorder, device): (Res<DiagnosticsRecorder>, Res<RenderDevice>),
    mut pending: ResMut<PendingCommandBuffers>,
    mut frame_end: ResMut<FrameEnd>,
) {
    let [mut first, mut last] = [(); 2].map(|()| device.create_command_encoder(&default()));
    recorder.time_span(&mut first, SPAN).end(&mut last);
    pending.push([first.finish()]);
    frame_end.0 = Some(last);
}

fn end(mut pending: ResMut<PendingCommandBuffers>, mut frame_end: ResMut<FrameEnd>) {
    if let Some(last) = frame_end.0.take() {
        pending.push_encoder(last, SPAN);
    }
}
