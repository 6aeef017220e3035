//! Arithmetic, padding and encodings whose time does not depend on the bytes.

use crate::{failure, positive, referenced, refuse};
use base64ct::{Base64, Base64Unpadded, Base64Url, Base64UrlUnpadded, Encoding};
use creole_heap::Str;
use creole_php_support::assign;
use creole_vm::{Cx, Reference, Result, builtins};
use subtle::{ConditionallySelectable, ConstantTimeEq};

type Codec = (fn(&[u8]) -> String, fn(&str) -> std::result::Result<Vec<u8>, base64ct::Error>);

fn codec(cx: &mut Cx, variant: i64) -> Result<Codec> {
    Ok(match variant {
        1 => (Base64::encode_string, Base64::decode_vec),
        3 => (Base64Unpadded::encode_string, Base64Unpadded::decode_vec),
        5 => (Base64Url::encode_string, Base64Url::decode_vec),
        7 => (Base64UrlUnpadded::encode_string, Base64UrlUnpadded::decode_vec),
        _ => return Err(refuse(cx, 1, "must be a valid base64 variant identifier")),
    })
}

fn without(text: &[u8], ignored: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|byte| !ignored.contains(byte)).collect()
}

fn require_same_length(cx: &mut Cx, first: &[u8], second: &[u8], other: &str) -> Result<()> {
    if first.len() == second.len() {
        Ok(())
    } else {
        Err(refuse(cx, 0, &format!("and argument #2 (${other}) must have the same length")))
    }
}

/// Of little-endian numbers.
fn sum(first: &[u8], second: impl Iterator<Item = u8>) -> Str {
    let digits = first.iter().zip(second).scan(0, |carry, (&a, b)| {
        *carry = (*carry >> 8) + u16::from(a) + u16::from(b);
        Some(*carry as u8)
    });
    Vec::from_iter(digits).into()
}

#[builtins]
impl Functions {
    fn sodium_add(cx: &mut Cx, string1: Reference, string2: Str) -> Result<()> {
        let first = string1.0.get(cx).as_str().cloned().ok_or_else(|| failure(cx, "PHP strings are required"))?;
        require_same_length(cx, &first, &string2, "string_2")?;
        assign(cx, Some(&string1), sum(&first, string2.iter().copied()));
        Ok(())
    }

    fn sodium_increment(cx: &mut Cx, string: Reference) -> Result<()> {
        let number = referenced(cx, &string)?;
        assign(cx, Some(&string), sum(&number, [1].into_iter().chain(std::iter::repeat(0))));
        Ok(())
    }

    fn sodium_compare(cx: &mut Cx, string1: Str, string2: Str) -> Result<i64> {
        require_same_length(cx, &string1, &string2, "string_2")?;
        let later = |order: i64, (a, b): (&u8, &u8)| {
            i64::conditional_select(&(i64::from(*a) - i64::from(*b)), &order, a.ct_eq(b))
        };
        Ok(string1.iter().zip(string2.iter()).fold(0, later).signum())
    }

    fn sodium_memcmp(cx: &mut Cx, string1: Str, string2: Str) -> Result<i64> {
        require_same_length(cx, &string1, &string2, "string_2")?;
        Ok(i64::from(string1.ct_eq(&string2).unwrap_u8()) - 1)
    }

    /// A string that something else shares keeps its bytes.
    fn sodium_memzero(cx: &mut Cx, string: Reference) -> Result<()> {
        let mut text = referenced(cx, &string)?;
        assign(cx, Some(&string), ());
        text.make_mut().fill(0);
        std::hint::black_box(&text);
        Ok(())
    }

    fn sodium_pad(cx: &mut Cx, string: Str, block_size: i64) -> Result<Str> {
        let block = positive(cx, block_size, 1)?;
        let (length, mut padded) = (string.len() + block - string.len() % block, [&string[..], &[0x80]].concat());
        cx.reserve(length, 1)?;
        padded.resize(length, 0);
        Ok(padded.into())
    }

    fn sodium_unpad(cx: &mut Cx, string: Str, block_size: i64) -> Result<Str> {
        let Some(start) = string.len().checked_sub(positive(cx, block_size, 1)?) else {
            return Err(refuse(cx, 0, "must be at least as long as the block size"));
        };
        let later = |last: u64, at: usize| u64::conditional_select(&(at as u64), &last, string[at].ct_eq(&0));
        let mark = (start..string.len()).fold(start as u64, later) as usize;
        if string[mark] == 0x80 { Ok(string.slice(0..mark)) } else { Err(failure(cx, "invalid padding")) }
    }

    fn sodium_bin2hex(cx: &mut Cx, string: Str) -> Result<String> {
        cx.reserve(string.len(), 2).map(|()| base16ct::lower::encode_string(&string))
    }

    fn sodium_hex2bin(cx: &mut Cx, string: Str, #[default(Str::empty())] ignore: Str) -> Result<Str> {
        let bytes = base16ct::mixed::decode_vec(without(&string, &ignore));
        bytes.map(Str::from).map_err(|_| refuse(cx, 0, "must be a valid hexadecimal string"))
    }

    fn sodium_bin2base64(cx: &mut Cx, string: Str, id: i64) -> Result<String> {
        cx.reserve(string.len() / 3, 4)?;
        Ok(codec(cx, id)?.0(&string))
    }

    fn sodium_base642bin(cx: &mut Cx, string: Str, id: i64, #[default(Str::empty())] ignore: Str) -> Result<Str> {
        let bytes = codec(cx, id)?.1(&String::from_utf8_lossy(&without(&string, &ignore)));
        bytes.map(Str::from).map_err(|_| refuse(cx, 0, "must be a valid base64 string"))
    }
}
