//! Lets a marker on an entity, such as a scene's root, count for all its descendants.

use bevy::{
    ecs::{entity_disabling::Disabled, query::Allow},
    prelude::*,
};

use super::{BevyShadows, CasterMotion, ShadowOnly, TwoSidedCaster};

/// The marker of this entity, or else of its nearest marked ancestor. It is never saved.
#[derive(Component)]
pub(crate) struct InEffect<Marker: Component>(pub Marker);

pub(crate) fn plugin(app: &mut App) {
    fn add<Marker: Component + Clone + PartialEq>(app: &mut App) {
        let is_used = any_match_filter::<(Or<(With<Marker>, With<InEffect<Marker>>)>, Allow<Disabled>)>;
        app.add_systems(PostUpdate, pass_down::<Marker>.run_if(is_used).before(TransformSystems::Propagate));
    }
    add::<BevyShadows>(app);
    add::<CasterMotion>(app);
    add::<ShadowOnly>(app);
    add::<TwoSidedCaster>(app);
}

fn pass_down<Marker: Component + Clone + PartialEq>(
    mut commands: Commands,
    changed: Query<Entity, (Or<(Changed<Marker>, Changed<ChildOf>)>, Allow<Disabled>)>,
    (mut unmarked, mut orphaned): (RemovedComponents<Marker>, RemovedComponents<ChildOf>),
    parents: Query<&ChildOf, Allow<Disabled>>,
    nodes: Query<(Option<&Marker>, Option<&InEffect<Marker>>, Option<&Children>), Allow<Disabled>>,
) {
    let from_above = |entity| parents.iter_ancestors(entity).find_map(|above| nodes.get(above).ok()?.0);
    let roots = changed.iter().chain(unmarked.read()).chain(orphaned.read());
    let mut unvisited: Vec<_> = roots.map(|entity| (entity, from_above(entity))).collect();
    while let Some((entity, inherited)) = unvisited.pop() {
        let Ok((own, current, children)) = nodes.get(entity) else { continue };
        let marker = own.or(inherited);
        match marker {
            _ if marker == current.map(|current| &current.0) => continue,
            Some(marker) => commands.entity(entity).try_insert(InEffect(marker.clone())),
            None => commands.entity(entity).try_remove::<InEffect<Marker>>(),
        };
        unvisited.extend(children.into_iter().flatten().map(|&child| (child, marker)));
    }
}
