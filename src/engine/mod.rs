//! Everything that depends on the inner workings of Bevy's renderer. `docs/architecture.md` lists
//! the assumptions, which must be checked at each upgrade of Bevy.

mod abilities;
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
    light::SimulationLightSystems,
    pbr::prepare_lights,
    prelude::*,
    render::{GpuResourceAppExt, Render, RenderApp, RenderSystems, camera::DirtySpecializationSystems},
};

pub(crate) use abilities::Abilities;
pub(crate) use batches::{Batches, update_casters};
pub(crate) use draw_method::DrawMethod;
pub(crate) use extract::{ExtractedSun, ExtractedSuns, any_sun};
pub(crate) use light_uniform::{LightUniform, LightWords};
pub(crate) use material_view::{MaterialDraws, MaterialView, MaterialViews};
pub(crate) use shader_patch::ShaderPatch;
pub(crate) use stock_maps::StockMaps;

use crate::settings::{adopt_suns, release_suns};

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins(mask_pass::plugin).init_resource::<ShaderPatch>().add_systems(
        PostUpdate,
        (
            shader_patch::patch_shaders.before(bevy::asset::AssetEventSystems),
            // Bevy panics on a light whose shadows came on after it made the frame's cascades.
            (release_suns, adopt_suns)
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
                material_view::despawn_material_views.in_set(RenderSystems::Cleanup),
            ),
        );
}
