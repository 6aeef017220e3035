//! What the front and a worker say to each other. A frame is two lengths, a message, and raw bytes.
//!
//! The front sends a [`Greeting`], and then one [`Job`] at a time. An empty frame says that the client has left.

use crate::Config;
use serde::{Deserialize, Serialize};
use std::io;
use std::path::PathBuf;

pub const LENGTHS: usize = 8;
pub const CLIENT_HAS_LEFT: [u8; LENGTHS] = [0; LENGTHS];

#[derive(Deserialize, Serialize)]
pub struct Greeting {
    pub config: Config,
    pub store: PathBuf,
}

#[derive(Deserialize, Serialize)]
pub enum Handler {
    Script(Option<String>),
    Application(String),
}

/// Its raw bytes are the body, unless that is in a file.
#[derive(Deserialize, Serialize)]
pub struct Job<'a> {
    pub handler: Handler,
    /// See [`Variables`].
    pub variables: &'a [u8],
    pub settings: Vec<(String, String)>,
    pub body_file: Option<(PathBuf, u64)>,
}

/// A status, its words, and the lines.
pub type Head = (u16, Vec<u8>, Vec<Vec<u8>>);

/// Its raw bytes are a piece of the body.
#[derive(Deserialize, Serialize)]
pub enum Report {
    Piece(Option<Head>),
    /// With `goes_on`, [`Report::Free`] follows when the worker can take another job.
    Last {
        head: Option<Head>,
        goes_on: bool,
    },
    Free,
    Declined,
    Broken,
}

pub fn frame(message: &impl Serialize, raw: &[u8]) -> Vec<u8> {
    let mut start = Vec::with_capacity(1024 + raw.len());
    start.extend(CLIENT_HAS_LEFT);
    let mut frame = postcard::to_extend(message, start).expect("the messages are plain data");
    let lengths = [frame.len() - LENGTHS, raw.len()].map(|length| (length as u32).to_le_bytes());
    frame[..LENGTHS].copy_from_slice(lengths.as_flattened());
    frame.extend(raw);
    frame
}

/// The lengths of a frame's message and of its raw bytes.
pub fn lengths(start: [u8; LENGTHS]) -> (usize, usize) {
    let both = u64::from_le_bytes(start);
    (both as u32 as usize, (both >> 32) as usize)
}

pub fn message<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> io::Result<T> {
    postcard::from_bytes(bytes).map_err(|_| io::ErrorKind::InvalidData.into())
}

/// CGI's variables, as FastCGI encodes them. A later one replaces an earlier.
#[derive(Default)]
pub struct Variables(pub Vec<u8>);

impl Variables {
    pub fn add(&mut self, name: impl AsRef<[u8]>, value: impl AsRef<[u8]>) {
        let (name, value) = (name.as_ref(), value.as_ref());
        for length in [name.len(), value.len()] {
            match length {
                0..0x80 => self.0.push(length as u8),
                _ => self.0.extend((length as u32 | 1 << 31).to_be_bytes()),
            }
        }
        self.0.extend(name);
        self.0.extend(value);
    }

    /// None if the bytes end within a pair.
    pub fn pairs(mut bytes: &[u8]) -> Option<Vec<(&[u8], &[u8])>> {
        fn length(bytes: &mut &[u8]) -> Option<usize> {
            let digits = bytes.split_off(..if *bytes.first()? < 0x80 { 1 } else { 4 })?;
            Some(digits.iter().fold(0, |total, &digit| total << 8 | usize::from(digit)) & !(1 << 31))
        }
        let mut pairs = Vec::with_capacity(32);
        while !bytes.is_empty() {
            let (name, value) = (length(&mut bytes)?, length(&mut bytes)?);
            pairs.push((bytes.split_off(..name)?, bytes.split_off(..value)?));
        }
        Some(pairs)
    }
}
