//! The source of a unit. Few programs ever look at it, so it can wait in a smaller form.

use crate::Lines;
use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder};
use std::borrow::Cow;
use std::io::Read;
use std::sync::OnceLock;

/// It dereferences to its bytes.
#[derive(Clone, Debug, Default)]
pub struct SourceText {
    compressed: Box<[u8]>,
    plain: OnceLock<Cow<'static, [u8]>>,
    lines: OnceLock<Lines>,
}

fn read_all(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).map(|_| bytes).unwrap_or_default()
}

impl SourceText {
    pub fn new(text: impl Into<Cow<'static, [u8]>>) -> Self {
        Self { plain: text.into().into(), ..Self::default() }
    }

    /// From what [`SourceText::compress`] gave.
    pub fn from_compressed(compressed: &[u8]) -> Self {
        Self { compressed: compressed.into(), ..Self::default() }
    }

    pub fn compress(&self) -> Vec<u8> {
        read_all(DeflateEncoder::new(&**self, Compression::new(3)))
    }

    pub fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| Lines::new(self))
    }
}

impl std::ops::Deref for SourceText {
    type Target = [u8];
    fn deref(&self) -> &[u8] {
        self.plain.get_or_init(|| read_all(DeflateDecoder::new(&*self.compressed)).into())
    }
}
