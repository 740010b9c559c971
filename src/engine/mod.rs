//! Everything that depends on the inner workings of Bevy's renderer. `docs/architecture.md` lists
//! the assumptions, which must be checked at each upgrade of Bevy.

mod abilities;
mod adopt;
mod batches;
mod draw_method;
mod extract;
mod light_uniform;
mod mask_pass;
mod material_view;
mod shader_patch;
mod stock_maps;
mod takeover;

use bevy::{
    camera::visibility::VisibilitySystems,
    core_pipeline::{Core3d, Core3dSystems},
    light::SimulationLightSystems,
    pbr::{BinUnpackingBindGroups, main_build_indirect_parameters, prepare_lights, queue_shadows},
    prelude::*,
    render::{GpuResourceAppExt, Render, RenderApp, RenderSystems, camera::DirtySpecializationSystems},
};

pub(crate) use abilities::Abilities;
use adopt::{ActiveSun, adopt_suns, release_suns};
pub(crate) use batches::{Batches, update_casters};
pub(crate) use draw_method::DrawMethod;
pub(crate) use extract::{ExtractedSun, ExtractedSuns, any_sun};
pub(crate) use light_uniform::{LightUniform, LightWords};
pub(crate) use material_view::{MaterialDraws, MaterialView, MaterialViews};
pub(crate) use shader_patch::ShaderPatch;
pub(crate) use stock_maps::StockMaps;
#[cfg(feature = "egui")]
pub(crate) use takeover::RevealShadowOnly;

/// Where our stages must run among Bevy's.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum EngineSystems {
    /// In `Render`: after Bevy has queued its own shadows.
    Record,
    /// In `Core3d`: after meshes are preprocessed, and before the main pass.
    Draw,
}

pub(crate) fn plugin(app: &mut App) {
    bevy::asset::embedded_asset!(app, "partial.wgsl");
    app.add_plugins(mask_pass::plugin).init_resource::<ShaderPatch>().add_systems(
        PostUpdate,
        (
            shader_patch::patch_shaders.before(bevy::asset::AssetEventSystems),
            // Bevy panics on a light whose shadows came on after it made the frame's cascades.
            (release_suns, adopt_suns, adopt::warn_of_missing_lights)
                .chain()
                .after(VisibilitySystems::VisibilityPropagate)
                .before(SimulationLightSystems::UpdateDirectionalLightCascades),
            takeover::skip_stock_culling
                .after(SimulationLightSystems::UpdateDirectionalLightCascades)
                .before(SimulationLightSystems::UpdateLightFrusta),
            (takeover::keep_casters_loaded.after(adopt_suns), takeover::hide_shadow_only_meshes)
                .after(VisibilitySystems::CheckVisibility)
                .before(VisibilitySystems::MarkNewlyHiddenEntitiesInvisible),
        ),
    );

    app.sub_app_mut(RenderApp)
        .configure_sets(Render, EngineSystems::Record.after(queue_shadows))
        .configure_sets(
            Core3d,
            EngineSystems::Draw
                .after(Core3dSystems::Prepass)
                .after(main_build_indirect_parameters)
                .before(Core3dSystems::MainPass),
        )
        .init_resource::<ExtractedSuns>()
        .init_resource::<stock_maps::StockMapSize>()
        .init_gpu_resource::<extract::MeshChanges>()
        .init_gpu_resource::<Batches>()
        .init_gpu_resource::<draw_method::CasterPipelines>()
        .add_systems(
            ExtractSchedule,
            (extract::extract_suns, extract::extract_meshes)
                .chain()
                .after(DirtySpecializationSystems::CheckForRemovals),
        )
        .add_systems(
            Render,
            (
                (takeover::skip_stock_cascades, stock_maps::shrink_stock_texture)
                    .in_set(RenderSystems::CreateViews)
                    .before(prepare_lights),
                (
                    material_view::despawn_material_views,
                    material_view::forget_dead_views.run_if(resource_exists::<BinUnpackingBindGroups>),
                )
                    .in_set(RenderSystems::Cleanup),
            ),
        );
}
