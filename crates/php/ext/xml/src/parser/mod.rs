//! PHP's `xml` extension: a parser that calls the program's handlers.

mod events;
mod handlers;
mod structure;

use creole_heap::{Locked, Native, Object, PayloadKind, Str, Trace, Untraced, Value};
use creole_php_markup::parser::{Options, Parser};
use creole_php_runtime::{Library, NativeClass, convert, names, throw};
use creole_php_support::{deprecated_function, fail, type_error, value_error, warning};
use creole_vm::{Cx, FromArg, Reference, Result, builtins};
use std::cell::{Cell, RefCell};

pub static LIBRARY: Library = Library {
    name: "xml",
    functions: &[Functions::BUILTINS, handlers::Functions::BUILTINS],
    constant,
    classes: &[include_str!("classes.php")],
    native_classes: &[NativeClass {
        name: "XMLParser",
        payload: PayloadKind::defaulted::<State>(),
        methods: &[],
        static_methods: &[],
    }],
    ..Library::EMPTY
};

const CASE_FOLDING: i64 = 1;
const TARGET_ENCODING: i64 = 2;
const SKIP_TAGSTART: i64 = 3;
const SKIP_WHITE: i64 = 4;
const PARSE_HUGE: i64 = 5;

creole_php_support::constants! {
    XML_ERROR_NONE = 0, XML_ERROR_NO_MEMORY = 1, XML_ERROR_SYNTAX = 2, XML_ERROR_NO_ELEMENTS = 3,
    XML_ERROR_INVALID_TOKEN = 4, XML_ERROR_UNCLOSED_TOKEN = 5, XML_ERROR_PARTIAL_CHAR = 6, XML_ERROR_TAG_MISMATCH = 7,
    XML_ERROR_DUPLICATE_ATTRIBUTE = 8, XML_ERROR_JUNK_AFTER_DOC_ELEMENT = 9, XML_ERROR_PARAM_ENTITY_REF = 10,
    XML_ERROR_UNDEFINED_ENTITY = 11, XML_ERROR_RECURSIVE_ENTITY_REF = 12, XML_ERROR_ASYNC_ENTITY = 13,
    XML_ERROR_BAD_CHAR_REF = 14, XML_ERROR_BINARY_ENTITY_REF = 15, XML_ERROR_ATTRIBUTE_EXTERNAL_ENTITY_REF = 16,
    XML_ERROR_MISPLACED_XML_PI = 17, XML_ERROR_UNKNOWN_ENCODING = 18, XML_ERROR_INCORRECT_ENCODING = 19,
    XML_ERROR_UNCLOSED_CDATA_SECTION = 20, XML_ERROR_EXTERNAL_ENTITY_HANDLING = 21,
    XML_OPTION_CASE_FOLDING = CASE_FOLDING, XML_OPTION_TARGET_ENCODING = TARGET_ENCODING,
    XML_OPTION_SKIP_TAGSTART = SKIP_TAGSTART, XML_OPTION_SKIP_WHITE = SKIP_WHITE, XML_OPTION_PARSE_HUGE = PARSE_HUGE,
    XML_SAX_IMPL = "libxml",
}

/// Each with its last character.
const ENCODINGS: [(&str, char); 3] = [("UTF-8", char::MAX), ("ISO-8859-1", '\u{FF}'), ("US-ASCII", '\x7F')];

#[derive(Default, Trace)]
struct State {
    handlers: Locked<handlers::Handlers>,
    /// `None` while it is running.
    session: Untraced<RefCell<Option<events::Session>>>,
    keeps_case: Cell<bool>,
    skips_blanks: Cell<bool>,
    is_huge: Cell<bool>,
    skipped_start: Cell<usize>,
    /// Its position among the encodings.
    target: Cell<usize>,
    position: Cell<(u32, u32, usize)>,
    error: Cell<u32>,
}

struct Handle(Native<State>);

impl FromArg<'_> for Handle {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        value.as_object().and_then(Object::native).map(Self).ok_or_else(|| type_error(cx, index, "XMLParser", value))
    }
}

impl std::ops::Deref for Handle {
    type Target = State;

    fn deref(&self) -> &State {
        &self.0
    }
}

impl State {
    fn is_running(&self) -> bool {
        self.session.borrow().is_none()
    }
}

fn encoding_named(name: &[u8]) -> Option<usize> {
    ENCODINGS.iter().position(|it| name.eq_ignore_ascii_case(it.0.as_bytes()))
}

fn create(cx: &mut Cx, encoding: Option<Str>, separator: Option<String>) -> Result<Native<State>> {
    let target = encoding.filter(|it| !it.is_empty()).map_or(Some(0), |it| encoding_named(&it));
    let target = target.ok_or_else(|| value_error(cx, 0, "is not a supported source encoding"))?;
    let mut parser = Parser::new(Options::default(), None);
    parser.knows_namespaces = separator.is_some();
    let session = Untraced(RefCell::new(Some(events::Session::new(parser, separator.unwrap_or_default()))));
    let state = State { session, target: Cell::new(target), position: Cell::new((1, 1, 0)), ..State::default() };
    Ok(Object::with(names::builtin_class(cx, "XMLParser").shape, state))
}

#[builtins]
impl Functions {
    fn xml_parser_create(cx: &mut Cx, encoding: Option<Str>) -> Result<Native<State>> {
        create(cx, encoding, None)
    }

    fn xml_parser_create_ns(
        cx: &mut Cx,
        encoding: Option<Str>,
        #[default(":".into())] separator: Str,
    ) -> Result<Native<State>> {
        create(cx, encoding, Some(separator.lossy().chars().take(1).collect()))
    }

    fn xml_parse(cx: &mut Cx, parser: Handle, data: Str, #[default(false)] is_final: bool) -> Result<i64> {
        if parser.is_running() {
            throw!(cx, "Error", "Parser must not be called recursively");
        }
        events::run(cx, &parser, &data, is_final, None).map(i64::from)
    }

    fn xml_parse_into_struct(
        cx: &mut Cx,
        parser: Handle,
        data: Str,
        values: Reference,
        index: Option<Reference>,
    ) -> Result<Value> {
        if parser.is_running() {
            return fail(cx, "Parser must not be called recursively");
        }
        let mut structure = structure::Structure::default();
        let outcome = events::run(cx, &parser, &data, true, Some(&mut structure));
        creole_php_support::assign(cx, index.as_ref(), structure.index);
        values.0.set(cx, structure.values.into_iter().collect::<creole_heap::Array>().into());
        outcome.map(|is_fine| i64::from(is_fine).into())
    }

    fn xml_get_error_code(parser: Handle) -> u32 {
        parser.error.get()
    }

    fn xml_error_string(error_code: i64) -> &'static str {
        usize::try_from(error_code)
            .ok()
            .and_then(|code| include_str!("errors.txt").lines().nth(code))
            .unwrap_or("Unknown")
    }

    fn xml_get_current_line_number(parser: Handle) -> u32 {
        parser.position.get().0
    }

    fn xml_get_current_column_number(parser: Handle) -> u32 {
        parser.position.get().1
    }

    fn xml_get_current_byte_index(parser: Handle) -> usize {
        parser.position.get().2
    }

    fn xml_parser_free(cx: &mut Cx, parser: Handle) -> Result<bool> {
        deprecated_function(cx, "8.5, as it has no effect since PHP 8.0")?;
        parser
            .is_running()
            .then(|| warning(cx, "Parser cannot be freed while it is parsing"))
            .transpose()
            .map(|it| it.is_none())
    }

    fn xml_parser_set_option(cx: &mut Cx, parser: Handle, option: i64, value: &Value) -> Result<bool> {
        if value.as_bool().is_none() && value.as_int().is_none() && convert::string_of(value).is_none() {
            warning(
                cx,
                format!("Argument #3 ($value) must be of type string|int|bool, {} given", convert::type_name(value)),
            )?;
        }
        match option {
            CASE_FOLDING => parser.keeps_case.set(!convert::to_bool(cx, value)?),
            SKIP_WHITE => parser.skips_blanks.set(convert::to_bool(cx, value)?),
            PARSE_HUGE if parser.is_running() => {
                throw!(cx, "Error", "Cannot change option XML_OPTION_PARSE_HUGE while parsing")
            }
            PARSE_HUGE => parser.is_huge.set(convert::to_bool(cx, value)?),
            SKIP_TAGSTART => match convert::to_int(cx, value)? {
                count @ 0..=0x7FFF_FFFF => parser.skipped_start.set(count as usize),
                _ => {
                    return warning(
                        cx,
                        "Argument #3 ($value) must be between 0 and 2147483647 for option XML_OPTION_SKIP_TAGSTART",
                    )
                    .map(|()| false);
                }
            },
            TARGET_ENCODING => {
                let target = encoding_named(&convert::to_string(cx, value)?);
                parser.target.set(target.ok_or_else(|| value_error(cx, 2, "is not a supported target encoding"))?);
            }
            _ => return Err(value_error(cx, 1, "must be a XML_OPTION_* constant")),
        }
        Ok(true)
    }

    fn xml_parser_get_option(cx: &mut Cx, parser: Handle, option: i64) -> Result<Value> {
        Ok(match option {
            CASE_FOLDING => (!parser.keeps_case.get()).into(),
            SKIP_WHITE => parser.skips_blanks.get().into(),
            PARSE_HUGE => parser.is_huge.get().into(),
            SKIP_TAGSTART => parser.skipped_start.get().into(),
            TARGET_ENCODING => ENCODINGS[parser.target.get()].0.into(),
            _ => return Err(value_error(cx, 1, "must be a XML_OPTION_* constant")),
        })
    }
}
