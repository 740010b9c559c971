//! Runs the stages in order, and holds their state for as long as there are lights.

mod plan;

use bevy::{
    core_pipeline::Core3d,
    prelude::*,
    render::{GpuResourceAppExt, Render, RenderApp, RenderSystems, diagnostic::DiagnosticsRecorder},
};

use crate::{
    casters::{self, Batches, Casters, MeshChanges},
    draw::{
        self, Annex, AtlasTextures, AwaitedPipelines, BatchDraws, GlassQuads, Instances, PageTables,
        Pyramids, Quads, Recordings, Scratch, StaticCaches,
    },
    engine::{EngineSystems, reserve_slots},
    lamps::LampMaps,
    lights::{self, Lights, Viewers, any_lights},
    lookup,
    maps::{Maps, Memory},
    sky::{self, Skies, SkyWork},
    sun::{self, SunViews, Surveyors},
};

/// Small steps are piped into one system, here and elsewhere, since each system costs a hand-over between threads.
pub(crate) fn plugin(app: &mut App) {
    let record = || {
        plan::plan_maps
            .pipe(plan::size_annex)
            .pipe(draw::write_page_tables)
            .pipe(draw::resize_static_caches)
            .pipe(draw::forget_dead_batches)
            .pipe(sky::record_skies)
            .pipe(draw::record_maps)
    };
    let needs_views = |batches: Res<Batches>| batches.any_drawn_by_material();
    app.sub_app_mut(RenderApp)
        .init_resource::<Lights>()
        .init_stage_state::<Memory>()
        .init_stage_state::<Annex>()
        .init_stage_state::<PageTables>()
        .init_stage_state::<Scratch>()
        .init_stage_state::<Instances>()
        .init_stage_state::<Quads>()
        .init_stage_state::<GlassQuads>()
        .init_stage_state::<Viewers>()
        .init_stage_state::<MeshChanges>()
        .init_stage_state::<Batches>()
        .init_stage_state::<Casters>()
        .init_stage_state::<Surveyors>()
        .init_stage_state::<SunViews>()
        .init_stage_state::<LampMaps>()
        .init_stage_state::<Maps>()
        .init_stage_state::<Skies>()
        .init_stage_state::<SkyWork>()
        .init_stage_state::<AtlasTextures>()
        .init_stage_state::<StaticCaches>()
        .init_stage_state::<BatchDraws>()
        .init_stage_state::<draw::Members>()
        .init_stage_state::<AwaitedPipelines>()
        .init_stage_state::<Recordings>()
        .init_stage_state::<Pyramids>()
        .add_systems(
            ExtractSchedule,
            (
                lights::extract_lights.in_set(EngineSystems::Scan),
                casters::scan_meshes.run_if(any_lights).in_set(EngineSystems::Scan),
                casters::extract_meshes.run_if(any_lights).in_set(EngineSystems::Extract),
            )
                .chain(),
        )
        .add_systems(
            Render,
            (
                sun::make_depth_surveyable
                    .pipe(lookup::count_slots)
                    .pipe(reserve_slots)
                    .in_set(EngineSystems::Reserve),
                lights::collect_viewers
                    .pipe(draw::prepare_for_glass)
                    .pipe(casters::update_casters)
                    .pipe(plan::finish_casters)
                    .pipe(lookup::find_readers)
                    .pipe(plan::find_wants)
                    .pipe(sun::fit_suns)
                    .pipe(plan::place_maps)
                    .pipe(sky::plan_skies)
                    .in_set(EngineSystems::Plan),
                // Only a view of Bevy's must be made this early. Otherwise the work overlaps Bevy's own.
                record().run_if(needs_views).in_set(EngineSystems::Record),
                record().run_if(not(needs_views)).in_set(RenderSystems::PrepareResources),
                lookup::write_lookup_data
                    .pipe(sky::write_sky_records)
                    .pipe(draw::bind_joints)
                    .in_set(RenderSystems::PrepareBindGroups),
                plan::invalidate_unfinished.pipe(sky::retry_unfinished).in_set(RenderSystems::Cleanup),
            )
                .run_if(any_lights),
        )
        .add_systems(Render, plan::show_annex.in_set(EngineSystems::Lend))
        .add_systems(
            Core3d,
            (
                (
                    draw::begin_gpu_span.run_if(resource_exists::<DiagnosticsRecorder>),
                    draw::draw_maps,
                    draw::draw_pyramids.run_if(draw::has_or_had_pyramid),
                    sky::update_sky.run_if(|skies: Res<Skies>| !skies.all.is_empty()),
                    draw::end_gpu_span.run_if(resource_exists::<DiagnosticsRecorder>),
                )
                    .chain()
                    .in_set(EngineSystems::Draw),
                sun::survey_depth.in_set(EngineSystems::AfterOpaque),
            )
                .run_if(any_lights),
        );
}

trait StageState {
    /// Adds a resource that is emptied when the last light goes, so that an idle plugin holds no
    /// textures and no tables.
    fn init_stage_state<R: Resource<Mutability = bevy::ecs::component::Mutable> + Default>(
        &mut self,
    ) -> &mut Self;
}

impl StageState for SubApp {
    fn init_stage_state<R: Resource<Mutability = bevy::ecs::component::Mutable> + Default>(
        &mut self,
    ) -> &mut Self {
        let empty = |mut state: ResMut<R>| *state = R::default();
        self.init_gpu_resource::<R>()
            .add_systems(Render, empty.run_if(last_light_went).in_set(EngineSystems::Plan))
    }
}

fn last_light_went(lights: Res<Lights>, mut had_lights: Local<bool>) -> bool {
    let has_lights = any_lights(lights);
    std::mem::replace(&mut *had_lights, has_lights) && !has_lights
}
