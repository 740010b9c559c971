//! Times the passes that bring a camera's maps, their pyramids and its sky up to date, for Bevy's render diagnostics.

use bevy::{
    prelude::*,
    render::{
        diagnostic::{DiagnosticsRecorder, RecordDiagnostics},
        render_resource::CommandEncoder,
        renderer::RenderContext,
    },
};

/// Holds the closing timestamp while other systems record the passes.
#[derive(Resource, Default)]
pub(crate) struct SpanEnd(Option<CommandEncoder>);

pub(crate) fn begin_gpu_span(
    recorder: Res<DiagnosticsRecorder>,
    mut end: ResMut<SpanEnd>,
    mut context: RenderContext,
) {
    let mut last = context.render_device().create_command_encoder(&default());
    // `ShadowStats::GPU_TIME` has this name.
    recorder.time_span(context.command_encoder(), "gnomon").end(&mut last);
    end.0 = Some(last);
}

pub(crate) fn end_gpu_span(mut end: ResMut<SpanEnd>, mut context: RenderContext) {
    if let Some(last) = end.0.take() {
        context.add_command_buffer(last.finish());
    }
}
