//! Which maps each sun wants for each camera: cascades, fitted to the view and held under a turning sun.
//!
//! In come `Lights`, `Viewers`, `Casters` and each camera's depth of some frames ago. Out go a request to
//! `Maps` for each cascade, and [`SunViews`], which tells the lookup each sun's cascades.

mod aim;
mod back_layer;
mod fit;
mod needed;
mod survey_pass;
mod turning;
mod view;
mod views;

use bevy::{
    asset::embedded_asset,
    prelude::*,
    render::{GpuResourceAppExt, RenderApp},
};

pub(crate) use back_layer::OVERLAP_TEXELS;
pub(crate) use fit::WIDEST_PENUMBRA;
pub(crate) use survey_pass::{Surveyors, make_depth_surveyable, survey_depth};
#[cfg(feature = "egui")]
pub(crate) use view::caster_filter;
pub(crate) use view::{AimedCascade, SunView};
pub(crate) use views::{FrozenFit, ShadowReaders, SunViews, fit_suns};

pub(crate) fn plugin(app: &mut App) {
    embedded_asset!(app, "survey.wesl");
    app.sub_app_mut(RenderApp)
        .init_resource::<FrozenFit>()
        .init_resource::<ShadowReaders>()
        .init_gpu_resource::<survey_pass::SurveyPipelines>();
}
