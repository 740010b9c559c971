// The camera's measures of a point. Not public.

import bevy_pbr::render::mesh_view_bindings::view;

fn view_depth(world_position: vec3<f32>) -> f32 {
    let row = vec3(view.view_from_world[0].z, view.view_from_world[1].z, view.view_from_world[2].z);
    return -dot(row, world_position - view.world_position);
}

// Half the height of the view at a view depth, in world units.
fn half_view_height(depth: f32) -> f32 {
    let w = view.clip_from_view[3].w - view.clip_from_view[2].w * depth;
    return abs(w / view.clip_from_view[1].y);
}

fn pixel_size_at(depth: f32) -> f32 {
    return 2.0 * half_view_height(depth) / view.viewport.w;
}
