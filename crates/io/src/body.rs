//! The body of a request, which any number of readers may each go through from its start.

use crate::Device;
use std::fs::File;
use std::io::{self, ErrorKind, Read, SeekFrom};
use std::os::unix::fs::FileExt;
use std::rc::Rc;

#[derive(Clone, Default)]
pub enum Body {
    #[default]
    Empty,
    Bytes(Rc<Vec<u8>>),
    /// With its length.
    File(Rc<File>, u64),
}

impl Body {
    pub fn length(&self) -> u64 {
        match self {
            Self::Empty => 0,
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::File(_, length) => *length,
        }
    }

    pub fn reader(&self) -> BodyReader {
        BodyReader { body: self.clone(), position: 0 }
    }
}

pub struct BodyReader {
    body: Body,
    position: u64,
}

impl Read for BodyReader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = match &self.body {
            Body::Empty => 0,
            Body::Bytes(bytes) => Read::read(&mut &bytes[self.position as usize..], into)?,
            Body::File(file, _) => file.read_at(into, self.position)?,
        };
        self.position += count as u64;
        Ok(count)
    }
}

impl<C> Device<C> for BodyReader {
    fn read(&mut self, _: &mut C, into: &mut Vec<u8>, most: usize) -> io::Result<bool> {
        self.take(most as u64).read_to_end(into).map(|count| count == 0)
    }

    fn seek(&mut self, _: &mut C, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.body.length().checked_add_signed(offset),
        };
        self.position = position.filter(|&it| it <= self.body.length()).ok_or(ErrorKind::InvalidInput)?;
        Ok(self.position)
    }

    fn is_at_hand(&self) -> bool {
        true
    }
}
