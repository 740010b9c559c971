//! Finds out whether a camera shows something that may receive shadows and is no `Mesh3d`.

use std::any::TypeId;

use bevy::{
    light::cluster::ClusterVisibilityClass, prelude::*, reflect::TypeRegistry,
    render::view::RenderVisibleEntities,
};

/// Meshlets, and anything with a pipeline of its own, are culled under a class of their own.
pub(crate) fn shows_other_receivers(visible: &RenderVisibleEntities, types: &TypeRegistry) -> bool {
    let known = [TypeId::of::<Mesh3d>(), TypeId::of::<Mesh2d>(), TypeId::of::<ClusterVisibilityClass>()];
    let is_sprite =
        |class| types.get_type_info(class).is_some_and(|info| info.type_path().starts_with("bevy_sprite::"));
    visible.classes.iter().any(|(class, list)| {
        !known.contains(class) && list.iter_visible().next().is_some() && !is_sprite(*class)
    })
}
