//! The string functions.

pub mod changing;
pub mod comparing;
pub mod encoding;
pub mod escaping;
pub mod format;
pub mod html;
pub mod language;
pub mod locale;
pub mod pack;
pub mod paths;
pub mod replacing;
pub mod scan;
pub mod searching;
pub mod sounds;
pub mod splitting;
pub mod tags;
pub mod version;

use creole_php_support::warning;
use creole_vm::{Cx, Result};

/// A set of bytes.
#[derive(Clone, Copy, Default)]
struct Mask([u64; 4]);

impl Mask {
    const fn of(mut bytes: &[u8]) -> Self {
        let mut mask = Self([0; 4]);
        while let [byte, rest @ ..] = bytes {
            mask.add(*byte);
            bytes = rest;
        }
        mask
    }

    const fn add(&mut self, byte: u8) {
        self.0[byte as usize / 64] |= 1 << (byte % 64);
    }

    #[inline]
    fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 == 1
    }

    /// Reads a list in which `a..z` is a range.
    fn with_ranges(cx: &mut Cx, list: &[u8]) -> Result<Self> {
        let (mut mask, mut at) = (Self::default(), 0);
        while at < list.len() {
            match list[at..] {
                [low, b'.', b'.', high, ..] if low <= high => {
                    (low..=high).for_each(|byte| mask.add(byte));
                    at += 3;
                }
                [b'.', b'.', ..] if at == 0 => warning(cx, "Invalid '..'-range, no character to the left of '..'")?,
                [b'.', b'.'] => warning(cx, "Invalid '..'-range, no character to the right of '..'")?,
                [b'.', b'.', high, ..] if list[at - 1] > high => {
                    warning(cx, "Invalid '..'-range, '..'-range needs to be incrementing")?
                }
                [b'.', b'.', ..] => warning(cx, "Invalid '..'-range")?,
                _ => mask.add(list[at]),
            }
            at += 1;
        }
        Ok(mask)
    }
}
