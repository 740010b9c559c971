//! The bit fields that Rust packs and WGSL unpacks. They are stated here alone: each becomes a shader
//! definition, which `field` in `packed.wgsl` reads.

use bevy::shader::ShaderDefVal;

#[derive(Clone, Copy)]
pub(super) struct Field {
    shift: u32,
    width: u32,
}

impl Field {
    pub fn pack(self, value: u32) -> u32 {
        value.min(self.largest()) << self.shift
    }

    /// Packs as many of the lowest bits as fit.
    pub fn pack_bits(self, bits: u32) -> u32 {
        self.pack(bits & self.largest())
    }

    /// Packs a number from 0 to 1. The top value is a power of two, so that halves are exact.
    pub fn pack_share(self, share: f32) -> u32 {
        self.pack((share * (1 << (self.width - 1)) as f32).round() as u32)
    }

    fn largest(self) -> u32 {
        (1 << self.width) - 1
    }
}

macro_rules! fields {
    ($($word:literal { $($name:ident: $shift:literal + $width:literal),* $(,)? })*) => {
        $($(pub(super) const $name: Field = Field { shift: $shift, width: $width };)*)*

        /// Each word's size in bits, and its fields.
        const WORDS: &[(u32, &[(&str, Field)])] = &[$(($word, &[$((stringify!($name), $name)),*])),*];
    };
}

fields! {
    9 { LOW_BITS: 0 + 9 }
    32 { SUN_COUNT: 0 + 4, SUN_FILTER: 4 + 6, SUN_INTERVAL: 10 + 1, SUN_AXIS: 11 + 2, SUN_STRENGTH: 13 + 10, SUN_BLEND: 23 + 9 }
    32 { LAMP_OURS: 6 + 1, LAMP_SINGLE: 7 + 1, LAMP_STRENGTH: 8 + 8, LAMP_FILTER: 16 + 5, LAMP_RADIUS: 21 + 11 }
    20 { FACE_STEP: 0 + 3, FACE_X: 3 + 6, FACE_Y: 9 + 6, FACE_PAGE: 15 + 5 }
}

pub(super) fn shader_defs() -> impl Iterator<Item = ShaderDefVal> {
    let fields = WORDS.iter().flat_map(|(_, fields)| *fields);
    fields.map(|(name, field)| ShaderDefVal::UInt(format!("GNOMON_{name}"), field.shift << 8 | field.width))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_neither_overlap_nor_leave_their_word() {
        for (size, fields) in WORDS {
            let mut used = 0_u64;
            for (name, field) in *fields {
                let bits = u64::from(field.largest()) << field.shift;
                assert!(used & bits == 0 && bits >> size == 0, "{name}");
                used |= bits;
            }
        }
    }
}
