//! Padding, of text and of bytes.

use super::Strand;
use crate::bail;
use crate::native::type_name;
use creole_heap::{Str, Value};
use creole_vm::{Cx, Result, builtins};

fn filler(cx: &mut Cx, method: &str, this: &Strand, fill: Option<&Value>) -> Result<Str> {
    let Some(fill) = fill else { return Ok(Str::byte(b' ')) };
    let given = type_name(cx, fill);
    match this.like(cx, fill) {
        Some(fill) if fill.count() == 1 => Ok(fill.to_str()),
        Some(_) if this.is_text() => bail!(cx, TYPE_ERROR, "The fill character must be exactly one character long"),
        _ if this.is_text() => bail!(cx, TYPE_ERROR, "The fill character must be a unicode character, not {given}"),
        _ => bail!(cx, TYPE_ERROR, "{method}() argument 2 must be a byte string of length 1, not {given}"),
    }
}

fn missing(this: &Strand, width: i64) -> usize {
    (width.max(0) as usize).saturating_sub(this.count())
}

/// Puts `before` fills at an offset, and `after` fills at the end.
fn pad(cx: &mut Cx, this: &Strand, fill: &Str, offset: usize, before: usize, after: usize) -> Result<Value> {
    cx.reserve(before + after, fill.len())?;
    let mut padded = Str::with_capacity(this.len() + (before + after) * fill.len());
    for (part, fills) in [(&this[..offset], before), (&this[offset..], after)] {
        padded.push(part);
        (0..fills).for_each(|_| padded.append(fill));
    }
    Ok(this.with(cx, padded))
}

#[builtins]
impl Pad {
    fn ljust(cx: &mut Cx, this: Strand, width: i64, fillchar: Option<&Value>) -> Result<Value> {
        let fill = filler(cx, "ljust", &this, fillchar)?;
        pad(cx, &this, &fill, 0, 0, missing(&this, width))
    }

    fn rjust(cx: &mut Cx, this: Strand, width: i64, fillchar: Option<&Value>) -> Result<Value> {
        let fill = filler(cx, "rjust", &this, fillchar)?;
        pad(cx, &this, &fill, 0, missing(&this, width), 0)
    }

    fn center(cx: &mut Cx, this: Strand, width: i64, fillchar: Option<&Value>) -> Result<Value> {
        let (fill, missing) = (filler(cx, "center", &this, fillchar)?, missing(&this, width));
        // An odd fill goes in front only if the width is odd.
        let before = if width % 2 == 1 { missing.div_ceil(2) } else { missing / 2 };
        pad(cx, &this, &fill, 0, before, missing - before)
    }

    fn zfill(cx: &mut Cx, this: Strand, width: i64) -> Result<Value> {
        let sign_length = usize::from(matches!(*this, [b'+' | b'-', ..]));
        pad(cx, &this, &Str::byte(b'0'), sign_length, missing(&this, width), 0)
    }

    fn expandtabs(cx: &mut Cx, this: Strand, #[default(8)] tabsize: i64) -> Result<Value> {
        let (size, mut column) = (tabsize.max(0) as usize, 0);
        cx.reserve(memchr::memchr_iter(b'\t', &this).count(), size)?;
        let mut expanded = Str::with_capacity(this.len());
        for &byte in this.iter() {
            let (byte, times) = match byte {
                b'\t' => (b' ', usize::checked_rem(column, size).map_or(0, |past_stop| size - past_stop)),
                _ => (byte, 1),
            };
            (0..times).for_each(|_| expanded.push([byte]));
            match byte {
                b'\n' | b'\r' => column = 0,
                _ if this.is_text() && super::strand::is_continuation(byte) => {}
                _ => column += times,
            }
        }
        Ok(this.with(cx, expanded))
    }
}
