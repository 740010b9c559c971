//! Keeps in the render world the casters that are drawn through their material, without lying to the
//! game about what is visible.
//!
//! Bevy drops any mesh that nothing has called visible, and a cached map may have to redraw any
//! caster at any time. So such casters count as visible from the end of `PostUpdate`, until
//! extraction is over, and as hidden again from then on. Most casters are drawn from their mesh alone, and
//! need none of this.

use std::any::TypeId;

use bevy::{
    camera::visibility::{SetViewVisibility, VisibleEntities},
    ecs::{entity::EntityHashSet, entity_disabling::Disabled, query::Allow},
    light::NotShadowCaster,
    mesh::{morph::MeshMorphWeights, skinning::SkinnedMesh},
    platform::collections::HashSet,
    prelude::*,
};

use super::ReplacedShadows;
use crate::{settings::ShadowOnly, stopwatch::Stopwatch};

type Standard = MeshMaterial3d<StandardMaterial>;
/// A disabled mesh stays listed, since nothing about it changes when it comes back.
type StandardMeshes<'w, 's> = Query<'w, 's, (Entity, Ref<'static, Standard>), Allow<Disabled>>;

#[derive(Resource, Default)]
pub(super) struct Residency {
    /// The `StandardMaterial`s that cast through their own shader, and the meshes that have them.
    blended: Option<HashSet<AssetId<StandardMaterial>>>,
    blended_meshes: EntityHashSet,
    /// Visible only for the sake of their shadows.
    unseen: Vec<Entity>,
}

impl Residency {
    fn find_blended_meshes(&mut self, materials: &Res<Assets<StandardMaterial>>, meshes: &StandardMeshes) {
        let mut rescan = self.blended.is_none();
        if rescan || materials.is_changed() {
            let is_plain =
                |mode| matches!(mode, AlphaMode::Opaque | AlphaMode::Mask(_) | AlphaMode::Multiply);
            let blended =
                materials.iter().filter(|(_, material)| !is_plain(material.alpha_mode)).map(|(id, _)| id);
            let blended = Some(blended.collect());
            rescan = self.blended != blended;
            self.blended = blended;
        }
        let Some(blended) = self.blended.as_ref().filter(|blended| !blended.is_empty()) else {
            self.blended_meshes.clear();
            return;
        };
        self.blended_meshes
            .retain(|&mesh| meshes.get(mesh).is_ok_and(|(_, material)| blended.contains(&material.id())));
        let found = meshes
            .iter()
            .filter(|(_, material)| (rescan || material.is_changed()) && blended.contains(&material.id()));
        self.blended_meshes.extend(found.map(|(mesh, _)| mesh));
    }
}

pub(super) fn keep_casters_loaded(
    mut residency: ResMut<Residency>,
    lights: Query<&ReplacedShadows>,
    (materials, standard): (Res<Assets<StandardMaterial>>, StandardMeshes),
    custom: Query<Entity, (With<Mesh3d>, Or<(Without<Standard>, With<SkinnedMesh>, With<MeshMorphWeights>)>)>,
    mut casters: Query<(&mut ViewVisibility, &InheritedVisibility), Without<NotShadowCaster>>,
    stopwatch: Res<Stopwatch>,
) {
    if !lights.iter().any(|light| light.is_drawn) {
        *residency = default();
        return;
    }
    let _timed = stopwatch.time_scan();
    residency.find_blended_meshes(&materials, &standard);
    let Residency { blended_meshes, unseen, .. } = &mut *residency;
    for caster in custom.iter().chain(blended_meshes.iter().copied()) {
        if let Ok((mut visibility, inherited)) = casters.get_mut(caster)
            && inherited.get()
            && !visibility.get()
        {
            visibility.set_visible();
            unseen.push(caster);
        }
    }
}

/// While the inspector has this in place, `ShadowOnly` meshes are seen.
#[derive(Resource)]
pub(crate) struct RevealShadowOnly;

pub(super) fn hide_shadow_only_meshes(
    mut residency: ResMut<Residency>,
    hidden: Query<(Entity, &ViewVisibility), With<ShadowOnly>>,
    reveal: Option<Res<RevealShadowOnly>>,
    mut cameras: Query<&mut VisibleEntities, With<Camera>>,
) {
    if hidden.is_empty() || reveal.is_some() {
        return;
    }
    residency.unseen.extend(hidden.iter().filter(|(_, visibility)| visibility.get()).map(|(mesh, _)| mesh));
    for mut visible in &mut cameras {
        visible.get_mut(TypeId::of::<Mesh3d>()).retain(|&entity| !hidden.contains(entity));
    }
}

/// No system can be ordered after all that extract, so the extraction itself is wrapped.
pub(super) fn hide_after_extraction(render_app: &mut SubApp) {
    let mut extract = render_app.take_extract();
    render_app.set_extract(move |main_world, render_world| {
        extract.iter_mut().for_each(|extract| extract(main_world, render_world));
        if let Err(error) = main_world.run_system_cached(hide_from_the_game) {
            warn_once!("meshes that only cast shadows stay marked as visible: {error}");
        }
    });
}

fn hide_from_the_game(residency: Res<Residency>, meshes: Query<&mut ViewVisibility>) {
    overwrite(&residency.unseen, meshes, ViewVisibility::HIDDEN);
}

pub(super) fn any_unseen(residency: Res<Residency>) -> bool {
    !residency.unseen.is_empty()
}

/// Bevy must find them as it left them, or it would extract them again.
pub(super) fn show_to_bevy(mut residency: ResMut<Residency>, meshes: Query<&mut ViewVisibility>) {
    overwrite(&residency.unseen, meshes, ViewVisibility::VISIBLE);
    residency.unseen.clear();
}

fn overwrite(entities: &[Entity], mut meshes: Query<&mut ViewVisibility>, value: ViewVisibility) {
    for &entity in entities {
        if let Ok(mut visibility) = meshes.get_mut(entity) {
            *visibility.bypass_change_detection() = value;
        }
    }
}
