//! Writing JSON.

use crate::{full_type_name, with_note};
use creole_heap::{HashSet, Kind, List, Native, Str, Tag, Trace, Tuple, Value};
use creole_python_runtime::native::type_name;
use creole_python_runtime::types::{dict, float, int, list};
use creole_python_runtime::{TypeDef, attribute, bail, errors, iteration, protocol, unbox};
use creole_vm::{Cx, Function, Result, builtins};

pub static ENCODER: TypeDef = TypeDef {
    module: "_json",
    methods: &[Methods::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Encoder>("Encoder")
};

#[derive(Trace)]
struct Encoder {
    checks_cycles: bool,
    default: Value,
    quote: Value,
    /// Whether text is kept to ASCII, if `quote` is one of ours.
    is_ascii: Option<bool>,
    indent: Option<Str>,
    key_separator: Str,
    item_separator: Str,
    sorts_keys: bool,
    skips_keys: bool,
    allows_nan: bool,
}

fn quote(out: &mut Str, text: &Str, is_ascii: bool) {
    let is_plain = |byte: &u8| !matches!(byte, ..b' ' | b'"' | b'\\') && (*byte < 0x7F || !is_ascii);
    let mut at = 0;
    out.push("\"");
    loop {
        let plain = text[at..].iter().take_while(|byte| is_plain(byte)).count();
        out.push(&text[at..at + plain]);
        let Some((code, next)) = text.char_at(at + plain) else { return out.push("\"") };
        match (b"\"\\\x08\x0C\n\r\t".iter().position(|&known| u32::from(known) == code), code.checked_sub(0x10000)) {
            (Some(known), _) => out.push([b'\\', b"\"\\bfnrt"[known]]),
            (_, Some(wide)) => out.push(format!("\\u{:04x}\\u{:04x}", 0xD800 | wide >> 10, 0xDC00 | wide & 0x3FF)),
            _ => out.push(format!("\\u{code:04x}")),
        }
        at = next;
    }
}

struct Writer<'a> {
    options: &'a Encoder,
    out: Str,
    level: usize,
    open: HashSet<u64>,
}

impl Writer<'_> {
    fn string(&mut self, cx: &mut Cx, text: &Str) -> Result<()> {
        if let Some(is_ascii) = self.options.is_ascii {
            quote(&mut self.out, text, is_ascii);
            return Ok(());
        }
        let quoted = protocol::call(cx, &self.options.quote, &[text.into()])?;
        match unbox(&quoted).as_str() {
            Some(quoted) => self.out.append(quoted),
            None => bail!(cx, TYPE_ERROR, "encoder() must return a string, not {}", type_name(cx, &quoted)),
        }
        Ok(())
    }

    /// The spelling of a number, a truth value or `None`.
    fn scalar(&self, cx: &mut Cx, value: &Value) -> Result<Option<Str>> {
        Ok(Some(match unbox(value).kind() {
            Kind::Null => "null".into(),
            Kind::Bool(truth) => if truth { "true" } else { "false" }.into(),
            Kind::Float(number) if number.is_finite() => float::digits::repr(number),
            Kind::Float(_) if !self.options.allows_nan => {
                bail!(
                    cx,
                    VALUE_ERROR,
                    "Out of range float values are not JSON compliant: {}",
                    protocol::repr(cx, value)?
                )
            }
            Kind::Float(number) => if number.is_nan() {
                "NaN"
            } else if number > 0.0 {
                "Infinity"
            } else {
                "-Infinity"
            }
            .into(),
            _ if int::Integer::of(value).is_some() => protocol::repr(cx, unbox(value))?,
            _ => return Ok(None),
        }))
    }

    fn new_line(&mut self, cx: &mut Cx) -> Result<()> {
        let Some(indent) = &self.options.indent else { return Ok(()) };
        cx.reserve(self.level, indent.len())?;
        self.out.push("\n");
        (0..self.level).for_each(|_| self.out.append(indent));
        Ok(())
    }

    /// Goes before each part of an array or an object.
    fn separate(&mut self, cx: &mut Cx, written: usize) -> Result<()> {
        if written > 0 {
            self.out.append(&self.options.item_separator);
        }
        self.new_line(cx)
    }

    fn array(&mut self, cx: &mut Cx, items: &Value) -> Result<usize> {
        let mut index = 0;
        iteration::for_each(cx, items, |cx, item| {
            self.separate(cx, index)?;
            let note = |cx: &mut Cx| Ok(format!("when serializing {} item {index}", full_type_name(cx, items)));
            self.value(cx, &item).map_err(|raised| with_note(cx, raised, note))?;
            index += 1;
            Ok(())
        })?;
        Ok(index)
    }

    fn pairs(&self, cx: &mut Cx, object: &Value) -> Result<Vec<(Value, Value)>> {
        if let Some(dict) = object.as_dict().filter(|_| !self.options.sorts_keys) {
            return Ok(dict.pairs(cx));
        }
        let (items, listed) = (attribute::call_method(cx, object, "items", &[])?, List::new());
        list::extend(cx, &listed, &items)?;
        if self.options.sorts_keys {
            attribute::call_method(cx, &(&listed).into(), "sort", &[])?;
        }
        let split = |item: &Value| match item.as_tuple().map(|pair| &pair[..]) {
            Some([key, value]) => Some((key.clone(), value.clone())),
            _ => None,
        };
        let pairs: Option<_> = listed.items(cx).iter().map(split).collect();
        pairs.ok_or_else(|| creole_python_runtime::raise(cx, &errors::VALUE_ERROR, "items must return 2-tuples"))
    }

    fn object(&mut self, cx: &mut Cx, object: &Value) -> Result<usize> {
        let mut written = 0;
        for (key, value) in self.pairs(cx, object)? {
            let name =
                match unbox(&key).as_str().map_or_else(|| self.scalar(cx, &key), |name| Ok(Some(name.clone())))? {
                    Some(name) => name,
                    None if self.options.skips_keys => continue,
                    None => {
                        bail!(cx, TYPE_ERROR, "keys must be str, int, float, bool or None, not {}", type_name(cx, &key))
                    }
                };
            self.separate(cx, written)?;
            self.string(cx, &name)?;
            self.out.append(&self.options.key_separator);
            let note = |cx: &mut Cx| {
                Ok(format!("when serializing {} item {}", full_type_name(cx, object), protocol::repr(cx, &key)?))
            };
            self.value(cx, &value).map_err(|raised| with_note(cx, raised, note))?;
            written += 1;
        }
        Ok(written)
    }

    fn value(&mut self, cx: &mut Cx, value: &Value) -> Result<()> {
        if let Some(text) = unbox(value).as_str() {
            return self.string(cx, text);
        } else if let Some(text) = self.scalar(cx, value)? {
            self.out.append(&text);
            return Ok(());
        } else if self.options.checks_cycles && !self.open.insert(value.bits()) {
            bail!(cx, VALUE_ERROR, "Circular reference detected");
        }
        cx.check_depth()?;
        cx.reserve(self.out.len(), 1)?;
        let is_object = dict::subject(value).is_some();
        if is_object || matches!(unbox(value).tag(), Tag::List | Tag::ListView | Tag::Tuple) {
            self.out.push(if is_object { "{" } else { "[" });
            self.level += 1;
            let written = if is_object { self.object(cx, value) } else { self.array(cx, value) }?;
            self.level -= 1;
            if written > 0 {
                self.new_line(cx)?;
            }
            self.out.push(if is_object { "}" } else { "]" });
        } else {
            let plain = protocol::call(cx, &self.options.default, std::slice::from_ref(value))?;
            let note = |cx: &mut Cx| Ok(format!("when serializing {} object", full_type_name(cx, value)));
            self.value(cx, &plain).map_err(|raised| with_note(cx, raised, note))?;
        }
        self.open.remove(&value.bits());
        Ok(())
    }
}

#[builtins]
impl Methods {
    fn __new__(
        cx: &mut Cx,
        _class: &Value,
        markers: &Value,
        default: Value,
        encoder: Value,
        indent: Option<Str>,
        key_separator: Str,
        item_separator: Str,
        sort_keys: bool,
        skipkeys: bool,
        allow_nan: bool,
    ) -> Result<Native<Encoder>> {
        if !markers.is_null() && dict::subject(markers).is_none() {
            bail!(cx, TYPE_ERROR, "make_encoder() argument 1 must be dict or None, not {}", type_name(cx, markers));
        }
        let name = encoder.payload::<Function>().and_then(|function| function.code.builtin).map(|builtin| builtin.name);
        let is_ascii = name.filter(|name| name.starts_with("encode_basestring")).map(|name| name.ends_with("ascii"));
        let (checks_cycles, sorts_keys, skips_keys, allows_nan) = (!markers.is_null(), sort_keys, skipkeys, allow_nan);
        Ok(ENCODER.make(
            cx,
            Encoder {
                checks_cycles,
                default,
                quote: encoder,
                is_ascii,
                indent,
                key_separator,
                item_separator,
                sorts_keys,
                skips_keys,
                allows_nan,
            },
        ))
    }

    fn __call__(cx: &mut Cx, this: Native<Encoder>, obj: &Value, level: i64) -> Result<Tuple> {
        let mut writer = Writer {
            options: &this,
            out: Str::with_capacity(64),
            level: level.max(0) as usize,
            open: HashSet::default(),
        };
        writer.value(cx, obj).map(|()| Tuple::new([writer.out]))
    }
}

fn quoted(text: &Str, is_ascii: bool) -> Str {
    let mut out = Str::with_capacity(text.len() + 2);
    quote(&mut out, text, is_ascii);
    out
}

#[builtins]
impl Functions {
    fn encode_basestring(string: Str) -> Str {
        quoted(&string, false)
    }

    fn encode_basestring_ascii(string: Str) -> Str {
        quoted(&string, true)
    }
}
