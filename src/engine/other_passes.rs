//! Finds render passes that draw into Bevy's shadow maps by themselves, as those of meshlets and of ray-marched
//! shapes do. They know nothing of our maps.

use bevy::{
    core_pipeline::Core3d,
    ecs::{component::Components, query::FilteredAccess},
    pbr::{ShadowView, per_view_shadow_pass, shared_shadow_pass},
    prelude::*,
    render::MainWorld,
};

/// In the main world of an app that has such a pass.
#[derive(Resource)]
pub(crate) struct HasOtherShadowPasses;

/// What a system reads is known once its schedule has run, so this looks until then.
pub(super) fn finds_other_passes(
    schedules: Res<Schedules>,
    components: &Components,
    mut has_looked: Local<bool>,
) -> bool {
    let schedule = schedules.get(Core3d).filter(|_| !*has_looked);
    let Some(mut systems) = schedule.and_then(|schedule| schedule.systems_with_access().ok()) else {
        return false;
    };
    *has_looked = true;
    let bevys = [
        per_view_shadow_pass::<false>.system_type_id(),
        per_view_shadow_pass::<true>.system_type_id(),
        shared_shadow_pass::<false>.system_type_id(),
        shared_shadow_pass::<true>.system_type_id(),
    ];
    let view = components.component_id::<ShadowView>();
    let reads_view = |query: &FilteredAccess| {
        view.is_some_and(|view| query.access().has_read(view)) && !query.access().has_read_all()
    };
    systems.any(|(_, system)| {
        !bevys.contains(&system.system_type())
            && system.access().to_filtered_access_set().filtered_accesses().iter().any(reads_view)
    })
}

pub(super) fn report_other_passes(mut main: ResMut<MainWorld>) {
    info!(
        "a render pass of this app draws into Bevy's shadow maps, so no light is adopted; what it draws casts \
            nothing under a light with SunShadows or LampShadows"
    );
    main.insert_resource(HasOtherShadowPasses);
}
