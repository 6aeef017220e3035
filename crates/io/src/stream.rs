//! A device with filters and a read buffer. Writes are not buffered.
//!
//! `position` is the reader's: the device is ahead of it by what the buffer still holds.

use crate::Device;
use std::any::Any;
use std::io::{ErrorKind, Result, SeekFrom};

pub trait Filter<C> {
    /// Changes a piece, and may hold some back until `is_last`.
    fn pass(&mut self, context: &mut C, piece: Vec<u8>, is_last: bool) -> Result<Vec<u8>>;

    fn close(&mut self, _: &mut C) -> Result<()> {
        Ok(())
    }
}

/// Each with a number that names it, in the order that bytes pass through them.
pub type Filters<C> = Vec<(u64, Box<dyn Filter<C>>)>;

fn pass<C>(
    context: &mut C,
    filters: &mut [(u64, Box<dyn Filter<C>>)],
    piece: Vec<u8>,
    is_last: bool,
) -> Result<Vec<u8>> {
    filters.iter_mut().try_fold(piece, |piece, (_, filter)| {
        if piece.is_empty() && !is_last { Ok(piece) } else { filter.pass(context, piece, is_last) }
    })
}

pub struct Stream<C> {
    pub device: Box<dyn Device<C>>,
    pub read_filters: Filters<C>,
    pub write_filters: Filters<C>,
    pub chunk_size: usize,
    pub position: u64,
    buffer: Vec<u8>,
    consumed: usize,
    has_ended: bool,
    is_dirty: bool,
}

impl<C: 'static> Stream<C> {
    pub fn new(device: impl Device<C>) -> Self {
        Self {
            device: Box::new(device),
            read_filters: Vec::new(),
            write_filters: Vec::new(),
            chunk_size: 8192,
            position: 0,
            buffer: Vec::new(),
            consumed: 0,
            has_ended: false,
            is_dirty: false,
        }
    }

    pub fn device_as<D: Device<C>>(&mut self) -> Option<&mut D> {
        (&mut *self.device as &mut dyn Any).downcast_mut()
    }

    pub fn unread(&self) -> &[u8] {
        &self.buffer[self.consumed..]
    }

    /// Whether a read has met the end, and nothing is left.
    pub fn is_at_end(&self) -> bool {
        self.has_ended && self.unread().is_empty()
    }

    /// Asks the device for so many more bytes, and says whether any came.
    pub fn fill(&mut self, context: &mut C, size: usize) -> Result<bool> {
        self.buffer.drain(..std::mem::take(&mut self.consumed));
        let before = self.buffer.len();
        if self.read_filters.is_empty() {
            self.has_ended = self.device.read(context, &mut self.buffer, size)?;
        }
        while !self.read_filters.is_empty() && !self.has_ended && self.buffer.len() == before {
            let mut piece = Vec::new();
            self.has_ended = self.device.read(context, &mut piece, self.chunk_size)?;
            if piece.is_empty() && !self.has_ended {
                break;
            }
            self.buffer.extend(pass(context, &mut self.read_filters, piece, self.has_ended)?);
        }
        Ok(self.buffer.len() > before)
    }

    /// Notes that no read will succeed.
    pub fn end(&mut self) {
        self.has_ended = true;
    }

    pub fn take(&mut self, most: usize) -> &[u8] {
        let (start, count) = (self.consumed, most.min(self.unread().len()));
        (self.consumed, self.position) = (start + count, self.position + count as u64);
        &self.buffer[start..start + count]
    }

    /// At most so many bytes. Waits for the device once, and only if nothing is buffered.
    pub fn read(&mut self, context: &mut C, most: usize) -> Result<&[u8]> {
        if self.device.is_at_hand() {
            // Doubling keeps a large read quick without trusting its size.
            while self.unread().len() < most && self.fill(context, self.chunk_size.max(self.unread().len()))? {}
        } else if self.unread().len() < most && (self.unread().is_empty() || self.device.file().is_none()) {
            self.fill(context, self.chunk_size)?;
        }
        Ok(self.take(most))
    }

    /// Up to and with the next `ending`, or else at most so many bytes. Says whether the ending is there.
    pub fn read_until(&mut self, context: &mut C, ending: &[u8], most: usize) -> Result<(&[u8], bool)> {
        let length = self.look_for(context, ending, most)?;
        Ok((self.take(length.unwrap_or(most)), length.is_some()))
    }

    /// Whether fewer bytes are buffered than are wanted, although the end has not been reached.
    pub fn is_starved(&self, wanted: usize) -> bool {
        self.unread().len() < wanted && !self.has_ended
    }

    /// Fills the buffer until it has an ending within so many bytes, and gives the length up to and with that.
    pub fn look_for(&mut self, context: &mut C, ending: &[u8], most: usize) -> Result<Option<usize>> {
        let mut searched = 0;
        loop {
            let window = &self.unread()[..self.unread().len().min(most)];
            let found = match *ending {
                [] => None,
                [byte] => memchr::memchr(byte, &window[searched..]),
                _ => memchr::memmem::find(&window[searched..], ending),
            };
            if let Some(at) = found {
                return Ok(Some(searched + at + ending.len()));
            }
            searched = window.len().saturating_sub(ending.len());
            if window.len() == most || self.has_ended || !self.fill(context, self.chunk_size)? {
                return Ok(None);
            }
        }
    }

    fn write_to_device(&mut self, context: &mut C, bytes: &[u8]) -> Result<usize> {
        if !self.unread().is_empty() && self.device.seek(context, SeekFrom::Start(self.position)).is_ok() {
            self.consumed = self.buffer.len();
        }
        // A device that is neither a file nor memory gets a chunk at a time.
        let most = if self.device.file().is_some() || self.device.is_at_hand() { bytes.len() } else { self.chunk_size };
        let mut written = 0;
        while written < bytes.len() {
            match self.device.write(context, &bytes[written..bytes.len().min(written + most)]) {
                Err(error) if written == 0 || error.get_ref().is_some() => return Err(error),
                Ok(0) | Err(_) => break,
                Ok(count) => written += count,
            }
        }
        (self.position, self.is_dirty) = (self.position + written as u64, self.is_dirty || written > 0);
        Ok(written)
    }

    pub fn write(&mut self, context: &mut C, bytes: &[u8]) -> Result<usize> {
        if self.write_filters.is_empty() {
            return self.write_to_device(context, bytes);
        }
        let filtered = pass(context, &mut self.write_filters, bytes.to_vec(), false)?;
        self.write_to_device(context, &filtered).map(|_| bytes.len())
    }

    pub fn seek(&mut self, context: &mut C, to: SeekFrom) -> Result<()> {
        let to = match to {
            SeekFrom::Current(offset) => {
                SeekFrom::Start(self.position.checked_add_signed(offset).ok_or(ErrorKind::InvalidInput)?)
            }
            absolute => absolute,
        };
        match to {
            SeekFrom::Start(target)
                if (1..=self.unread().len() as u64).contains(&target.wrapping_sub(self.position)) =>
            {
                _ = self.take((target - self.position) as usize)
            }
            _ => (self.position, self.consumed) = (self.device.seek(context, to)?, self.buffer.len()),
        }
        self.has_ended = false;
        Ok(())
    }

    pub fn flush(&mut self, context: &mut C) -> Result<()> {
        self.is_dirty = false;
        self.device.flush(context)
    }

    /// Adds a filter for reading, after the others. What is buffered goes through it.
    pub fn append_read_filter(&mut self, context: &mut C, number: u64, filter: Box<dyn Filter<C>>) -> Result<()> {
        let mut added = [(number, filter)];
        (self.buffer, self.consumed) = (pass(context, &mut added, self.unread().to_vec(), false)?, 0);
        self.read_filters.extend(added);
        Ok(())
    }

    /// Removes a filter after passing on what it holds back.
    pub fn remove_filter(&mut self, context: &mut C, number: u64) -> Result<()> {
        for is_reading in [true, false] {
            let filters = if is_reading { &mut self.read_filters } else { &mut self.write_filters };
            let Some(at) = filters.iter().position(|(own, _)| *own == number) else { continue };
            let (_, mut filter) = filters.remove(at);
            let held = filter
                .pass(context, Vec::new(), true)
                .and_then(|held| pass(context, &mut filters[at..], held, false))?;
            if is_reading {
                self.buffer.extend(held)
            } else {
                _ = self.write_to_device(context, &held)?
            }
            filter.close(context)?;
        }
        Ok(())
    }

    pub fn close(&mut self, context: &mut C) -> Result<()> {
        let held = pass(context, &mut self.write_filters, Vec::new(), true);
        let written = held.and_then(|held| if held.is_empty() { Ok(0) } else { self.write_to_device(context, &held) });
        written
            .and_then(|_| if self.is_dirty { self.flush(context) } else { Ok(()) })
            .or_else(|error| if error.get_ref().is_some() { Err(error) } else { Ok(()) })?;
        self.device.close(context)?;
        self.read_filters
            .drain(..)
            .chain(self.write_filters.drain(..))
            .try_for_each(|(_, mut filter)| filter.close(context))
    }
}
