//! All that depends on the inner workings of Bevy's renderer, and nothing else. An upgrade of Bevy
//! must reread this folder; `docs/architecture.md` lists its assumptions. It imports no stage.

mod capabilities;
mod discards;
mod gpu_culling;
mod joints;
mod library;
mod lookup_table;
mod material_info;
mod material_pipelines;
mod material_view;
mod materials;
mod other_passes;
mod other_receivers;
mod recompile;
mod residency;
mod shader_edits;
mod shader_patch;
mod stalled;
mod stock_maps;
mod stock_views;
mod table;
mod transmittance;
mod view_bindings;
mod writable_meshes;

use bevy::{
    camera::visibility::VisibilitySystems,
    core_pipeline::{Core3d, Core3dSystems, core_3d::main_opaque_pass_3d},
    light::SimulationLightSystems,
    pbr::{
        BinUnpackingBindGroups, collect_gpu_culled_meshes, main_build_indirect_parameters,
        main_transmissive_pass_3d, prepare_lights, queue_shadows,
    },
    prelude::*,
    render::{
        GpuResourceAppExt, Render, RenderApp, RenderSystems, camera::DirtySpecializationSystems,
        renderer::RenderDevice,
    },
};

pub(crate) use capabilities::Capabilities;
pub(crate) use joints::Joints;
pub(crate) use library::{add_libraries, add_library};
pub(crate) use lookup_table::LookupTable;
pub(crate) use material_info::{Deformation, MaterialInfo};
pub(crate) use material_pipelines::{MaterialMethod, MaterialPipelines, PipelineVariant};
pub(crate) use material_view::{MaterialDraws, MaterialView, MaterialViews, ViewMatrices};
pub(crate) use materials::{MaterialReader, MeshAndMaterial, SwappedAssets};
pub(crate) use other_passes::HasOtherShadowPasses;
pub(crate) use other_receivers::shows_other_receivers;
pub(crate) use recompile::{COMPILES_IN_THE_FRAME, Compiled, GLASS_PART, LibraryDefs};
#[cfg(feature = "egui")]
pub(crate) use residency::RevealShadowOnly;
pub(crate) use shader_patch::ShaderPatch;
pub(crate) use stalled::StalledPipelines;
pub(crate) use stock_maps::{ShadowedLights, SharedTexture, StockMaps};
pub(crate) use stock_views::{ReplacedShadows, make_depth_readable};
pub(crate) use table::{
    CASCADE_SLOTS, Field, Half, LightTable, LightUniform, MOST_CASCADES, Packing, Places, Record, SUN_SLOTS,
    Slot, load_storage_library, records, reserve_slots,
};
pub(crate) use transmittance::{CasterPass, depths_layout};
pub(crate) use view_bindings::LookupBindings;

use crate::settings::{InEffect, ShadowOnly};

/// Where our stages must run among Bevy's.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum EngineSystems {
    /// In `PostUpdate`: where lights get or lose [`ReplacedShadows`].
    Adopt,
    /// In `ExtractSchedule`: what needs nothing of Bevy's, and so can start at once.
    Scan,
    /// In `ExtractSchedule`: after Bevy has listed the meshes whose assets changed.
    Extract,
    /// In `Render`: before Bevy prepares its lights.
    Reserve,
    /// In `Render`: after Bevy has prepared its lights.
    Plan,
    /// In `Render`: after Bevy has queued its own shadows.
    Record,
    /// In `Render`: after all recording, and before Bevy binds its views.
    Lend,
    /// In `Core3d`: after meshes are preprocessed, and before the main pass.
    Draw,
    /// In `Core3d`: while the depth buffer holds the opaque meshes, and no others.
    AfterOpaque,
}

/// Whether the crate's plugin was added, and found a renderer.
pub(crate) fn is_installed(app: &App) -> bool {
    app.world().contains_resource::<ShaderPatch>()
}

pub(crate) fn plugin(app: &mut App) {
    use SimulationLightSystems::{CheckLightVisibility, UpdateDirectionalLightCascades, UpdateLightFrusta};
    use VisibilitySystems::{CheckVisibility, MarkNewlyHiddenEntitiesInvisible, VisibilityPropagate};
    add_libraries!(app, "annex.wesl", "fog_hooks.wesl", "hooks.wesl", "lightmapped.wesl");
    table::plugin(app);
    transmittance::plugin(app);
    recompile::plugin(app);
    app.init_resource::<ShaderPatch>()
        .init_resource::<ShadowedLights>()
        .init_resource::<residency::Residency>()
        .init_resource::<stock_views::SwitchedOff>()
        // Bevy panics on a light whose shadows came on after it made the frame's cascades.
        .configure_sets(
            PostUpdate,
            EngineSystems::Adopt.after(VisibilityPropagate).before(UpdateDirectionalLightCascades),
        )
        .add_systems(
            PostUpdate,
            (
                shader_patch::patch_shaders
                    .run_if(resource_changed::<Assets<Shader>>)
                    .before(bevy::asset::AssetEventSystems)
                    .before(EngineSystems::Adopt),
                stock_views::skip_sun_culling.after(UpdateDirectionalLightCascades).before(UpdateLightFrusta),
                stock_views::switch_lamps_off
                    .run_if(
                        any_match_filter::<(With<ReplacedShadows>, Or<(With<PointLight>, With<SpotLight>)>)>,
                    )
                    .after(EngineSystems::Adopt)
                    .after(UpdateLightFrusta)
                    .after(CheckVisibility)
                    .before(CheckLightVisibility),
                stock_views::refresh_lamps
                    .run_if(any_with_component::<ReplacedShadows>)
                    .after(EngineSystems::Adopt),
                stock_views::switch_lamps_on
                    .run_if(stock_views::any_switched_off)
                    .after(CheckLightVisibility),
                residency::show_to_bevy.run_if(residency::any_hidden).before(VisibilityPropagate),
                residency::hide_shadow_only_meshes
                    .run_if(any_with_component::<InEffect<ShadowOnly>>)
                    .run_if(not(resource_exists::<residency::RevealShadowOnly>))
                    .after(CheckLightVisibility)
                    .after(MarkNewlyHiddenEntitiesInvisible),
                capabilities::follow_the_device
                    .run_if(resource_exists_and_changed::<RenderDevice>)
                    .before(EngineSystems::Adopt),
            ),
        );

    residency::show_during_extraction(app.sub_app_mut(RenderApp));
    app.sub_app_mut(RenderApp)
        .configure_sets(
            ExtractSchedule,
            EngineSystems::Extract.after(DirtySpecializationSystems::CheckForRemovals),
        )
        .configure_sets(
            Render,
            (EngineSystems::Plan, EngineSystems::Record.after(queue_shadows))
                .chain()
                .in_set(RenderSystems::Queue),
        )
        .configure_sets(
            Render,
            EngineSystems::Reserve.in_set(RenderSystems::CreateViews).before(prepare_lights),
        )
        .configure_sets(Render, EngineSystems::Lend.in_set(RenderSystems::PrepareResourcesFlush))
        .configure_sets(
            Core3d,
            (
                EngineSystems::Draw
                    .after(Core3dSystems::Prepass)
                    .after(main_build_indirect_parameters)
                    .before(Core3dSystems::MainPass),
                EngineSystems::AfterOpaque
                    .after(main_opaque_pass_3d)
                    .before(main_transmissive_pass_3d)
                    .before(bevy::core_pipeline::core_3d::main_transparent_pass_3d)
                    .in_set(Core3dSystems::MainPass),
            ),
        )
        .init_resource::<stock_views::ReplacedLights>()
        .init_resource::<stock_maps::StockMapSizes>()
        .init_resource::<gpu_culling::HiddenMeshes>()
        .init_gpu_resource::<StalledPipelines>()
        .init_gpu_resource::<discards::DiscardTrials>()
        .init_gpu_resource::<materials::InspectedPipelines>()
        .init_gpu_resource::<material_pipelines::QueuedPipelines>()
        .add_systems(
            ExtractSchedule,
            stock_views::extract_replaced_lights
                .pipe(stock_maps::extract_sizes)
                .pipe(capabilities::extract_capabilities)
                .pipe(gpu_culling::extract_hidden_meshes)
                .pipe(stalled::find_stalled_pipelines)
                .pipe(transmittance::extract_glass_shaders)
                .pipe(discards::extract_shaders_for_trials),
        )
        .add_systems(
            ExtractSchedule,
            other_passes::report_other_passes.run_if(other_passes::finds_other_passes),
        )
        .add_systems(
            Render,
            (
                gpu_culling::correct_lists
                    .run_if(gpu_culling::any_corrections)
                    .in_set(RenderSystems::PrepareMeshes)
                    .after(collect_gpu_culled_meshes),
                stock_views::skip_cascades
                    .pipe(stock_views::skip_lamp_views)
                    .pipe(stock_maps::shrink_stock_textures)
                    .in_set(RenderSystems::CreateViews)
                    .before_ignore_deferred(prepare_lights),
                (
                    material_view::despawn_material_views
                        .run_if(any_with_component::<material_view::OneFrameView>),
                    material_view::forget_dead_views.run_if(resource_exists::<BinUnpackingBindGroups>),
                )
                    .in_set(RenderSystems::Cleanup),
            ),
        );
}
