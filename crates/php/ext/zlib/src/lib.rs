//! PHP's `zlib` extension.

pub mod coder;
mod contexts;
mod responses;
mod streams;

use coder::{Deflater, Framing, Inflater, Progress};
use creole_heap::{Str, Value};
use creole_php_runtime::Library;
use creole_php_support::{fail, size, value_error};
use creole_vm::{Cx, FromArg, Result, builtins};
use flate2::FlushCompress;

pub use streams::LAYERS;

pub static LIBRARY: Library = Library {
    name: "zlib",
    functions: &[
        Functions::BUILTINS,
        contexts::Functions::BUILTINS,
        responses::Functions::BUILTINS,
        streams::Functions::BUILTINS,
    ],
    constant,
    classes: &[include_str!("classes.php")],
    ..Library::EMPTY
};

creole_php_support::constants! {
    ZLIB_VERSION = "1.3.1", ZLIB_VERNUM = 0x1310, FORCE_GZIP = 31, FORCE_DEFLATE = 15, ZLIB_ENCODING_RAW = -15, ZLIB_ENCODING_GZIP = 31, ZLIB_ENCODING_DEFLATE = 15,
    ZLIB_NO_FLUSH = 0, ZLIB_PARTIAL_FLUSH = 1, ZLIB_SYNC_FLUSH = 2, ZLIB_FULL_FLUSH = 3, ZLIB_FINISH = 4, ZLIB_BLOCK = 5,
    ZLIB_DEFAULT_STRATEGY = 0, ZLIB_FILTERED = 1, ZLIB_HUFFMAN_ONLY = 2, ZLIB_RLE = 3, ZLIB_FIXED = 4, ZLIB_OK = 0,
    ZLIB_STREAM_END = 1, ZLIB_NEED_DICT = 2, ZLIB_ERRNO = -1, ZLIB_STREAM_ERROR = -2, ZLIB_DATA_ERROR = -3,
    ZLIB_MEM_ERROR = -4, ZLIB_BUF_ERROR = -5, ZLIB_VERSION_ERROR = -6,
}

impl FromArg<'_> for Framing {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        let number = i64::from_arg(cx, value, index)?;
        let found = [Self::Raw, Self::Zlib, Self::Gzip].into_iter().find(|&it| it as i64 == number);
        found.ok_or_else(|| {
            value_error(cx, index, "must be one of ZLIB_ENCODING_RAW, ZLIB_ENCODING_GZIP, or ZLIB_ENCODING_DEFLATE")
        })
    }
}

struct Level(i64);

impl FromArg<'_> for Level {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        Some(i64::from_arg(cx, value, index)?)
            .filter(|level| (-1..=9).contains(level))
            .map(Self)
            .ok_or_else(|| value_error(cx, index, "must be between -1 and 9"))
    }
}

fn expand(cx: &mut Cx, data: &[u8], framing: Framing, most: i64) -> Result<Value> {
    let (most, mut output) = (Some(size(cx, 1, most)?).filter(|&most| most > 0).unwrap_or(usize::MAX), Vec::new());
    match Inflater::new(framing).add(cx, &mut &*data, &mut output, most)? {
        _ if output.len() > most => fail(cx, "insufficient memory"),
        Progress::Ended => Ok(Str::from(output).into()),
        Progress::NeedsDictionary => fail(cx, "need dictionary"),
        _ => fail(cx, "data error"),
    }
}

#[builtins]
impl Functions {
    fn zlib_encode(data: Str, encoding: Framing, #[default(Level(-1))] level: Level) -> Str {
        Deflater::new(encoding, level.0, 15).add(&data, FlushCompress::Finish).into()
    }

    fn gzdeflate(data: Str, #[default(Level(-1))] level: Level, #[default(Framing::Raw)] encoding: Framing) -> Str {
        Self::zlib_encode(data, encoding, level)
    }

    fn gzcompress(data: Str, #[default(Level(-1))] level: Level, #[default(Framing::Zlib)] encoding: Framing) -> Str {
        Self::zlib_encode(data, encoding, level)
    }

    fn gzencode(data: Str, #[default(Level(-1))] level: Level, #[default(Framing::Gzip)] encoding: Framing) -> Str {
        Self::zlib_encode(data, encoding, level)
    }

    fn zlib_decode(cx: &mut Cx, data: Str, #[default(0)] max_length: i64) -> Result<Value> {
        expand(cx, &data, Framing::of_data(&data), max_length)
    }

    fn gzinflate(cx: &mut Cx, data: Str, #[default(0)] max_length: i64) -> Result<Value> {
        expand(cx, &data, Framing::Raw, max_length)
    }

    fn gzuncompress(cx: &mut Cx, data: Str, #[default(0)] max_length: i64) -> Result<Value> {
        expand(cx, &data, Framing::Zlib, max_length)
    }

    fn gzdecode(cx: &mut Cx, data: Str, #[default(0)] max_length: i64) -> Result<Value> {
        expand(cx, &data, Framing::Gzip, max_length)
    }
}
