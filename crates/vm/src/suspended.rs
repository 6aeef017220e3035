//! Looking into a generator that is not running.

use crate::{FrameRef, Generator, GeneratorState};

impl Generator {
    /// Its frame, to be used before it is resumed or dropped.
    pub fn resting_frame(&self) -> Option<FrameRef> {
        matches!(self.state(), GeneratorState::Fresh | GeneratorState::Suspended).then_some(self.frame)
    }
}
