//! How long a pool keeps the layers that it has stopped using. To take a layer or give one back, the whole atlas
//! is made again, so a need that keeps returning must not do that each time.

const SHORTEST_FRAMES: u32 = 60;
const MOST_DOUBLINGS: u32 = 5;

#[derive(Clone, Copy, Default)]
pub(super) struct Linger {
    in_use: usize,
    has_fallen: bool,
    doublings: u32,
}

impl Linger {
    /// Once in each frame. The wait doubles each time that the layers in use rise again after a fall.
    pub fn update(&mut self, in_use: usize) {
        if in_use > self.in_use && std::mem::take(&mut self.has_fallen) {
            self.doublings = (self.doublings + 1).min(MOST_DOUBLINGS);
        }
        self.has_fallen |= in_use < self.in_use;
        self.in_use = in_use;
    }

    pub fn frames(self) -> u32 {
        SHORTEST_FRAMES << self.doublings
    }
}
