//! Compressing and expanding a piece at a time.

use creole_vm::{Cx, Result};
use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};

const STEP: usize = 32 << 10;

/// In PHP's numbers, which are zlib's for the largest window.
#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    Raw = -15,
    Zlib = 15,
    Gzip = 31,
}

impl Framing {
    pub fn of_data(data: &[u8]) -> Self {
        match *data {
            [0x1F, 0x8B, ..] => Self::Gzip,
            [method, flags, ..] if method & 0x8F == 8 && u16::from_be_bytes([method, flags]).is_multiple_of(31) => {
                Self::Zlib
            }
            _ => Self::Raw,
        }
    }
}

pub struct Deflater(pub Compress);

impl Deflater {
    /// The level is from -1 to 9, and the window from 8 to 15.
    pub fn new(framing: Framing, level: i64, window: u8) -> Self {
        let level = u32::try_from(level).map_or_else(|_| Compression::default(), Compression::new);
        Self(match framing {
            Framing::Gzip => Compress::new_gzip(level, window.max(9)),
            _ => Compress::new_with_window_bits(level, framing == Framing::Zlib, window.max(9)),
        })
    }

    pub fn add(&mut self, mut input: &[u8], flush: FlushCompress) -> Vec<u8> {
        let mut output = Vec::new();
        loop {
            output.reserve(STEP);
            let before = self.0.total_in();
            let status = self.0.compress_vec(input, &mut output, flush);
            input = &input[(self.0.total_in() - before) as usize..];
            if !matches!(status, Ok(Status::Ok)) || (input.is_empty() && output.len() < output.capacity()) {
                return output;
            }
        }
    }
}

/// In zlib's numbers.
#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    Going = 0,
    Ended = 1,
    NeedsDictionary = 2,
    Damaged = -3,
    TooLong = -4,
}

pub struct Inflater {
    pub raw: Decompress,
    pub dictionary: Vec<u8>,
}

impl Inflater {
    pub fn new(framing: Framing) -> Self {
        let raw =
            if framing == Framing::Gzip { Decompress::new_gzip(15) } else { Decompress::new(framing == Framing::Zlib) };
        Self { raw, dictionary: Vec::new() }
    }

    /// Takes from the input until it is empty, the data ends, or the output is longer than `most`.
    pub fn add(&mut self, cx: &mut Cx, input: &mut &[u8], output: &mut Vec<u8>, most: usize) -> Result<Progress> {
        loop {
            cx.reserve(output.len(), 1)?;
            output.reserve(STEP);
            let before = self.raw.total_in();
            let status = self.raw.decompress_vec(input, output, FlushDecompress::None);
            *input = &input[(self.raw.total_in() - before) as usize..];
            return Ok(match status {
                Err(error) if error.needs_dictionary().is_none() => Progress::Damaged,
                Err(_) if !self.dictionary.is_empty() && self.raw.set_dictionary(&self.dictionary).is_ok() => continue,
                Err(_) => Progress::NeedsDictionary,
                Ok(Status::StreamEnd) => Progress::Ended,
                Ok(_) if output.len() > most => Progress::TooLong,
                Ok(_) if input.is_empty() && output.len() < output.capacity() => Progress::Going,
                Ok(_) => continue,
            });
        }
    }
}
