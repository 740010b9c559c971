// Bevy's G-buffer does not say which pixels have a lightmap, so a spare flag of it is made to. Not public.

const IN_GBUFFER = 128u;
const IN_MESH_FLAGS = 0x1000000u;

fn gbuffer_flag() -> u32 {
    @if(LIGHTMAP)
    return IN_GBUFFER;
    @else
    return 0u;
}

fn mesh_flag_from(gbuffer_flags: u32) -> u32 {
    return select(0u, IN_MESH_FLAGS, (gbuffer_flags & IN_GBUFFER) != 0u);
}

fn has_lightmap(mesh_flags: u32) -> bool {
    return gbuffer_flag() != 0u || (mesh_flags & IN_MESH_FLAGS) != 0u;
}
