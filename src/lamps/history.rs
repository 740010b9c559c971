//! What a lamp has been doing of late, so that one which flashes or flickers disturbs no other.

/// A lamp that has been on, or off, for this many frames is taken to stay so.
pub(super) const SETTLING_FRAMES: u32 = 60;
/// Brightness may stray by this factor before the lamp's importance follows it.
const FLICKER: f32 = 4.0;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct History {
    /// Frames since it came on. It stops counting once the lamp has settled.
    frames_on: u32,
    /// In lumens.
    steady_brightness: f32,
    frames_dimmer: u32,
}

impl History {
    pub fn update(&mut self, brightness: f32) {
        self.frames_on = if brightness > 0.0 { (self.frames_on + 1).min(SETTLING_FRAMES) } else { 0 };
        let is_dimmer = brightness * FLICKER < self.steady_brightness;
        self.frames_dimmer = if is_dimmer { self.frames_dimmer + 1 } else { 0 };
        if brightness > self.steady_brightness * FLICKER || self.frames_dimmer >= SETTLING_FRAMES {
            self.steady_brightness = brightness;
        }
    }

    pub fn steady_brightness(&self) -> f32 {
        self.steady_brightness
    }

    pub fn is_on(&self) -> bool {
        self.frames_on > 0
    }

    /// Whether it may turn out to be a flash.
    pub fn is_newcomer(&self) -> bool {
        self.frames_on < SETTLING_FRAMES
    }

    pub fn settle(&mut self) {
        self.frames_on = SETTLING_FRAMES;
    }
}
