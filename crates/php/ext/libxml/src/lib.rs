//! PHP's `libxml` extension, and what the XML extensions share: reporting problems, and reading and writing files.

pub mod files;
mod functions;
mod host;
pub mod properties;
pub mod schemas;

pub use host::{Reporter, Wording, with_host};

use creole_heap::{Object, Str};
use creole_php_markup::parser::Options;
use creole_php_runtime::{Library, class, member};
use creole_vm::{Cx, FromArg, Result, Type};

pub static LIBRARY: Library = Library {
    name: "libxml",
    functions: &[functions::Functions::BUILTINS],
    constant,
    classes: &[include_str!("classes.php")],
    ..Library::EMPTY
};

// The version is that of the libxml2 whose behaviour is followed.
creole_php_support::constants! {
    LIBXML_VERSION = 21501, LIBXML_DOTTED_VERSION = "2.15.1", LIBXML_LOADED_VERSION = "21501",
    LIBXML_RECOVER = Options::RECOVER, LIBXML_NOENT = Options::SUBSTITUTE, LIBXML_NO_XXE = Options::NO_EXTERNALS,
    LIBXML_DTDLOAD = Options::LOAD_DTD, LIBXML_DTDATTR = Options::DEFAULT_ATTRIBUTES,
    LIBXML_DTDVALID = Options::VALIDATE, LIBXML_NOERROR = Options::NO_ERRORS, LIBXML_NOWARNING = Options::NO_WARNINGS,
    LIBXML_NOBLANKS = Options::NO_BLANKS, LIBXML_NSCLEAN = Options::CLEAN_NAMESPACES,
    LIBXML_NOCDATA = Options::NO_CDATA, LIBXML_NONET = Options::NO_NETWORK, LIBXML_PARSEHUGE = Options::HUGE,
    LIBXML_BIGLINES = Options::BIG_LINES, LIBXML_XINCLUDE = 1024, LIBXML_PEDANTIC = 128, LIBXML_COMPACT = 65536,
    LIBXML_NOXMLDECL = 2, LIBXML_NOEMPTYTAG = 4, LIBXML_SCHEMA_CREATE = 1, LIBXML_HTML_NOIMPLIED = 8192,
    LIBXML_HTML_NODEFDTD = 4, LIBXML_ERR_NONE = 0, LIBXML_ERR_WARNING = 1, LIBXML_ERR_ERROR = 2, LIBXML_ERR_FATAL = 3,
}

/// A string parameter as libxml2 would see it: up to its first null byte.
#[derive(Clone, Default)]
pub struct Text(pub String);

/// What comes before the first null byte.
pub fn terminated(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

impl FromArg<'_> for Text {
    fn from_arg(cx: &mut Cx, value: &creole_heap::Value, index: usize) -> Result<Self> {
        Str::from_arg(cx, value, index).map(|text| Self(creole_php_markup::lossy(terminated(&text)).into()))
    }
}

impl std::ops::Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// A string for the program, within its memory limit.
pub fn string(cx: &mut Cx, bytes: impl AsRef<[u8]>) -> Result<Str> {
    cx.reserve(bytes.as_ref().len(), 1).map(|()| Str::new(bytes.as_ref()))
}

pub fn require_filled(cx: &mut Cx, index: usize, text: impl AsRef<[u8]>) -> Result<()> {
    if text.as_ref().is_empty() { Err(creole_php_support::value_error(cx, index, "must not be empty")) } else { Ok(()) }
}

/// `new static`, for a static method.
pub fn construct(cx: &mut Cx, class: &creole_heap::Value) -> Result<Object> {
    let class =
        Type::from_value(class).or_else(|| Type::of(class)).expect("a static method gets its class or an instance");
    let object = class::blank_instance(cx, class)?;
    member::call_if_defined(cx, &(&object).into(), "__construct", &[]).map(|_| object)
}
