//! How long the atlas keeps the layers that it has stopped using. To take a layer or give one back, the whole atlas
//! is made again, so a need that keeps returning must not do that each time.

const SHORTEST_FRAMES: u32 = 60;
const MOST_DOUBLINGS: u32 = 5;
const LONGEST_FRAMES: u32 = SHORTEST_FRAMES << MOST_DOUBLINGS;

#[derive(Clone, Copy, Default)]
pub(super) struct Linger {
    in_use: usize,
    has_fallen: bool,
    frames_steady: u32,
    doublings: u32,
}

impl Linger {
    /// Once in each frame. The wait doubles each time that the layers in use rise again after a fall, and
    /// starts again when they have held steady for the longest wait.
    pub fn update(&mut self, in_use: usize) {
        if in_use > self.in_use && std::mem::take(&mut self.has_fallen) {
            self.doublings = (self.doublings + 1).min(MOST_DOUBLINGS);
        }
        self.has_fallen |= in_use < self.in_use;
        self.frames_steady = if in_use == self.in_use { self.frames_steady + 1 } else { 0 };
        if self.frames_steady > LONGEST_FRAMES {
            *self = Self::default();
        }
        self.in_use = in_use;
    }

    pub fn frames(self) -> u32 {
        SHORTEST_FRAMES << self.doublings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_need_that_returns_soon_lengthens_the_wait() {
        let wait_after_visits = |gap: u32| {
            let mut linger = Linger::default();
            (0..gap * 8).for_each(|frame| linger.update(4 + usize::from(frame % gap == gap / 2)));
            linger.frames()
        };
        assert_eq!([100, 2 * LONGEST_FRAMES].map(wait_after_visits), [LONGEST_FRAMES, SHORTEST_FRAMES]);
    }
}
