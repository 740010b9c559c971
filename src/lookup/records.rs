//! What the shaders are told of each light and each map. WESL gets the same structs, from `bevy_gnomon::records`.
//!
//! A sun's record is followed by its cascades', and a lamp's by its faces'. A new field needs a line here,
//! a value in `sun_records.rs` or `lamp_records.rs`, and a shader that reads it.

use bevy::{ecs::system::SystemParam, prelude::*};

use crate::{
    draw::{AtlasTextures, PageTables},
    engine::{CASCADE_SLOTS, Half, Record, SUN_SLOTS, records},
    maps::{MapId, Maps, Memory},
};

records! {
    /// Where a map lies in the atlas.
    struct MapRecord {
        /// In texels of its layer.
        middle: Vec2,
        /// 0 if there is no map.
        half_size: f32,
        layer: u16,
        /// One more than the number of its page table, or of its layer of dithered glass. 0 if it holds no glass.
        glass: u16,
    }

    struct SunRecord {
        /// Positions are measured from here, which keeps them exact far from the origin.
        eye: Vec3,
        cascade_count: u32,
        /// One over the size of a layer.
        texel: Vec2,
        inverse_blend: f32,
        strength: f32,
        inverse_max_distance: f32,
        filter_width: u32,
        by_interval: bool,
        /// In world units. Negative for the automatic bias.
        epsilon: f32,
        tint: Vec3,
        /// The number of a `ShadowDebug`.
        debug_view: u32,
        /// An offset from the eye, times this, is how far towards the sun a caster can be.
        longest_ray: Vec4,
        /// The tangent of the sun's angular radius.
        spread: f32,
        /// The most that a soft shadow takes over a penumbra.
        taps: f32,
        /// What a wide filter takes for one texel, in pixels, or 0.
        typical_texel: f32,
        /// No cascade is used for an offset from the eye that goes farther along `ahead` than its end.
        ahead: Vec3,
        ends: [Vec4; 2],
        /// The view depth at which Bevy's own shadows would end.
        stock_distance: f32,
        /// Four bits for each cascade: 0, or the number of its back layer's record. Those follow the cascades'.
        back_layers: u32,
    }

    struct CascadeRecord {
        /// An offset from the eye, times this, runs from -1 to 1 across the map less its margin, and
        /// gives its depth.
        rows: [Vec4; 3],
        /// The depth of one texel's width, and of its height.
        texel_depth: Vec2,
        map: MapRecord,
    }

    struct LampRecord {
        strength: f32,
        filter_width: u32,
        /// Above 0 for soft shadows, which take up to this many taps over a penumbra.
        radius: f32,
        taps: f32,
        /// Above 0 if the faces of a back layer follow the others. It starts at this depth.
        back_start: f32,
        /// No caster is nearer to it, which limits how far soft shadows must search.
        nearest_caster: f32,
        /// Six faces follow, along the world's axes. Otherwise one does, with the axes below.
        is_cube: bool,
        right: Vec3,
        forward: Vec3,
        /// One over the size of a layer.
        texel: Vec2,
        tint: Vec3,
    }

    /// Comes before the lamp's record of each part of a rect light.
    struct PartRecord {
        middle: Vec3,
        /// From the middle to the edges.
        half_right: Vec3,
        half_up: Vec3,
        /// 0 for the last part.
        slots_to_next: u32,
    }

    struct FaceRecord {
        map: MapRecord,
        /// Texels for each unit of x / z.
        zoom: f32,
        /// Texels at each edge that shade nothing, and are there for filters to reach into.
        border: f32,
    }
}

const _: () = assert!(SunRecord::SLOTS == SUN_SLOTS && CascadeRecord::SLOTS == CASCADE_SLOTS);

/// All that says where a map lies.
#[derive(SystemParam)]
pub(crate) struct Places<'w> {
    pub(super) maps: Res<'w, Maps>,
    pub(super) textures: Res<'w, AtlasTextures>,
    tables: Res<'w, PageTables>,
    memory: Res<'w, Memory>,
}

impl Places<'_> {
    pub(super) fn of(&self, id: MapId) -> Option<MapRecord> {
        let map = self.maps.get(id)?;
        let (region, half_size) = (map.region, map.region.size as f32 / 2.0);
        let dithered = self.textures.glass_layer_of(region.layer).filter(|_| map.has_glass());
        Some(MapRecord {
            middle: self.textures.corner_of(region).as_vec2() + half_size,
            half_size,
            layer: self.textures.index_of(region.layer) as u16,
            glass: dithered
                .or(self.tables.number_of(id).map(|table| table as u32))
                .map_or(0, |at| at as u16 + 1),
        })
    }

    /// A light's size, if there is a pyramid to soften it by.
    pub(super) fn softness(&self, size: f32) -> f32 {
        if self.memory.plan.has_pyramid { size } else { 0.0 }
    }
}

/// The most taps over the widest penumbra of a light, or of each of its parts.
pub(super) fn taps(quality: f32, parts: usize) -> f32 {
    let share = if parts > 1 { 3.0 / (parts as f32 + 3.0) } else { 1.0 };
    ((16.0 + 32.0 * quality) * share).ceil()
}

pub(super) fn library() -> String {
    let parts = [
        "import package::storage;\n".into(),
        MapRecord::wesl_struct(),
        SunRecord::wesl_struct(),
        CascadeRecord::wesl_struct(),
        LampRecord::wesl_struct(),
        PartRecord::wesl_struct(),
        FaceRecord::wesl_struct(),
        SunRecord::wesl_reader("sun", Half::Suns),
        CascadeRecord::wesl_reader("cascade", Half::Suns),
        LampRecord::wesl_reader("lamp", Half::Lamps),
        PartRecord::wesl_reader("part", Half::Lamps),
        FaceRecord::wesl_list_reader("face"),
    ];
    parts.concat()
}
