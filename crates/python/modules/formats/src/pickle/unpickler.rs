//! `Unpickler`, `load` and `loads`.

use super::code::*;
use super::source::Source;
use super::{HIGHEST_PROTOCOL, corrupt, helper};
use creole_heap::{Dict, List, Locked, Native, Str, Trace, Tuple, Value};
use creole_python_runtime::buffer::Readable;
use creole_python_runtime::native::type_name;
use creole_python_runtime::types::text::codec;
use creole_python_runtime::types::{bytes, float, int, memory_view, set};
use creole_python_runtime::{PYTHON, TypeDef, attribute, bail, buffer, import, iteration, mapping, protocol, unbox};
use creole_vm::{Arguments, Cx, Keywords, Result, Type, builtins};

pub static UNPICKLER: TypeDef = TypeDef {
    module: "_pickle",
    methods: &[Methods::BUILTINS],
    getters: &[Getters::BUILTINS],
    setters: &[Setters::BUILTINS],
    has_dict: true,
    ..TypeDef::with_payload::<Locked<Unpickler>>("Unpickler")
};

#[derive(Clone, Default, Trace)]
struct Unpickler {
    file: Option<[Value; 2]>,
    protocol: u8,
    fixes_imports: bool,
    encoding: Option<Str>,
    errors: Option<Str>,
    buffers: Option<Value>,
    memo: Dict,
}

type This = Native<Locked<Unpickler>>;

struct Machine {
    this: Value,
    options: Unpickler,
    source: Source,
    stack: Vec<Value>,
    marks: Vec<usize>,
}

fn decode(cx: &mut Cx, bytes: &Str, encoding: &str) -> Result<Value> {
    if bytes.is_utf8() && encoding == "utf-8" {
        Ok(bytes.into())
    } else {
        codec::decode(cx, bytes, Some(encoding.into()), Some("surrogatepass".into())).map(Value::from)
    }
}

fn integer(cx: &mut Cx, digits: &[u8]) -> Result<Value> {
    let class = int::INT.value(cx);
    protocol::call(cx, &class, &[Value::bytes(digits)])
}

impl Machine {
    fn run(cx: &mut Cx, this: This, data: Str) -> Result<Value> {
        this.get_mut(cx).protocol = 0;
        let options = this.cloned(cx);
        let source = Source { ahead: data, at: 0, file: options.file.clone() };
        let mut machine = Self { this: (&this).into(), options, source, stack: Vec::new(), marks: Vec::new() };
        loop {
            if !machine.source.fetch(cx, 1)? {
                bail!(cx, EOF_ERROR, "Ran out of input");
            }
            match machine.source.take(cx, 1)?[0] {
                STOP => return machine.pop(cx),
                PROTO => match machine.source.take(cx, 1)?[0] {
                    protocol @ ..=HIGHEST_PROTOCOL => this.get_mut(cx).protocol = protocol,
                    protocol => bail!(cx, VALUE_ERROR, "unsupported pickle protocol: {protocol}"),
                },
                code => machine.perform(cx, code)?,
            }
        }
    }

    /// Where the last so many values start.
    fn reach(&self, cx: &mut Cx, count: usize) -> Result<usize> {
        match self.stack.len().checked_sub(count).filter(|start| self.marks.last().is_none_or(|mark| mark <= start)) {
            Some(start) => Ok(start),
            None => {
                corrupt(cx, if self.marks.is_empty() { "unpickling stack underflow" } else { "unexpected MARK found" })
            }
        }
    }

    fn last(&mut self, cx: &mut Cx, count: usize) -> Result<Vec<Value>> {
        self.reach(cx, count).map(|start| self.stack.split_off(start))
    }

    fn pop(&mut self, cx: &mut Cx) -> Result<Value> {
        self.reach(cx, 1).map(|_| self.stack.pop().into())
    }

    fn top(&self, cx: &mut Cx) -> Result<Value> {
        self.reach(cx, 1).map(|last| self.stack[last].clone())
    }

    fn marked(&mut self, cx: &mut Cx) -> Result<Vec<Value>> {
        self.marks.pop().map_or_else(|| corrupt(cx, "could not find MARK"), |mark| Ok(self.stack.split_off(mark)))
    }

    fn index(&mut self, cx: &mut Cx, code: u8) -> Result<Value> {
        match code {
            MEMOIZE => Ok(self.options.memo.len(cx).into()),
            GET | PUT => self.source.line(cx).and_then(|line| integer(cx, &line)),
            _ => self.source.number(cx, if matches!(code, BINGET | BINPUT) { 1 } else { 4 }).map(Value::from),
        }
    }

    fn set_items(cx: &mut Cx, target: &Value, items: &[Value]) -> Result<()> {
        if !items.len().is_multiple_of(2) {
            return corrupt(cx, "odd number of items for SETITEMS");
        }
        items.chunks(2).try_for_each(|pair| protocol::set_item(cx, target, &pair[0], pair[1].clone()))
    }

    /// The instructions that push nothing.
    fn perform(&mut self, cx: &mut Cx, code: u8) -> Result<()> {
        match code {
            MARK => self.marks.push(self.stack.len()),
            POP if self.marks.last() == Some(&self.stack.len()) => drop(self.marks.pop()),
            POP => drop(self.pop(cx)?),
            POP_MARK => drop(self.marked(cx)?),
            FRAME => {
                let size = self.source.number(cx, 8)?;
                self.source.take(cx, size)?;
                self.source.at -= size;
            }
            PUT | BINPUT | LONG_BINPUT | MEMOIZE => match (self.index(cx, code)?, self.top(cx)?) {
                (index, _) if index.as_int() < Some(0) => bail!(cx, VALUE_ERROR, "negative PUT argument"),
                (index, value) => mapping::insert(cx, &self.options.memo, index, value)?,
            },
            APPEND | APPENDS | ADDITEMS => {
                let (items, target) = (if code == APPEND { self.last(cx, 1) } else { self.marked(cx) }?, self.top(cx)?);
                let (many, one) = if code == ADDITEMS { ("update", "add") } else { ("extend", "append") };
                if let Some(list) = target.as_list().filter(|_| code != ADDITEMS) {
                    list.items_mut(cx).extend(items);
                } else if !items.is_empty() && attribute::find(cx, &target, &many.into())?.is_some() {
                    attribute::call_method(cx, &target, many, &[List::from_iter(items).into()])?;
                } else {
                    items
                        .into_iter()
                        .try_for_each(|item| attribute::call_method(cx, &target, one, &[item]).map(drop))?;
                }
            }
            SETITEM | SETITEMS => {
                let (items, target) =
                    (if code == SETITEM { self.last(cx, 2) } else { self.marked(cx) }?, self.top(cx)?);
                Self::set_items(cx, &target, &items)?;
            }
            BUILD => {
                let (state, target) = (self.pop(cx)?, self.top(cx)?);
                Self::build(cx, &target, &state)?;
            }
            _ => self.scalar(cx, code).map(|value| self.stack.push(value))?,
        }
        Ok(())
    }

    fn build(cx: &mut Cx, target: &Value, state: &Value) -> Result<()> {
        if let Some(restore) = attribute::find(cx, target, &"__setstate__".into())? {
            return protocol::call(cx, &restore, std::slice::from_ref(state)).map(drop);
        }
        let (attributes, slots) = match state.as_tuple().map(|pair| &pair[..]) {
            Some([attributes, slots]) => (attributes, Some(slots)),
            _ => (state, None),
        };
        if !attributes.is_null() {
            let Some(attributes) = unbox(attributes).as_dict() else { return corrupt(cx, "state is not a dictionary") };
            let own = attribute::named(cx, target, "__dict__")?;
            for (name, value) in attributes.pairs(cx) {
                let name = name.as_str().map_or(name.clone(), |name| cx.intern(name).into());
                protocol::set_item(cx, &own, &name, value)?;
            }
        }
        match slots.map(|slots| unbox(slots).as_dict()) {
            Some(None) => corrupt(cx, "slot state is not a dictionary"),
            slots => {
                slots.flatten().map(|it| it.pairs(cx)).into_iter().flatten().try_for_each(|(name, value)| match unbox(
                    &name,
                )
                .as_str()
                {
                    Some(name) => attribute::set(cx, target, name, value),
                    None => bail!(cx, TYPE_ERROR, "attribute name must be string, not '{}'", type_name(cx, &name)),
                })
            }
        }
    }

    /// A string of Python 2's.
    fn old_string(&self, cx: &mut Cx, bytes: Str) -> Result<Value> {
        match self.options.encoding.clone().unwrap_or_else(|| "ascii".into()) {
            encoding if encoding == "bytes" => Ok(Value::bytes(bytes)),
            encoding => codec::decode(cx, &bytes, Some(encoding), self.options.errors.clone()).map(Value::from),
        }
    }

    fn signed_count(&mut self, cx: &mut Cx, what: &str) -> Result<Str> {
        match self.source.number(cx, 4)? {
            count if count > i32::MAX as usize => corrupt(cx, format!("{what} pickle has negative byte count")),
            count => self.source.take(cx, count).map(Str::new),
        }
    }

    fn scalar(&mut self, cx: &mut Cx, code: u8) -> Result<Value> {
        let width = |codes: [u8; 3]| [1, 4, 8][codes.iter().position(|&known| known == code).unwrap_or(0)];
        Ok(match code {
            NONE => Value::NULL,
            NEWTRUE | NEWFALSE => (code == NEWTRUE).into(),
            BININT1 | BININT2 => self.source.number(cx, if code == BININT1 { 1 } else { 2 })?.into(),
            BININT => (self.source.number(cx, 4)? as i32).into(),
            INT | LONG => match &self.source.line(cx)?[..] {
                line @ (b"00" | b"01") if code == INT => (line == b"01").into(),
                line => integer(cx, line.strip_suffix(b"L").unwrap_or(line))?,
            },
            LONG1 | LONG4 => {
                let digits = if code == LONG1 { self.source.counted(cx, 1) } else { self.signed_count(cx, "LONG") }?;
                int::from_big(cx, num_bigint::BigInt::from_signed_bytes_le(&digits))
            }
            FLOAT => self.source.line(cx).and_then(|line| float::convert(cx, &Value::bytes(line)))?.into(),
            BINFLOAT => f64::from_be_bytes(buffer::item_bytes(self.source.take(cx, 8)?)).into(),
            STRING => match &self.source.line(cx)?[..] {
                [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => {
                    let decoded = import::call(cx, "_codecs", "escape_decode", &[Value::bytes(inner)])?;
                    let bytes =
                        protocol::item(cx, &decoded, &Value::int(0)).and_then(|bytes| buffer::read(cx, &bytes))?;
                    self.old_string(cx, bytes.to_str())?
                }
                _ => return corrupt(cx, "the STRING opcode argument must be quoted"),
            },
            BINSTRING => self.signed_count(cx, "BINSTRING").and_then(|bytes| self.old_string(cx, bytes))?,
            SHORT_BINSTRING => self.source.counted(cx, 1).and_then(|bytes| self.old_string(cx, bytes))?,
            UNICODE => self.source.line(cx).and_then(|line| decode(cx, &line, "raw-unicode-escape"))?,
            SHORT_BINUNICODE | BINUNICODE | BINUNICODE8 => self
                .source
                .counted(cx, width([SHORT_BINUNICODE, BINUNICODE, BINUNICODE8]))
                .and_then(|it| decode(cx, &it, "utf-8"))?,
            SHORT_BINBYTES | BINBYTES | BINBYTES8 => {
                Value::bytes(self.source.counted(cx, width([SHORT_BINBYTES, BINBYTES, BINBYTES8]))?)
            }
            BYTEARRAY8 => self.source.counted(cx, 8).map(|data| bytes::new_array(cx, &data))?,
            _ => return self.compound(cx, code),
        })
    }

    fn global(&mut self, cx: &mut Cx) -> Result<Value> {
        let (module, name) = (self.source.line(cx)?, self.source.line(cx)?);
        let names = [codec::decode(cx, &module, None, None)?.into(), codec::decode(cx, &name, None, None)?.into()];
        attribute::call_method(cx, &self.this, "find_class", &names)
    }

    fn new_object(&mut self, cx: &mut Cx, takes_keywords: bool) -> Result<Value> {
        let (parts, name) =
            (self.last(cx, 2 + usize::from(takes_keywords))?, if takes_keywords { "NEWOBJ_EX" } else { "NEWOBJ" });
        let keywords = parts.get(2).map(|keywords| unbox(keywords).as_dict().cloned());
        let (complaint, culprit) = match (Type::from_value(&parts[0]), unbox(&parts[1]).as_tuple(), &keywords) {
            (None, ..) => ("class argument must be a type", &parts[0]),
            (_, None, _) => ("args argument must be a tuple", &parts[1]),
            (.., Some(None)) => ("kwargs argument must be a dict", &parts[2]),
            (_, Some(arguments), _) => {
                let (new, named) =
                    (attribute::named(cx, &parts[0], "__new__")?, Keywords(keywords.flatten()).pairs(cx));
                return cx.call_from(
                    &PYTHON,
                    &new,
                    Arguments::new(parts[..1].iter().chain(arguments.iter())).with_named(named),
                );
            }
        };
        let kind = type_name(cx, culprit);
        corrupt(cx, format!("{name} {complaint}, not {kind}"))
    }

    fn compound(&mut self, cx: &mut Cx, code: u8) -> Result<Value> {
        Ok(match code {
            DUP => self.top(cx)?,
            GET | BINGET | LONG_BINGET => {
                let index = self.index(cx, code)?;
                let Some(value) = mapping::get(cx, &self.options.memo, &index)? else {
                    let index = protocol::repr(cx, &index)?;
                    return corrupt(cx, format!("Memo value not found at index {index}"));
                };
                value
            }
            EMPTY_TUPLE => Tuple::empty().into(),
            TUPLE1..=TUPLE3 => Tuple::new(self.last(cx, usize::from(code - TUPLE1) + 1)?).into(),
            TUPLE => Tuple::new(self.marked(cx)?).into(),
            EMPTY_LIST => List::new().into(),
            LIST => List::from_iter(self.marked(cx)?).into(),
            EMPTY_DICT => Dict::new().into(),
            DICT => {
                let (dict, items) = (Dict::new().into(), self.marked(cx)?);
                Self::set_items(cx, &dict, &items).map(|()| dict)?
            }
            EMPTY_SET => set::from_iterable(cx, &Tuple::empty().into())?,
            FROZENSET => {
                let (class, items) = (set::FROZEN_SET.value(cx), Tuple::new(self.marked(cx)?));
                protocol::call(cx, &class, &[items.into()])?
            }
            GLOBAL => self.global(cx)?,
            STACK_GLOBAL => match self.last(cx, 2)? {
                names if names.iter().all(|name| name.as_str().is_some()) => {
                    attribute::call_method(cx, &self.this, "find_class", &names)?
                }
                _ => return corrupt(cx, "STACK_GLOBAL requires str"),
            },
            EXT1 | EXT2 | EXT4 => {
                let number = self.source.number(cx, 1 << (code - EXT1))? as i32;
                helper(cx, "extension", &[self.this.clone(), number.into()])?
            }
            INST | OBJ => {
                let mut arguments = self.marked(cx)?;
                let class = match code {
                    INST => self.global(cx)?,
                    _ if arguments.is_empty() => return corrupt(cx, "unpickling stack underflow"),
                    _ => arguments.remove(0),
                };
                helper(cx, "instantiate", &[class, Tuple::new(arguments).into()])?
            }
            NEWOBJ | NEWOBJ_EX => self.new_object(cx, code == NEWOBJ_EX)?,
            REDUCE => {
                let parts = self.last(cx, 2)?;
                let Some(arguments) = unbox(&parts[1]).as_tuple() else {
                    bail!(cx, TYPE_ERROR, "argument list must be a tuple")
                };
                protocol::call(cx, &parts[0], arguments)?
            }
            PERSID | BINPERSID => {
                let id = if code == PERSID { self.source.line(cx)?.into() } else { self.pop(cx)? };
                if code == PERSID && !id.as_str().is_some_and(Str::is_ascii) {
                    return corrupt(cx, "persistent IDs in protocol 0 must be ASCII strings");
                }
                attribute::call_method(cx, &self.this, "persistent_load", &[id])?
            }
            NEXT_BUFFER => {
                match self.options.buffers.as_ref().map(|buffers| iteration::next(cx, buffers)).transpose()? {
                    None => {
                        return corrupt(
                            cx,
                            "pickle stream refers to out-of-band data but no *buffers* argument was given",
                        );
                    }
                    Some(None) => return corrupt(cx, "not enough out-of-band buffers"),
                    Some(Some(buffer)) => buffer,
                }
            }
            READONLY_BUFFER => {
                let (class, data) = (memory_view::MEMORY_VIEW.value(cx), self.pop(cx)?);
                let view = protocol::call(cx, &class, std::slice::from_ref(&data))?;
                let is_read_only = view.payload::<buffer::View>().is_some_and(|view| view.layout.is_read_only);
                if is_read_only { data } else { attribute::call_method(cx, &view, "toreadonly", &[])? }
            }
            _ => return corrupt(cx, format!("invalid load key, '{}'.", code.escape_ascii())),
        })
    }
}

fn prepare(
    cx: &mut Cx,
    file: Option<&Value>,
    fixes_imports: bool,
    [encoding, errors]: [Option<Str>; 2],
    buffers: Option<&Value>,
) -> Result<Unpickler> {
    let mut methods =
        |file| Ok(attribute::find(cx, file, &"read".into())?.zip(attribute::find(cx, file, &"readline".into())?));
    let file = match file.map(&mut methods).transpose()? {
        Some(None) => bail!(cx, TYPE_ERROR, "file must have 'read' and 'readline' attributes"),
        methods => methods.flatten().map(Into::into),
    };
    let buffers = buffers.filter(|it| !it.is_null()).map(|buffers| iteration::iterator(cx, buffers)).transpose()?;
    Ok(Unpickler { file, fixes_imports, encoding, errors, buffers, ..Unpickler::default() })
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<This> {
        UNPICKLER.make_as(cx, class, Locked::default())
    }

    fn __init__(
        cx: &mut Cx,
        this: This,
        file: &Value,
        #[named]
        #[default(true)]
        fix_imports: bool,
        #[named] encoding: Option<Str>,
        #[named] errors: Option<Str>,
        #[named] buffers: Option<&Value>,
    ) -> Result<()> {
        prepare(cx, Some(file), fix_imports, [encoding, errors], buffers).map(|options| this.set(cx, options))
    }

    fn load(cx: &mut Cx, this: This) -> Result<Value> {
        if this.get(cx).file.is_none() {
            return corrupt(
                cx,
                format!("Unpickler.__init__() was not called by {}.__init__()", Type::of_object(this.object()).name),
            );
        }
        Machine::run(cx, this, Str::empty())
    }

    fn find_class(cx: &mut Cx, this: This, module_name: Value, global_name: Value) -> Result<Value> {
        let Unpickler { protocol, fixes_imports, .. } = *this.get(cx);
        helper(cx, "find", &[module_name, global_name, i64::from(protocol).into(), fixes_imports.into()])
    }

    fn persistent_load(cx: &mut Cx, _this: This, _pid: &Value) -> Result<()> {
        corrupt(cx, "A load persistent id instruction was encountered, but no persistent_load function was specified.")
    }
}

#[builtins]
impl Getters {
    fn memo(cx: &mut Cx, this: This) -> Dict {
        this.get(cx).memo.clone()
    }
}

#[builtins]
impl Setters {
    fn memo(cx: &mut Cx, this: This, memo: Dict) -> Result<()> {
        match memo.iter(cx).map(|(index, _)| index.as_int()).min() {
            Some(None) => bail!(cx, TYPE_ERROR, "memo key must be integers"),
            Some(Some(..0)) => bail!(cx, VALUE_ERROR, "memo key must be positive integers."),
            _ => this.get_mut(cx).memo = memo.copy(cx),
        }
        Ok(())
    }
}

#[builtins]
impl Functions {
    fn load(
        cx: &mut Cx,
        file: &Value,
        #[named]
        #[default(true)]
        fix_imports: bool,
        #[named] encoding: Option<Str>,
        #[named] errors: Option<Str>,
        #[named] buffers: Option<&Value>,
    ) -> Result<Value> {
        let this = prepare(cx, Some(file), fix_imports, [encoding, errors], buffers)
            .map(|it| UNPICKLER.make(cx, Locked::new(it)))?;
        Machine::run(cx, this, Str::empty())
    }

    fn loads(
        cx: &mut Cx,
        data: Readable,
        #[named]
        #[default(true)]
        fix_imports: bool,
        #[named] encoding: Option<Str>,
        #[named] errors: Option<Str>,
        #[named] buffers: Option<&Value>,
    ) -> Result<Value> {
        let this = prepare(cx, None, fix_imports, [encoding, errors], buffers)
            .map(|it| UNPICKLER.make(cx, Locked::new(it)))?;
        Machine::run(cx, this, data.0.to_str())
    }
}
