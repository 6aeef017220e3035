//! The choices that make one kind of CSV.

use creole_heap::{Native, Str, Trace, Untraced, Value};
use creole_python_runtime::native::type_name;
use creole_python_runtime::{TypeDef, attribute, bail, protocol, unbox};
use creole_vm::{Cx, Keywords, Result, builtins};

pub static DIALECT: TypeDef = TypeDef {
    module: "_csv",
    methods: &[Methods::BUILTINS],
    getters: &[Getters::BUILTINS],
    ..TypeDef::with_payload::<Dialect>("Dialect")
};

#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    Minimal,
    All,
    NonNumeric,
    Never,
    Strings,
    NotNull,
}

#[derive(Trace)]
pub struct Dialect {
    pub delimiter: u32,
    pub quote: Option<u32>,
    pub escape: Option<u32>,
    pub terminator: Str,
    pub quoting: Untraced<Quoting>,
    pub doubles_quotes: bool,
    pub skips_spaces: bool,
    pub is_strict: bool,
}

const OPTIONS: [&str; 8] =
    ["delimiter", "quotechar", "escapechar", "lineterminator", "quoting", "doublequote", "skipinitialspace", "strict"];

fn character(cx: &mut Cx, name: &str, given: Option<&Value>, default: Option<u8>) -> Result<Option<u32>> {
    let Some(given) = given else { return Ok(default.map(u32::from)) };
    let wanted = if name == "delimiter" { "a unicode character" } else { "a unicode character or None" };
    match unbox(given).as_str() {
        None if given.is_null() && name != "delimiter" => Ok(None),
        None => bail!(cx, TYPE_ERROR, "\"{name}\" must be {wanted}, not {}", type_name(cx, given)),
        Some(text) if text.char_count() == 1 => Ok(text.code_points().next()),
        Some(text) => {
            bail!(cx, TYPE_ERROR, "\"{name}\" must be {wanted}, not a string of length {}", text.char_count())
        }
    }
}

impl Dialect {
    pub fn new(cx: &mut Cx, base: Option<Value>, keywords: &Keywords) -> Result<Native<Self>> {
        Self::read(cx, base, keywords).map(|dialect| DIALECT.make(cx, dialect))
    }

    fn read(cx: &mut Cx, mut base: Option<Value>, keywords: &Keywords) -> Result<Self> {
        let mut given: [Option<Value>; 8] = Default::default();
        for (name, value) in keywords.pairs(cx) {
            match OPTIONS.iter().position(|option| name == *option) {
                Some(index) => given[index] = Some(value),
                None if name == "dialect" => base = Some(value),
                None => bail!(cx, TYPE_ERROR, "this function got an unexpected keyword argument '{name}'"),
            }
        }
        if let Some(base) = base {
            let base = if unbox(&base).as_str().is_some() { super::Functions::get_dialect(cx, &base)? } else { base };
            for (name, value) in OPTIONS.into_iter().zip(&mut given).filter(|(_, value)| value.is_none()) {
                *value = attribute::find(cx, &base, &name.into())?;
            }
        }
        let [delimiter, quote, escape, terminator, quoting, doubles, skips, strict] =
            given.each_ref().map(Option::as_ref);
        let mut flag = |given: Option<&Value>, default| given.map_or(Ok(default), |value| protocol::truth(cx, value));
        let (doubles_quotes, skips_spaces, is_strict) =
            (flag(doubles, true)?, flag(skips, false)?, flag(strict, false)?);
        let delimiter = character(cx, "delimiter", delimiter, Some(b','))?.unwrap_or_default();
        let (escape, quote) =
            (character(cx, "escapechar", escape, None)?, character(cx, "quotechar", quote, Some(b'"'))?);
        let terminator = match terminator.map(|given| (given, unbox(given).as_str())) {
            None => "\r\n".into(),
            Some((_, Some(text))) => text.clone(),
            Some((given, _)) => {
                bail!(cx, TYPE_ERROR, "\"lineterminator\" must be a string, not {}", type_name(cx, given))
            }
        };
        use Quoting::*;
        let quoting = match quoting.map(Value::as_int) {
            None => {
                if quote.is_some() {
                    Minimal
                } else {
                    Never
                }
            }
            Some(Some(number @ 0..6)) => [Minimal, All, NonNumeric, Never, Strings, NotNull][number as usize],
            Some(Some(_)) => bail!(cx, TYPE_ERROR, "bad \"quoting\" value"),
            Some(None) => bail!(cx, TYPE_ERROR, "\"quoting\" must be an integer"),
        };
        if quote.is_none() && quoting != Never {
            bail!(cx, TYPE_ERROR, "quotechar must be set if quoting enabled");
        }
        Self {
            delimiter,
            quote,
            escape,
            terminator,
            quoting: Untraced(quoting),
            doubles_quotes,
            skips_spaces,
            is_strict,
        }
        .checked(cx)
    }

    fn checked(self, cx: &mut Cx) -> Result<Self> {
        let marks = [("delimiter", Some(self.delimiter)), ("escapechar", self.escape), ("quotechar", self.quote)];
        for (index, (name, mark)) in marks.into_iter().enumerate() {
            if matches!(mark, Some(10 | 13)) || (mark == Some(32) && index > 0 && self.skips_spaces) {
                bail!(cx, VALUE_ERROR, "bad {name} value");
            } else if self.terminator.code_points().any(|code| Some(code) == mark) {
                bail!(cx, VALUE_ERROR, "bad {name} or lineterminator value");
            } else if let Some((other, _)) = marks[..index].iter().find(|other| other.1 == mark && mark.is_some()) {
                bail!(cx, VALUE_ERROR, "bad {other} or {name} value");
            }
        }
        Ok(self)
    }
}

type This = Native<Dialect>;

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, dialect: Option<Value>, keywords: Keywords) -> Result<This> {
        Dialect::read(cx, dialect, &keywords).and_then(|dialect| DIALECT.make_as(cx, class, dialect))
    }

    fn __reduce_ex__(cx: &mut Cx, _this: This, _protocol: &Value) -> Result<()> {
        bail!(cx, TYPE_ERROR, "cannot pickle 'Dialect' instances")
    }
}

#[builtins]
impl Getters {
    fn delimiter(this: This) -> Str {
        Str::from_code_point(this.delimiter)
    }

    fn quotechar(this: This) -> Option<Str> {
        this.quote.map(Str::from_code_point)
    }

    fn escapechar(this: This) -> Option<Str> {
        this.escape.map(Str::from_code_point)
    }

    fn lineterminator(this: This) -> Str {
        this.terminator.clone()
    }

    fn quoting(this: This) -> i64 {
        *this.quoting as i64
    }

    fn doublequote(this: This) -> bool {
        this.doubles_quotes
    }

    fn skipinitialspace(this: This) -> bool {
        this.skips_spaces
    }

    fn strict(this: This) -> bool {
        this.is_strict
    }
}
