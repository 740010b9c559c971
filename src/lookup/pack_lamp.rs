//! Packs a lamp's faces for the shaders. `faces.wgsl` is the other half.

use super::fields::*;
use crate::{
    engine::LampWords,
    lamps::{FaceLayout, LampMaps},
    lights::Lamp,
    maps::{Maps, PageId},
};

/// A radius is packed as its logarithm: this many steps to a doubling, from `2^-RADIUS_OCTAVES` up.
pub(super) const RADIUS_STEPS: u32 = 96;
pub(super) const RADIUS_OCTAVES: u32 = 14;

/// `pages` are the gridded pages, in their order.
pub(super) fn pack_lamp(lamp: &Lamp, lamps: &LampMaps, maps: &Maps, pages: &[PageId]) -> LampWords {
    let unit = maps.atlas().unit();
    let mut faces = [0; 6];
    for (index, id, _) in lamps.faces(lamp).filter(|&(.., in_view)| in_view) {
        let Some(slot) = maps.get(id).map(|map| map.slot()) else { continue };
        faces[index] = FACE_STEP.pack((slot.size / unit).ilog2() + 1)
            | FACE_X.pack(slot.corner.x / unit)
            | FACE_Y.pack(slot.corner.y / unit)
            | FACE_PAGE.pack(pages.iter().position(|&page| page == slot.page).unwrap_or(0) as u32);
    }
    let (layout, settings) = (FaceLayout::of(lamp), &lamp.settings);
    let fade = lamps.get(lamp).filter(|_| faces != [0; 6]).map_or(0.0, |state| state.fade());
    let radius = (settings.radius.log2() + RADIUS_OCTAVES as f32) * RADIUS_STEPS as f32;
    LampWords {
        flags: LAMP_OURS.pack(1)
            | LAMP_SINGLE.pack((layout != FaceLayout::Cube).into())
            | LAMP_STRENGTH.pack_share(settings.strength * fade)
            | LAMP_FILTER.pack(settings.filter.width())
            | LAMP_RADIUS.pack((radius.round() as u32).max((settings.radius > 0.0).into())),
        words: match layout {
            FaceLayout::Single(axis) => [as_float(faces[0]), axis.x, axis.y, axis.z],
            // Two words hold the x and y faces of one sign, and each has half of the z face on top.
            FaceLayout::Cube => [0, 1, 2, 3].map(|word| {
                let (sign, axis) = (word / 2, word % 2);
                as_float(faces[axis * 2 + sign] | (faces[4 + sign] >> (10 * axis) & 0x3ff) << 20)
            }),
        },
    }
}

/// A float whose lowest 30 bits are these. It is never NaN or subnormal, which a GPU may rewrite.
fn as_float(bits: u32) -> f32 {
    f32::from_bits(bits | (!bits & 1 << 29) << 1)
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_thirty_bits_make_a_normal_float() {
        let rng = &mut fastrand::Rng::with_seed(0);
        for bits in [0, (1 << 30) - 1].into_iter().chain((0..1000).map(|_| rng.u32(..1 << 30))) {
            let float = super::as_float(bits);
            assert!(float.is_normal() && float.to_bits() & ((1 << 30) - 1) == bits);
        }
    }
}
