//! `zlib`.

use creole_heap::{Native, Str, Trace, Untraced, Value};
use creole_python_runtime::buffer::Readable;
use creole_python_runtime::types::int::Index;
use creole_python_runtime::{ModuleDef, TypeDef, bail, errors};
use creole_vm::{Bytes, Cx, Raised, Result, builtins};
use std::cell::{Cell, RefCell};
use zlib_rs::{Deflate, DeflateConfig, DeflateFlush, Inflate, InflateError, InflateFlush, Status, Strategy};

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[Functions::BUILTINS],
    types: &[&ERROR, &STREAM_DECOMPRESSOR],
    finish: Some(|cx, names| {
        let flushes = ["NO_FLUSH", "PARTIAL_FLUSH", "SYNC_FLUSH", "FULL_FLUSH", "FINISH", "BLOCK"];
        let strategies = ["DEFAULT_STRATEGY", "FILTERED", "HUFFMAN_ONLY", "RLE", "FIXED"];
        let levels = [(-1, "DEFAULT_COMPRESSION"), (0, "NO_COMPRESSION"), (1, "BEST_SPEED"), (9, "BEST_COMPRESSION")];
        (0..)
            .zip(flushes)
            .chain((0..).zip(strategies))
            .chain(levels)
            .for_each(|(number, name)| names.set(cx, format!("Z_{name}"), number));
        [("MAX_WBITS", 15), ("DEFLATED", 8), ("DEF_MEM_LEVEL", 8), ("DEF_BUF_SIZE", CHUNK)]
            .into_iter()
            .for_each(|(name, number)| names.set(cx, name, number));
        ["ZLIB_VERSION", "ZLIB_RUNTIME_VERSION"].into_iter().for_each(|name| names.set(cx, name, "1.3.0.zlib-rs"));
        names.set(cx, "__version__", "1.0");
        Ok(())
    }),
    ..ModuleDef::new("zlib")
};

const CHUNK: usize = 16 << 10;
const FINISH: i64 = 4;

static ERROR: TypeDef = TypeDef { module: "zlib", bases: &[&errors::EXCEPTION], ..TypeDef::new("error") };

static COMPRESSOR: TypeDef = TypeDef {
    module: "zlib",
    methods: &[Compressing::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Compressor>("Compress")
};

const fn decompressor_type(name: &'static str, methods: &'static [&'static [creole_vm::Builtin]]) -> TypeDef {
    TypeDef {
        module: "zlib",
        methods,
        getters: &[Getters::BUILTINS],
        is_final: true,
        ..TypeDef::with_payload::<Decompressor>(name)
    }
}

static DECOMPRESSOR: TypeDef = decompressor_type("Decompress", &[Decompressing::BUILTINS]);
static STREAM_DECOMPRESSOR: TypeDef = decompressor_type("_ZlibDecompressor", &[Streaming::BUILTINS]);

fn fail<T>(cx: &mut Cx, code: i32, doing: &str, reason: &str) -> Result<T> {
    Err(creole_python_runtime::raise(cx, &ERROR, format!("Error {code} while {doing}: {reason}")))
}

/// Gone once it has finished.
#[derive(Trace)]
struct Compressor(Untraced<Cell<Option<Deflate>>>);

impl Compressor {
    fn stream(level: i64, window: i64, memory: i64, strategy: i64) -> Option<Deflate> {
        let strategies = [Strategy::Default, Strategy::Filtered, Strategy::HuffmanOnly, Strategy::Rle, Strategy::Fixed];
        let strategy = *strategies.get(usize::try_from(strategy).ok()?)?;
        let (level, window_bits, mem_level) = matches!(
            (level, window, memory),
            (-1..=9, -15..=-9 | 8..=15 | 25..=31, 1..=9)
        )
        .then_some((level as i32, window as i32, memory as i32))?;
        Some(Deflate::new_with_config(DeflateConfig {
            level,
            window_bits,
            mem_level,
            strategy,
            ..DeflateConfig::default()
        }))
    }

    fn run(&self, cx: &mut Cx, mut input: &[u8], mode: i64) -> Result<Bytes> {
        use DeflateFlush::*;
        let flush = [NoFlush, PartialFlush, SyncFlush, FullFlush, Finish, Block].get(mode as usize).copied();
        let (Some(flush), Some(mut stream)) = (flush, self.0.take()) else {
            return fail(cx, -2, "compressing data", "inconsistent stream state");
        };
        let (mut out, mut chunk) = (Str::empty(), vec![0; CHUNK]);
        loop {
            let (read, written) = (stream.total_in(), stream.total_out());
            let status = stream
                .compress(input, &mut chunk, flush)
                .or_else(|error| fail(cx, error as i32, "compressing data", error.as_str()))?;
            let made = (stream.total_out() - written) as usize;
            input = &input[(stream.total_in() - read) as usize..];
            out.push(&chunk[..made]);
            if status == Status::StreamEnd || (made < CHUNK && input.is_empty()) {
                self.0.set((mode != FINISH).then_some(stream));
                return Ok(Bytes(out));
            }
        }
    }
}

#[builtins]
impl Compressing {
    fn compress(cx: &mut Cx, this: Native<Compressor>, data: Readable) -> Result<Bytes> {
        this.run(cx, &data, 0)
    }

    fn flush(cx: &mut Cx, this: Native<Compressor>, #[default(FINISH)] mode: i64) -> Result<Bytes> {
        if mode == 0 { Ok(Bytes(Str::empty())) } else { this.run(cx, &[], mode) }
    }
}

struct Inflation {
    stream: Inflate,
    dictionary: Option<Str>,
    /// Input that a limit on the output left unread.
    tail: Str,
    /// Input after the end.
    unused: Str,
    has_ended: bool,
    needs_input: bool,
}

#[derive(Trace)]
struct Decompressor(Untraced<RefCell<Inflation>>);

type This = Native<Decompressor>;

impl Decompressor {
    fn new(window: i64, dictionary: Option<Readable>) -> Option<Self> {
        let bits = matches!(window, -15..=-8 | 0 | 8..=16 | 24..=32 | 40..=47).then_some(window.unsigned_abs() as u8)?;
        let (mut stream, dictionary) = (
            Inflate::new(window >= 0, if bits & 15 == 0 { bits + 15 } else { bits }),
            dictionary.map(|it| it.0.to_str()),
        );
        dictionary.as_ref().filter(|_| window < 0).map(|words| stream.set_dictionary(words)).transpose().ok()?;
        let (tail, unused) = Default::default();
        Some(Self(Untraced(RefCell::new(Inflation {
            stream,
            dictionary,
            tail,
            unused,
            has_ended: false,
            needs_input: true,
        }))))
    }

    fn run(&self, cx: &mut Cx, mut input: &[u8], limit: usize) -> Result<Bytes> {
        let (it, mut out, mut chunk) = (&mut *self.0.borrow_mut(), Str::empty(), vec![0; CHUNK]);
        while !it.has_ended && out.len() < limit {
            let (read, written, room) = (it.stream.total_in(), it.stream.total_out(), CHUNK.min(limit - out.len()));
            let status = it.stream.decompress(input, &mut chunk[..room], InflateFlush::NoFlush);
            let made = (it.stream.total_out() - written) as usize;
            input = &input[(it.stream.total_in() - read) as usize..];
            cx.reserve(out.len(), 2)?;
            out.push(&chunk[..made]);
            match (status, &it.dictionary) {
                (Ok(Status::StreamEnd), _) => it.has_ended = true,
                (Ok(_), _) if made < room => break,
                (Ok(_), _) => {}
                (Err(InflateError::NeedDict { .. }), Some(words)) if it.stream.set_dictionary(words).is_ok() => {}
                (Err(InflateError::NeedDict { .. }), _) => {
                    return fail(cx, 2, "decompressing data", "a dictionary is needed");
                }
                (Err(error), _) => {
                    return fail(cx, -3, "decompressing data", it.stream.error_message().unwrap_or(error.as_str()));
                }
            }
        }
        it.unused.push(if it.has_ended { std::mem::take(&mut input) } else { &[] });
        (it.tail, it.needs_input) = (input.into(), input.is_empty() && !it.has_ended && out.len() < limit);
        Ok(Bytes(out))
    }
}

#[builtins]
impl Decompressing {
    fn decompress(cx: &mut Cx, this: This, data: Readable, #[default(0)] max_length: i64) -> Result<Bytes> {
        let Ok(limit) = usize::try_from(max_length) else { bail!(cx, VALUE_ERROR, "max_length must be non-negative") };
        this.run(cx, &data, if limit == 0 { usize::MAX } else { limit })
    }

    fn flush(cx: &mut Cx, this: This, #[default(1)] length: i64) -> Result<Bytes> {
        if length <= 0 {
            bail!(cx, VALUE_ERROR, "length must be greater than zero");
        }
        let tail = this.0.borrow().tail.clone();
        this.run(cx, &tail, usize::MAX)
    }
}

fn bad_option(cx: &mut Cx) -> Raised {
    creole_python_runtime::raise(cx, &errors::VALUE_ERROR, "Invalid initialization option")
}

#[builtins]
impl Streaming {
    fn __new__(cx: &mut Cx, _class: &Value, #[default(15)] wbits: i64, zdict: Option<Readable>) -> Result<This> {
        Decompressor::new(wbits, zdict).ok_or_else(|| bad_option(cx)).map(|it| STREAM_DECOMPRESSOR.make(cx, it))
    }

    fn decompress(cx: &mut Cx, this: This, data: Readable, #[default(-1)] max_length: i64) -> Result<Bytes> {
        if this.0.borrow().has_ended {
            bail!(cx, EOF_ERROR, "End of stream already reached");
        }
        let mut input = std::mem::take(&mut this.0.borrow_mut().tail);
        input.push(&*data);
        this.run(cx, &input, max_length.try_into().unwrap_or(usize::MAX))
    }
}

#[builtins]
impl Getters {
    fn eof(this: This) -> bool {
        this.0.borrow().has_ended
    }

    fn needs_input(this: This) -> bool {
        this.0.borrow().needs_input
    }

    fn unused_data(this: This) -> Bytes {
        Bytes(this.0.borrow().unused.clone())
    }

    fn unconsumed_tail(this: This) -> Bytes {
        Bytes(this.0.borrow().tail.clone())
    }
}

fn low_bits(number: Option<Index>, default: u32) -> u32 {
    number
        .map_or(default, |number| u32::try_from(&*number.get().big() & num_bigint::BigInt::from(u32::MAX)).unwrap_or(0))
}

#[builtins]
impl Functions {
    fn crc32(data: Readable, value: Option<Index>) -> u32 {
        zlib_rs::crc32::crc32(low_bits(value, 0), &data)
    }

    fn adler32(data: Readable, value: Option<Index>) -> u32 {
        zlib_rs::adler32::adler32(low_bits(value, 1), &data)
    }

    fn compress(cx: &mut Cx, data: Readable, #[default(-1)] level: i64, #[default(15)] wbits: i64) -> Result<Bytes> {
        let stream = Compressor::stream(level, wbits, 8, 0)
            .ok_or_else(|| creole_python_runtime::raise(cx, &ERROR, "Bad compression level"))?;
        Compressor(Untraced(Some(stream).into())).run(cx, &data, FINISH)
    }

    fn decompress(cx: &mut Cx, data: Readable, #[default(15)] wbits: i64, #[default(0)] bufsize: i64) -> Result<Bytes> {
        if bufsize < 0 {
            bail!(cx, VALUE_ERROR, "bufsize must be non-negative");
        }
        let Some(stream) = Decompressor::new(wbits, None) else {
            return fail(cx, -2, "preparing to decompress data", "inconsistent stream state");
        };
        let out = stream.run(cx, &data, usize::MAX)?;
        if stream.0.borrow().has_ended {
            Ok(out)
        } else {
            fail(cx, -5, "decompressing data", "incomplete or truncated stream")
        }
    }

    fn compressobj(
        cx: &mut Cx,
        #[default(-1)] level: i64,
        #[default(8)] method: i64,
        #[default(15)] wbits: i64,
        #[default(8)] memLevel: i64,
        #[default(0)] strategy: i64,
        zdict: Option<Readable>,
    ) -> Result<Native<Compressor>> {
        let mut stream = Compressor::stream(level, wbits, memLevel, strategy)
            .filter(|_| method == 8)
            .ok_or_else(|| bad_option(cx))?;
        if zdict.is_some_and(|words| stream.set_dictionary(&words).is_err()) {
            bail!(cx, VALUE_ERROR, "Invalid dictionary");
        }
        Ok(COMPRESSOR.make(cx, Compressor(Untraced(Some(stream).into()))))
    }

    fn decompressobj(cx: &mut Cx, #[default(15)] wbits: i64, zdict: Option<Readable>) -> Result<This> {
        Decompressor::new(wbits, zdict).ok_or_else(|| bad_option(cx)).map(|it| DECOMPRESSOR.make(cx, it))
    }
}
