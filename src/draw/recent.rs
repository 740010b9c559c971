//! Keeps memory for a while after it was last needed, in case it is needed again.

const FRAMES_KEPT: u32 = 60;

/// The most of something that was needed of late.
#[derive(Clone, Copy, Default)]
pub(super) struct RecentMost {
    most: u32,
    /// The most since then, which takes its place.
    runner_up: u32,
    age: u32,
}

impl RecentMost {
    /// Once in each frame.
    pub fn update(&mut self, needed: u32) -> u32 {
        (self.runner_up, self.age) = (self.runner_up.max(needed), self.age + 1);
        if needed >= self.most || self.age >= FRAMES_KEPT {
            *self = Self { most: self.runner_up, runner_up: 0, age: 0 };
        }
        self.most
    }

    pub fn get(self) -> u32 {
        self.most
    }
}
