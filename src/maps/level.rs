//! Says when memory is given back. To grow or shrink a texture is to make it again, which can be a hitch. So in play
//! textures only grow, and they are **trimmed** to what is in use once after the level or the settings have changed.

use bevy::prelude::*;

use super::{DeviceLimits, MemoryPlan, Wanted, WantedLayers, plan_memory};

/// The trim waits for this many frames with no further change, so that flashes and puffs of smoke cause none.
const FRAMES_TO_SETTLE: u32 = 60;

/// What a level and its settings are told apart by.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Level {
    /// Without what changes as the camera turns.
    pub wanted: Wanted,
    pub suns_cameras_and_caches: [usize; 3],
    pub has_glass: bool,
}

#[derive(Resource, Default)]
pub(crate) struct Memory {
    /// The most that has been wanted since the last trim.
    pub wanted: Wanted,
    pub plan: MemoryPlan,
    /// In this frame, textures shrink to what is in use.
    pub trims: bool,
    device: DeviceLimits,
    level: Level,
    /// A level has changed when they have halved or doubled.
    casters: usize,
    frames_settled: u32,
    has_warned: [bool; 2],
}

impl Memory {
    /// `now.wanted.suns` is not looked at: the suns say that later.
    pub fn begin_frame(&mut self, now: Level, casters: usize, device: DeviceLimits) {
        let (held, wanted) = (self.wanted, now.wanted);
        let level = Level { wanted: Wanted { suns: held.suns, stock_layers: 0, ..wanted }, ..now };
        self.frames_settled = self.frames_settled.saturating_add(1);
        if level != self.level || casters.max(self.casters) > 2 * casters.min(self.casters) + 16 {
            (self.level, self.casters, self.frames_settled) = (level, casters, 0);
        }
        (self.trims, self.device) = (self.frames_settled == FRAMES_TO_SETTLE, device);
        let held = if self.trims { Wanted::default() } else { held };
        let has_lamps = wanted.lamp_budget > 0;
        self.wanted = Wanted {
            stock_size: if wanted.stock_size > 0 { wanted.stock_size } else { held.stock_size },
            stock_layers: wanted.stock_layers.max(held.stock_layers),
            lamp_budget: if has_lamps { wanted.lamp_budget } else { held.lamp_budget },
            largest_face: if held.largest_face == u32::MAX && has_lamps {
                wanted.largest_face
            } else {
                wanted.largest_face.max(held.largest_face)
            },
            has_soft_sun: wanted.has_soft_sun || held.has_soft_sun,
            has_soft_lamp: wanted.has_soft_lamp || held.has_soft_lamp,
            ..wanted
        };
    }

    /// Makes this frame's plan.
    pub fn plan_with(&mut self, suns: WantedLayers) {
        self.wanted.suns = suns;
        self.plan = plan_memory(&self.wanted, &self.device);
        let is_hard = self.wanted.has_soft_lamp && !self.plan.has_pyramid;
        if self.plan.is_too_large && !std::mem::replace(&mut self.has_warned[0], true) {
            let (wanted, size) = (suns.size, self.plan.sun_size);
            warn!(
                "shadow maps of {wanted} texels do not fit in one texture beside Bevy's maps; using {size}"
            );
        }
        if is_hard && !std::mem::replace(&mut self.has_warned[1], true) {
            warn!("the LampBudget is too small for soft shadows; using hard ones");
        }
    }

    /// The size for a texture that has one, and needs another.
    pub fn keep(&self, held: u32, needed: u32) -> u32 {
        if self.trims { needed } else { held.max(needed) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_need_that_keeps_returning_causes_no_trim_and_its_end_causes_one() {
        let (mut memory, mut trims) = (Memory::default(), Vec::new());
        for frame in 0..1000 {
            let has_flash = frame < 500 && frame % 50 == 0;
            let wanted = Wanted { lamp_budget: u64::from(has_flash), stock_layers: frame % 3, ..default() };
            memory.begin_frame(Level { wanted, ..default() }, 100 + frame as usize % 50, default());
            trims.extend(memory.trims.then_some(frame));
            assert_eq!(memory.wanted.lamp_budget, u64::from(trims.is_empty()));
        }
        assert_eq!(trims, [451 + FRAMES_TO_SETTLE]);
    }
}
