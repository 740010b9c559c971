//! Compiles the pipelines of glass ahead of need, and says when the first glass can show.

use bevy::{prelude::*, render::render_resource::*};

use super::{
    batch_draws::{BatchDrawFinder, DrawVariant},
    glass::{self, GlassPipelines},
};
use crate::{
    casters::Batches,
    engine::{Capabilities, Compiled, GLASS_PART},
};

/// Those that the first glass waits for.
#[derive(Resource, Default)]
pub(crate) struct AwaitedPipelines(Vec<CachedRenderPipelineId>);

pub(crate) fn prepare_for_glass(
    mut access: ParamSet<(ResMut<Batches>, BatchDrawFinder)>,
    (mut awaited, compiled, cache): (ResMut<AwaitedPipelines>, Res<Compiled>, Res<PipelineCache>),
    (packing, capabilities): (Res<GlassPipelines>, Res<Capabilities>),
) {
    if !compiled.has_part(GLASS_PART) {
        return;
    }
    let new = access.p0().take_new_glass();
    let (mut finder, passes) = (access.p1(), glass::passes(&capabilities));
    for (id, perspective) in new.into_iter().flat_map(|id| [(id, false), (id, true)]) {
        let (is_clipped, is_soft, two_sided) = (perspective, false, false);
        let variant = DrawVariant { perspective, is_clipped, is_soft, two_sided, culled: None, passes };
        awaited.0.extend(finder.compile(id, variant));
    }
    awaited.0.retain(|&id| !compiled.has_pipeline(id, &cache));
    let mut batches = access.p0();
    if !batches.glass_shows()
        && awaited.0.is_empty()
        && packing.0.iter().all(|&id| compiled.has_pipeline(id, &cache))
    {
        batches.show_glass();
    }
}
