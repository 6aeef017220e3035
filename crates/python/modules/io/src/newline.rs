//! The ends of lines in text.

use creole_heap::{Locked, Native, Str, Trace, Tuple, Value};
use creole_python_runtime::{TypeDef, attribute, bail, protocol, unbox};
use creole_vm::{Cx, FromArg, Keywords, Result, builtins};
use std::cell::Cell;

/// What the parameter `newline` asks for.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Newline {
    #[default]
    Translated,
    Any,
    Only(&'static str),
}

impl FromArg<'_> for Newline {
    fn from_arg(cx: &mut Cx, value: &Value, _: usize) -> Result<Self> {
        match unbox(value).as_str().map(|text| ["", "\n", "\r", "\r\n"].into_iter().find(|known| text == *known)) {
            None if value.is_null() => Ok(Self::Translated),
            None => bail!(
                cx,
                TYPE_ERROR,
                "newline must be str or None, not {}",
                creole_python_runtime::type_of(cx, value).name
            ),
            Some(None) => bail!(cx, VALUE_ERROR, "illegal newline value: {}", protocol::repr(cx, value)?),
            Some(Some("")) => Ok(Self::Any),
            Some(Some(ending)) => Ok(Self::Only(ending)),
        }
    }
}

/// One bit for each of `\r`, `\n` and `\r\n` that has been met.
#[derive(Default, Trace)]
pub struct Seen(Cell<u8>);

impl Seen {
    pub fn to_value(&self) -> Value {
        let seen: Tuple = ["\r", "\n", "\r\n"]
            .into_iter()
            .enumerate()
            .filter(|(bit, _)| self.0.get() >> bit & 1 != 0)
            .map(|(_, it)| it)
            .collect();
        if seen.len() > 1 { seen.into() } else { seen.first().into() }
    }
}

fn replaced(text: &Str, old: &str, new: &str) -> Str {
    let (mut out, mut done) = (Str::with_capacity(text.len()), 0);
    for at in memchr::memmem::find_iter(text, old) {
        out.push(&text[done..at]);
        out.push(new);
        done = at + old.len();
    }
    out.push(&text[done..]);
    out
}

impl Newline {
    pub fn to_value(self) -> Value {
        match self {
            Self::Translated => Value::NULL,
            Self::Any => "".into(),
            Self::Only(ending) => ending.into(),
        }
    }

    /// The length of the first line, with its ending, if it has one.
    pub fn line_length(self, text: &[u8]) -> Option<usize> {
        match self {
            Self::Only(ending) => memchr::memmem::find(text, ending.as_bytes()).map(|at| at + ending.len()),
            _ => memchr::memchr2(b'\n', b'\r', text).map(|at| at + if text[at..].starts_with(b"\r\n") { 2 } else { 1 }),
        }
    }

    /// The bytes of so many characters, if there are that many. A translated ending is one character.
    pub fn length_of(self, text: &[u8], characters: usize) -> Option<usize> {
        let continues =
            |at: usize| text[at] & 0xC0 == 0x80 || (self == Self::Translated && text[..=at].ends_with(b"\r\n"));
        (characters <= text.len())
            .then(|| (0..text.len()).filter(|&at| !continues(at)).chain([text.len()]).nth(characters))
            .flatten()
    }

    pub fn incoming(self, text: Str, seen: &Seen) -> Str {
        if let Self::Only(_) = self {
            return text;
        }
        let kinds = memchr::memchr2_iter(b'\n', b'\r', &text).fold(0, |kinds, at| {
            kinds
                | match text[at] {
                    _ if text[at..].starts_with(b"\r\n") || text[..=at].ends_with(b"\r\n") => 4,
                    b'\n' => 2,
                    _ => 1,
                }
        });
        seen.0.update(|seen| seen | kinds);
        if self == Self::Translated && kinds & 5 != 0 {
            replaced(&replaced(&text, "\r\n", "\n"), "\r", "\n")
        } else {
            text
        }
    }

    pub fn outgoing(self, text: Str) -> Str {
        if let Self::Only(ending @ ("\r" | "\r\n")) = self { replaced(&text, "\n", ending) } else { text }
    }
}

#[derive(Default, Trace)]
pub struct Decoder {
    inner: Locked<Option<Value>>,
    newline: Cell<Newline>,
    seen: Seen,
    holds_return: Cell<bool>,
}

pub static DECODER: TypeDef = TypeDef {
    module: "_io",
    methods: &[Methods::BUILTINS],
    getters: &[Getters::BUILTINS],
    ..TypeDef::with_payload::<Decoder>("IncrementalNewlineDecoder")
};

type This = Native<Decoder>;

impl Decoder {
    fn ask(&self, cx: &mut Cx, method: &'static str, arguments: &[Value]) -> Result<Option<Value>> {
        self.inner.cloned(cx).map(|inner| attribute::call_method(cx, &inner, method, arguments)).transpose()
    }
}

pub fn split_state(cx: &mut Cx, state: &Value) -> Result<(Value, i64)> {
    let Some([pending, flags]) = state.as_tuple().map(|it| &it[..]) else {
        bail!(cx, TYPE_ERROR, "illegal decoder state")
    };
    Ok((pending.clone(), protocol::index(cx, flags)?))
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<This> {
        DECODER.make_as(cx, class, Decoder::default())
    }

    fn __init__(cx: &mut Cx, this: This, decoder: Value, translate: bool, _errors: Option<&Value>) {
        this.inner.set(cx, Some(decoder).filter(|it| !it.is_null()));
        this.newline.set(if translate { Newline::Translated } else { Newline::Any });
    }

    fn decode(cx: &mut Cx, this: This, input: Value, #[default(false)] final_: bool) -> Result<Str> {
        let decoded = this.ask(cx, "decode", &[input.clone(), final_.into()])?.unwrap_or(input);
        let Some(decoded) = unbox(&decoded).as_str() else {
            bail!(cx, TYPE_ERROR, "decoder should return a string result")
        };
        let text = Str::concat(&if this.holds_return.get() { "\r" } else { "" }.into(), decoded);
        this.holds_return.set(!final_ && text.ends_with(b"\r"));
        Ok(this.newline.get().incoming(text.slice(0..text.len() - usize::from(this.holds_return.get())), &this.seen))
    }

    fn getstate(cx: &mut Cx, this: This) -> Result<Tuple> {
        let (pending, flags) =
            this.ask(cx, "getstate", &[])?.map_or(Ok((Value::bytes(""), 0)), |state| split_state(cx, &state))?;
        Ok(Tuple::new([pending, (flags << 1 | i64::from(this.holds_return.get())).into()]))
    }

    fn setstate(cx: &mut Cx, this: This, state: &Value) -> Result<()> {
        let (pending, flags) = split_state(cx, state)?;
        this.holds_return.set(flags & 1 != 0);
        this.ask(cx, "setstate", &[Tuple::new([pending, (flags >> 1).into()]).into()]).map(drop)
    }

    fn reset(cx: &mut Cx, this: This) -> Result<()> {
        this.holds_return.set(false);
        this.seen.0.set(0);
        this.ask(cx, "reset", &[]).map(drop)
    }
}

#[builtins]
impl Getters {
    fn newlines(this: This) -> Value {
        this.seen.to_value()
    }
}
