// Red where a sun's short cut differs from its whole lookup, green where it has an answer, and blue is that answer.

import bevy_gnomon::{cascades, screen, sun, surface};
import bevy_pbr::render::forward_io::VertexOutput;

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    let position = in.world_position.xyz;
    surface::take_receiver_plane(position, in.world_normal);
    let depth = screen::view_depth(position);
    let short = cascades::short_cut(sun::main_sun(), position, in.world_normal, in.position.xy, depth);
    let receiver = surface::pixel_receiver(position, in.world_normal, in.position.xy);
    let whole = cascades::sun_at_surface(sun::main_sun(), receiver, depth);
    let has_answer = f32(short.x >= 0.0);
    return vec4(vec3(f32(distance(short, whole) > 1e-3), 1.0, short.x) * has_answer, 1.0);
}
