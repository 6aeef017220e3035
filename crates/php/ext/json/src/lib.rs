//! PHP's `json` extension.

mod decode;
mod encode;

use creole_heap::{Str, Value};
use creole_php_runtime::{Library, local};
use creole_php_support::{FALSE, throw_with_code, value_error};
use creole_vm::{Cx, Raised, Result, builtins};

pub static LIBRARY: Library = Library {
    name: "json",
    functions: &[Functions::BUILTINS],
    constant,
    classes: &[include_str!("classes.php")],
    ..Library::EMPTY
};

const HEX_TAG: i64 = 1;
const HEX_AMP: i64 = 2;
const HEX_APOS: i64 = 4;
const HEX_QUOT: i64 = 8;
const FORCE_OBJECT: i64 = 16;
const NUMERIC_CHECK: i64 = 32;
const UNESCAPED_SLASHES: i64 = 64;
const PRETTY_PRINT: i64 = 128;
const UNESCAPED_UNICODE: i64 = 256;
const PARTIAL_OUTPUT: i64 = 512;
const ZERO_FRACTION: i64 = 1024;
const UNESCAPED_LINE_ENDS: i64 = 2048;
const OBJECT_AS_ARRAY: i64 = 1;
const BIGINT_AS_STRING: i64 = 2;
const UTF8_IGNORE: i64 = 1 << 20;
const UTF8_SUBSTITUTE: i64 = 1 << 21;
const THROW: i64 = 1 << 22;

creole_php_support::constants! {
    JSON_HEX_TAG = HEX_TAG, JSON_HEX_AMP = HEX_AMP, JSON_HEX_APOS = HEX_APOS, JSON_HEX_QUOT = HEX_QUOT,
    JSON_FORCE_OBJECT = FORCE_OBJECT, JSON_NUMERIC_CHECK = NUMERIC_CHECK, JSON_UNESCAPED_SLASHES = UNESCAPED_SLASHES,
    JSON_PRETTY_PRINT = PRETTY_PRINT, JSON_UNESCAPED_UNICODE = UNESCAPED_UNICODE,
    JSON_PARTIAL_OUTPUT_ON_ERROR = PARTIAL_OUTPUT, JSON_PRESERVE_ZERO_FRACTION = ZERO_FRACTION,
    JSON_UNESCAPED_LINE_TERMINATORS = UNESCAPED_LINE_ENDS, JSON_OBJECT_AS_ARRAY = OBJECT_AS_ARRAY,
    JSON_BIGINT_AS_STRING = BIGINT_AS_STRING, JSON_INVALID_UTF8_IGNORE = UTF8_IGNORE,
    JSON_INVALID_UTF8_SUBSTITUTE = UTF8_SUBSTITUTE, JSON_THROW_ON_ERROR = THROW,
    JSON_ERROR_NONE = 0, JSON_ERROR_DEPTH = 1, JSON_ERROR_STATE_MISMATCH = 2, JSON_ERROR_CTRL_CHAR = 3,
    JSON_ERROR_SYNTAX = 4, JSON_ERROR_UTF8 = 5, JSON_ERROR_RECURSION = 6, JSON_ERROR_INF_OR_NAN = 7,
    JSON_ERROR_UNSUPPORTED_TYPE = 8, JSON_ERROR_INVALID_PROPERTY_NAME = 9, JSON_ERROR_UTF16 = 10,
    JSON_ERROR_NON_BACKED_ENUM = 11,
}

/// In the order of the `JSON_ERROR_*` numbers.
#[derive(Clone, Copy, Default, PartialEq)]
enum Problem {
    #[default]
    None,
    Depth,
    Mismatch,
    Control,
    Syntax,
    Utf8,
    Recursion,
    NotFinite,
    Unsupported,
    PropertyName,
    Utf16,
    UnbackedEnum,
}

impl Problem {
    fn message(self) -> &'static str {
        match self {
            Self::None => "No error",
            Self::Depth => "Maximum stack depth exceeded",
            Self::Mismatch => "State mismatch (invalid or malformed JSON)",
            Self::Control => "Control character error, possibly incorrectly encoded",
            Self::Syntax => "Syntax error",
            Self::Utf8 => "Malformed UTF-8 characters, possibly incorrectly encoded",
            Self::Recursion => "Recursion detected",
            Self::NotFinite => "Inf and NaN cannot be JSON encoded",
            Self::Unsupported => "Type is not supported",
            Self::PropertyName => "The decoded property name is invalid",
            Self::Utf16 => "Single unpaired UTF-16 surrogate in unicode escape",
            Self::UnbackedEnum => "Non-backed enums have no default serialization",
        }
    }

    /// Throws, or keeps it for `json_last_error`.
    fn report(self, cx: &mut Cx, throws: bool) -> Result<()> {
        match (throws, self) {
            (true, Self::None) => {}
            (true, _) => return Err(throw_with_code(cx, "JsonException", self.message(), self as i64)),
            (false, _) => *local(cx) = self,
        }
        Ok(())
    }
}

enum Stop {
    Problem(Problem),
    Raised(Raised),
}

impl From<Raised> for Stop {
    fn from(raised: Raised) -> Self {
        Self::Raised(raised)
    }
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Problem(problem)
    }
}

type Step<T> = std::result::Result<T, Stop>;

fn decode(cx: &mut Cx, json: &Str, (depth, depth_index): (i64, usize), flags: i64) -> Result<Option<Value>> {
    let outcome = match depth {
        _ if json.is_empty() => Err(Problem::Syntax.into()),
        ..=0 => return Err(value_error(cx, depth_index, "must be greater than 0")),
        0x8000_0000.. => return Err(value_error(cx, depth_index, "must be less than 2147483647")),
        _ => decode::document(cx, json, depth, flags),
    };
    match outcome {
        Ok(value) => Problem::None.report(cx, flags & THROW != 0).map(|()| Some(value)),
        Err(Stop::Problem(problem)) => problem.report(cx, flags & THROW != 0).map(|()| None),
        Err(Stop::Raised(raised)) => Err(raised),
    }
}

#[builtins]
impl Functions {
    fn json_encode(cx: &mut Cx, value: &Value, #[default(0)] flags: i64, #[default(512)] depth: i64) -> Result<Value> {
        let ((text, problem), is_partial) = (encode::document(cx, value, depth, flags)?, flags & PARTIAL_OUTPUT != 0);
        problem.report(cx, flags & THROW != 0 && !is_partial)?;
        Ok(if problem == Problem::None || is_partial { text.into() } else { FALSE })
    }

    fn json_decode(
        cx: &mut Cx,
        json: Str,
        associative: Option<bool>,
        #[default(512)] depth: i64,
        #[default(0)] flags: i64,
    ) -> Result<Option<Value>> {
        decode(
            cx,
            &json,
            (depth, 2),
            associative.map_or(flags, |as_array| flags & !OBJECT_AS_ARRAY | i64::from(as_array)),
        )
    }

    fn json_validate(cx: &mut Cx, json: Str, #[default(512)] depth: i64, #[default(0)] flags: i64) -> Result<bool> {
        if flags & !UTF8_IGNORE != 0 {
            return Err(value_error(cx, 2, "must be a valid flag (allowed flags: JSON_INVALID_UTF8_IGNORE)"));
        }
        *local(cx) = Problem::None;
        Ok(decode(cx, &json, (depth, 1), flags | OBJECT_AS_ARRAY)?.is_some())
    }

    fn json_last_error(cx: &mut Cx) -> i64 {
        *local::<Problem>(cx) as i64
    }

    fn json_last_error_msg(cx: &mut Cx) -> &'static str {
        local::<Problem>(cx).message()
    }
}
