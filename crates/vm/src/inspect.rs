//! What a language may ask of frames and generators in order to show them to a program.

use crate::{FrameRef, Generator};

impl FrameRef {
    /// Tells the frame from every other that is live.
    pub fn address(&self) -> usize {
        self.0.as_ptr() as usize
    }
}

impl Generator {
    /// Its frame, which lives as long as it does.
    pub fn frame(&self) -> &FrameRef {
        &self.frame
    }
}
