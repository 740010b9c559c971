//! Keeps in the render world the casters that are drawn through their material, without lying to the
//! game about what is visible.
//!
//! Bevy drops any mesh that nothing has called visible, and a cached map may have to redraw any
//! caster at any time. So such casters count as visible while Bevy extracts a frame, and at no other
//! time. Most casters are drawn from their mesh alone, and need none of this.

use std::any::TypeId;

use bevy::{
    camera::visibility::VisibleEntities,
    ecs::{entity::EntityHashSet, entity_disabling::Disabled, query::Allow},
    light::NotShadowCaster,
    mesh::{morph::MeshMorphWeights, skinning::SkinnedMesh},
    prelude::*,
};

use super::{stock_maps::ShadowedLights, stock_views::ReplacedShadows};
use crate::{
    settings::{InEffect, ShadowOnly},
    stopwatch::Stopwatch,
};

type Standard = MeshMaterial3d<StandardMaterial>;

#[derive(Resource, Default)]
pub(super) struct Residency {
    /// Visible only for the sake of their shadows.
    kept: EntityHashSet,
    /// Bevy has found these `ShadowOnly` meshes visible, and only the game is told otherwise.
    hidden: Vec<Entity>,
}

fn show_casters(
    mut residency: ResMut<Residency>,
    lights: Query<&ReplacedShadows, Allow<Disabled>>,
    custom: Query<Entity, (With<Mesh3d>, Or<(Without<Standard>, With<SkinnedMesh>, With<MeshMorphWeights>)>)>,
    mut meshes: Query<(&mut ViewVisibility, &InheritedVisibility, Has<NotShadowCaster>)>,
    (shadowed, stopwatch): (Res<ShadowedLights>, Res<Stopwatch>),
) {
    overwrite(&residency.hidden, meshes.transmute_lens().query(), ViewVisibility::VISIBLE);
    let mut dropped = std::mem::take(&mut residency.kept);
    if shadowed.has_sky || lights.iter().any(|light| light.is_drawn) {
        let _timed = stopwatch.time_scan();
        let kept = &mut residency.kept;
        kept.reserve(dropped.len());
        for caster in &custom {
            if let Ok((mut visibility, inherited, false)) = meshes.get_mut(caster)
                && inherited.get()
                && !visibility.get()
            {
                // Bevy extracts a mesh again whenever this changes.
                *visibility.bypass_change_detection() = ViewVisibility::VISIBLE;
                if !dropped.remove(&caster) {
                    visibility.set_changed();
                }
                kept.insert(caster);
            }
        }
    }
    for mesh in dropped {
        meshes.get_mut(mesh).into_iter().for_each(|(mut visibility, ..)| visibility.set_changed());
    }
}

/// While the inspector has this in place, `ShadowOnly` meshes are seen.
#[derive(Resource)]
pub(crate) struct RevealShadowOnly;

pub(super) fn hide_shadow_only_meshes(
    mut residency: ResMut<Residency>,
    mut hidden: Query<(Entity, &mut ViewVisibility), (With<InEffect<ShadowOnly>>, With<Mesh3d>)>,
    mut cameras: Query<&mut VisibleEntities, With<Camera>>,
) {
    for (mesh, mut visibility) in hidden.iter_mut().filter(|(_, visibility)| visibility.get()) {
        *visibility.bypass_change_detection() = ViewVisibility::HIDDEN;
        residency.hidden.push(mesh);
    }
    for mut visible in &mut cameras {
        visible.get_mut(TypeId::of::<Mesh3d>()).retain(|&entity| !hidden.contains(entity));
    }
}

/// No system can be ordered before or after all that extract, so the extraction itself is wrapped.
pub(super) fn show_during_extraction(render_app: &mut SubApp) {
    let mut extract = render_app.take_extract();
    render_app.set_extract(move |main_world, render_world| {
        let shown = main_world.run_system_cached(show_casters);
        extract.iter_mut().for_each(|extract| extract(main_world, render_world));
        if let Err(error) = shown.and(main_world.run_system_cached(hide_from_the_game)) {
            warn_once!("meshes that no camera sees may cast no shadows: {error}");
        }
    });
}

fn hide_from_the_game(residency: Res<Residency>, meshes: Query<&mut ViewVisibility>) {
    overwrite(residency.kept.iter().chain(&residency.hidden), meshes, ViewVisibility::HIDDEN);
}

pub(super) fn any_hidden(residency: Res<Residency>) -> bool {
    !residency.hidden.is_empty()
}

/// Bevy must find them as it left them, or it would extract them again.
pub(super) fn show_to_bevy(mut residency: ResMut<Residency>, meshes: Query<&mut ViewVisibility>) {
    overwrite(&std::mem::take(&mut residency.hidden), meshes, ViewVisibility::VISIBLE);
}

fn overwrite<'a>(
    entities: impl IntoIterator<Item = &'a Entity>,
    mut meshes: Query<&mut ViewVisibility>,
    value: ViewVisibility,
) {
    for &entity in entities {
        if let Ok(mut visibility) = meshes.get_mut(entity) {
            *visibility.bypass_change_detection() = value;
        }
    }
}
