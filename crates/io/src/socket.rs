//! A socket, whose reads give up after a while.

use crate::{Descriptor, Device};
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::OFlags;
use std::fs::File;
use std::io::Result;
use std::time::Duration;

pub struct Socket {
    descriptor: Descriptor,
    /// How long a blocking read waits, unless for ever.
    pub patience: Option<Duration>,
    /// Whether the last read gave up.
    pub has_timed_out: bool,
}

impl Socket {
    pub fn new(socket: impl Into<std::os::fd::OwnedFd>, patience: Option<Duration>) -> Self {
        Self { descriptor: Descriptor::new(socket), patience, has_timed_out: false }
    }

    fn is_readable(&self, wait: Option<Duration>) -> bool {
        let wait = wait.and_then(|duration| Timespec::try_from(duration).ok());
        rustix::event::poll(&mut [PollFd::new(&self.descriptor.file, PollFlags::IN)], wait.as_ref()) != Ok(0)
    }

    /// Whether the other side has closed, and nothing is left to read.
    pub fn is_closed(&self) -> bool {
        self.is_readable(Some(Duration::ZERO)) && rustix::io::ioctl_fionread(&self.descriptor.file) == Ok(0)
    }
}

impl<C> Device<C> for Socket {
    fn read(&mut self, context: &mut C, into: &mut Vec<u8>, most: usize) -> Result<bool> {
        let blocks = !rustix::fs::fcntl_getfl(&self.descriptor.file)?.contains(OFlags::NONBLOCK);
        self.has_timed_out = blocks && !self.is_readable(self.patience);
        if self.has_timed_out { Ok(false) } else { self.descriptor.read(context, into, most) }
    }

    fn write(&mut self, context: &mut C, bytes: &[u8]) -> Result<usize> {
        self.descriptor.write(context, bytes)
    }

    fn file(&self) -> Option<&File> {
        Some(&self.descriptor.file)
    }
}
