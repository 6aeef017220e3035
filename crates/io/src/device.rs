//! Where the bytes of a stream come from and go to.

use std::any::Any;
use std::fs::File;
use std::io::{ErrorKind, Read, Result, Seek, SeekFrom, Write};

pub trait Device<C>: Any {
    /// Appends at most so many bytes, and says whether the end has been reached.
    fn read(&mut self, _: &mut C, _into: &mut Vec<u8>, _most: usize) -> Result<bool> {
        Err(ErrorKind::Unsupported.into())
    }

    fn write(&mut self, _: &mut C, _: &[u8]) -> Result<usize> {
        Err(ErrorKind::Unsupported.into())
    }

    fn seek(&mut self, _: &mut C, _: SeekFrom) -> Result<u64> {
        Err(ErrorKind::NotSeekable.into())
    }

    fn truncate(&mut self, _: &mut C, _length: u64) -> Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    fn flush(&mut self, _: &mut C) -> Result<()> {
        Ok(())
    }

    fn close(&mut self, _: &mut C) -> Result<()> {
        Ok(())
    }

    /// Whether a read never has to wait, so that a short one may be followed by another.
    fn is_at_hand(&self) -> bool {
        false
    }

    fn file(&self) -> Option<&File> {
        None
    }
}

/// A file, a pipe or a terminal.
pub struct Descriptor {
    pub(crate) file: File,
    is_regular: bool,
}

impl Descriptor {
    pub fn new(file: impl Into<std::os::fd::OwnedFd>) -> Self {
        let file = File::from(file.into());
        Self { is_regular: file.metadata().is_ok_and(|it| it.is_file()), file }
    }
}

impl<C> Device<C> for Descriptor {
    fn read(&mut self, _: &mut C, into: &mut Vec<u8>, most: usize) -> Result<bool> {
        let start = into.len();
        into.resize(start + most, 0);
        let count = self.file.read(&mut into[start..]);
        into.truncate(start + count.as_ref().unwrap_or(&0));
        match count {
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Ok(false),
            count => Ok(count? == 0),
        }
    }

    fn write(&mut self, _: &mut C, bytes: &[u8]) -> Result<usize> {
        self.file.write(bytes).or_else(|error| if error.kind() == ErrorKind::WouldBlock { Ok(0) } else { Err(error) })
    }

    fn seek(&mut self, _: &mut C, to: SeekFrom) -> Result<u64> {
        self.file.seek(to)
    }

    fn truncate(&mut self, _: &mut C, length: u64) -> Result<()> {
        self.file.set_len(length)
    }

    fn is_at_hand(&self) -> bool {
        self.is_regular
    }

    fn file(&self) -> Option<&File> {
        Some(&self.file)
    }
}

#[derive(Default)]
pub struct Memory {
    pub bytes: Vec<u8>,
    position: usize,
    pub is_read_only: bool,
    pub appends: bool,
}

impl Memory {
    pub fn new(bytes: Vec<u8>, is_read_only: bool, appends: bool) -> Self {
        Self { bytes, position: 0, is_read_only, appends }
    }

    pub fn is_at_end(&self) -> bool {
        self.position >= self.bytes.len()
    }

    fn resize(&mut self, length: usize) -> Result<()> {
        if self.is_read_only {
            return Err(ErrorKind::ReadOnlyFilesystem.into());
        }
        self.bytes.try_reserve(length.saturating_sub(self.bytes.len()))?;
        self.bytes.resize(length, 0);
        Ok(())
    }
}

impl<C> Device<C> for Memory {
    fn read(&mut self, _: &mut C, into: &mut Vec<u8>, most: usize) -> Result<bool> {
        let rest = self.bytes.get(self.position..).unwrap_or_default();
        into.extend(&rest[..most.min(rest.len())]);
        self.position += most.min(rest.len());
        Ok(rest.is_empty())
    }

    fn write(&mut self, _: &mut C, bytes: &[u8]) -> Result<usize> {
        let start = if self.appends { self.bytes.len() } else { self.position };
        self.resize(self.bytes.len().max(start + bytes.len()))?;
        self.position = start + bytes.len();
        self.bytes[start..self.position].copy_from_slice(bytes);
        Ok(bytes.len())
    }

    fn seek(&mut self, _: &mut C, to: SeekFrom) -> Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => i64::try_from(offset).ok(),
            SeekFrom::Current(offset) => offset.checked_add(self.position as i64),
            SeekFrom::End(offset) => offset.checked_add(self.bytes.len() as i64),
        };
        self.position = position.and_then(|it| it.try_into().ok()).ok_or(ErrorKind::InvalidInput)?;
        Ok(self.position as u64)
    }

    fn truncate(&mut self, _: &mut C, length: u64) -> Result<()> {
        self.resize(length as usize).map(|()| self.position = self.position.min(length as usize))
    }

    fn is_at_hand(&self) -> bool {
        true
    }
}
