//! Answers questions about a pixel or a mesh.
//!
//! It does so during extraction, the one time at which both the light meter's triangles and the render
//! world's casters and maps can be read.

mod answer;
mod mesh;
mod point;
mod scene;

use bevy::{
    prelude::*,
    render::{Extract, RenderApp},
};

pub use answer::{
    LightAnswer, MapAnswer, MeshAnswer, NotCached, NotCasting, NotReceiving, PointAnswer, Shading,
    ShadowAnswer, ShadowQuestion,
};

use super::report::Mailbox;
use crate::engine::EngineSystems;

/// This frame's question, and the camera that it is about.
#[derive(Resource, Default, PartialEq)]
pub(super) struct Asked(pub Option<(ShadowQuestion, Option<Entity>)>);

pub(super) fn install(app: &mut App) {
    Mailbox::<ShadowAnswer>::install(app);
    app.init_resource::<Asked>();
    app.sub_app_mut(RenderApp).add_systems(ExtractSchedule, answer.before(EngineSystems::Scan));
}

fn answer(
    asked: Extract<Res<Asked>>,
    scene: scene::Scene,
    lighting: point::Lighting,
    mailbox: Res<Mailbox<ShadowAnswer>>,
) {
    let Some((question, camera)) = asked.0 else { return };
    let (mesh, point) = match question {
        ShadowQuestion::Mesh(mesh) => (Some(mesh), None),
        ShadowQuestion::Pixel(pixel) => {
            camera.and_then(|camera| lighting.explain(&scene, camera, pixel)).unzip()
        }
    };
    let mesh = mesh.and_then(|mesh| mesh::explain(&scene, mesh, camera));
    mailbox.send(ShadowAnswer { question: Some(question), point, mesh });
}
