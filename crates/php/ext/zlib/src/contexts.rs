//! `deflate_add`, `inflate_add` and their contexts.

use crate::coder::{Deflater, Framing, Inflater, Progress};
use creole_heap::{Array, Object, Str, Value};
use creole_php_runtime::{arrays, convert, errors, throw};
use creole_php_support::{element, fail, inner, resolved, type_error, value_error};
use creole_vm::{Cx, Result, builtins};
use flate2::FlushCompress;
use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::rc::Rc;

const FINISH: i64 = 4;

struct Expansion {
    framing: Framing,
    inflater: Inflater,
    status: i64,
}

impl Expansion {
    fn new(framing: Framing, dictionary: Vec<u8>) -> Self {
        let mut inflater = Inflater { dictionary, ..Inflater::new(framing) };
        if framing == Framing::Raw && !inflater.dictionary.is_empty() {
            drop(inflater.raw.set_dictionary(&inflater.dictionary));
        }
        Self { framing, inflater, status: 0 }
    }
}

fn state<T: 'static>(cx: &mut Cx, context: &Value, class: &str) -> Result<Rc<RefCell<T>>> {
    context.as_object().and_then(|object| inner::get(cx, object)).ok_or_else(|| type_error(cx, 0, class, context))
}

fn option(cx: &mut Cx, options: &Array, key: &str, range: RangeInclusive<i64>, otherwise: i64) -> Result<i64> {
    match element(cx, options, key).map_or(Ok(otherwise), |given| convert::to_int(cx, &given))? {
        number if range.contains(&number) => Ok(number),
        _ => throw!(
            cx,
            "ValueError",
            "{}(): \"{key}\" option must be between {} and {}",
            errors::current_function(cx),
            range.start(),
            range.end()
        ),
    }
}

fn dictionary(cx: &mut Cx, options: &Array) -> Result<Vec<u8>> {
    let given = element(cx, options, "dictionary").unwrap_or("".into());
    let Some(words) = arrays::as_array(cx, &given)? else {
        return given
            .as_str()
            .map(|text| text.to_vec())
            .ok_or_else(|| type_error(cx, 1, "zero-terminated string or array", &given));
    };
    words.values().try_fold(Vec::new(), |all, word| match convert::to_string(cx, &resolved(cx, word))? {
        word if word.is_empty() => Err(value_error(cx, 1, "must not contain empty strings")),
        word if word.contains(&0) => Err(value_error(cx, 1, "must not contain strings with null bytes")),
        word => Ok([&all[..], &word, b"\0"].concat()),
    })
}

fn flush(cx: &mut Cx, mode: i64) -> Result<FlushCompress> {
    use FlushCompress::{Finish, Full, None, Partial, Sync};
    let complaint = "must be one of ZLIB_NO_FLUSH, ZLIB_PARTIAL_FLUSH, ZLIB_SYNC_FLUSH, ZLIB_FULL_FLUSH, ZLIB_BLOCK, or ZLIB_FINISH";
    [None, Partial, Sync, Full, Finish, Partial]
        .get(mode as usize)
        .copied()
        .ok_or_else(|| value_error(cx, 2, complaint))
}

#[builtins]
impl Functions {
    fn deflate_init(cx: &mut Cx, encoding: Framing, options: Option<&Value>) -> Result<Object> {
        let options = options.map(|given| arrays::to_array(cx, given)).transpose()?.unwrap_or_default();
        option(cx, &options, "memory", 1..=9, 8)?;
        let mut deflater = Deflater::new(
            encoding,
            option(cx, &options, "level", -1..=9, -1)?,
            option(cx, &options, "window", 8..=15, 15)? as u8,
        );
        let dictionary = dictionary(cx, &options)?;
        if encoding != Framing::Gzip && !dictionary.is_empty() {
            drop(deflater.0.set_dictionary(&dictionary));
        }
        inner::instance(cx, "DeflateContext", Rc::new(RefCell::new(deflater)))
    }

    fn deflate_add(cx: &mut Cx, context: &Value, data: Str, #[default(2)] flush_mode: i64) -> Result<Str> {
        let (deflater, flush) = (state::<Deflater>(cx, context, "DeflateContext")?, flush(cx, flush_mode)?);
        let mut deflater = deflater.borrow_mut();
        let output = if data.is_empty() && flush_mode != FINISH { Vec::new() } else { deflater.add(&data, flush) };
        if flush_mode == FINISH {
            deflater.0.reset();
        }
        Ok(output.into())
    }

    fn inflate_init(cx: &mut Cx, encoding: Framing, options: Option<&Value>) -> Result<Object> {
        let options = options.map(|given| arrays::to_array(cx, given)).transpose()?.unwrap_or_default();
        let expansion = Expansion::new(encoding, dictionary(cx, &options)?);
        inner::instance(cx, "InflateContext", Rc::new(RefCell::new(expansion)))
    }

    fn inflate_add(cx: &mut Cx, context: &Value, data: Str, #[default(2)] flush_mode: i64) -> Result<Value> {
        let (state, _, mut output) =
            (state::<Expansion>(cx, context, "InflateContext")?, flush(cx, flush_mode)?, Vec::new());
        let Ok(mut expansion) = state.try_borrow_mut() else { throw!(cx, "Error", "The context is in use") };
        if expansion.status == Progress::Ended as i64 {
            *expansion = Expansion::new(expansion.framing, expansion.inflater.dictionary.clone());
        }
        let progress = expansion.inflater.add(cx, &mut &data[..], &mut output, usize::MAX)?;
        expansion.status = if progress == Progress::Going && flush_mode == FINISH { -5 } else { progress as i64 };
        let has_dictionary = !expansion.inflater.dictionary.is_empty();
        drop(expansion);
        match progress {
            Progress::Damaged => fail(cx, "data error"),
            Progress::NeedsDictionary if has_dictionary => {
                fail(cx, "Dictionary does not match expected dictionary (incorrect adler32 hash)")
            }
            Progress::NeedsDictionary => fail(
                cx,
                "Inflating this data requires a preset dictionary, please specify it in the options array of inflate_init()",
            ),
            _ => Ok(Str::from(output).into()),
        }
    }

    fn inflate_get_status(cx: &mut Cx, context: &Value) -> Result<i64> {
        Ok(state::<Expansion>(cx, context, "InflateContext")?.borrow().status)
    }

    fn inflate_get_read_len(cx: &mut Cx, context: &Value) -> Result<i64> {
        Ok(state::<Expansion>(cx, context, "InflateContext")?.borrow().inflater.raw.total_in() as i64)
    }
}
