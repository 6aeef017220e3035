//! CPython's values into messages, and back.

use super::api::api;
use super::object::{FEW, Gil, Object, Result};
use super::{name, side};
use crate::message::{DEEPEST, Form, Message, Reader, Reference, Token, lock};
use creole_heap::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

/// How the instances of a class cross. The numbers are those of `_cpython_side.classify`.
const BY_PROXY: i64 = 0;
const AS_FLOAT: i64 = 1;
const AS_CLASS: i64 = 2;
const AS_BARE: i64 = 3;
const AS_OURS: i64 = 4;

struct Crossing {
    instances: i64,
    /// Whether the class itself has a namesake on Creole, or stands for a class of Creole's.
    is_packed: bool,
    /// Keeps another class from taking its address.
    _class: Arc<Reference>,
}

fn crossing(gil: Gil<'_>, class: &Object<'_>) -> Result<(i64, bool)> {
    static KNOWN: LazyLock<Mutex<HashMap<usize, Crossing>>> = LazyLock::new(Mutex::default);
    if let Some(known) = lock(&KNOWN).get(&class.address()) {
        return Ok((known.instances, known.is_packed));
    }
    let answer = side(gil, b"classify")?.call(std::slice::from_ref(class))?;
    let numbers: Vec<_> = answer.items()?.filter_map(|item| item.as_int()).collect();
    let (instances, is_packed) = (numbers[0], numbers[1] != 0);
    lock(&KNOWN).insert(class.address(), Crossing { instances, is_packed, _class: class.clone().into_reference() });
    Ok((instances, is_packed))
}

pub struct Writer<'a> {
    gil: Gil<'a>,
    /// The worker that will read it.
    worker: u64,
    pub message: Message,
    /// Each container is kept alive, so that no other takes its address.
    remembered: Option<HashMap<usize, (usize, Object<'a>)>>,
    count: usize,
}

impl<'a> Writer<'a> {
    pub fn new(gil: Gil<'a>, worker: u64) -> Self {
        Self { gil, worker, message: Message::default(), remembered: None, count: 0 }
    }

    fn remember(&mut self, container: &Object<'a>) {
        self.remembered.get_or_insert_default().insert(container.address(), (self.count, container.clone()));
        self.count += 1;
    }

    fn write_items(&mut self, token: fn(usize) -> Token, tuple: &Object<'a>, depth: usize) -> Result<()> {
        let mut items = tuple.items()?;
        self.message.tokens.push(token(items.len()));
        items.try_for_each(|item| self.write(item, depth + 1))
    }

    fn write_container(&mut self, container: Object<'a>, class: usize, depth: usize) -> Result<()> {
        if let Some(&(number, _)) = self.remembered.as_ref().and_then(|known| known.get(&container.address())) {
            self.message.tokens.push(Token::Again(number));
            return Ok(());
        } else if class == api().PyTuple_Type {
            return self.write_items(Token::Tuple, &container, depth).map(|()| self.remember(&container));
        }
        self.remember(&container);
        if class == api().PyList_Type {
            return self.write_items(Token::List, &container.frozen()?, depth);
        }
        let all = container.keys_and_values();
        self.message.tokens.push(Token::Dict(all.len() / 2));
        all.into_iter().try_for_each(|item| self.write(item, depth + 1))
    }

    fn write_packed(&mut self, value: Object<'a>, depth: usize) -> Result<()> {
        let parts = side(self.gil, b"pack")?.call(&[value.clone(), self.gil.int(self.worker as i64)?])?;
        if parts.items()?.len() == 0 {
            let form = Form::Instance(value.class().address(), None);
            self.message.tokens.push(Token::Theirs(value.into_reference(), form));
            return Ok(());
        }
        self.write_items(Token::Packed, &parts, depth)
    }

    pub fn write(&mut self, value: Object<'a>, depth: usize) -> Result<()> {
        let (api, gil, class) = (api(), self.gil, value.class());
        let token = match (value.address(), class.address()) {
            _ if depth > DEEPEST => return Err(gil.refuse(true, c"a value is nested too deeply to leave CPython")),
            (own, _) if own == api._Py_NoneStruct => Token::None,
            (own, _) if own == api._Py_TrueStruct || own == api._Py_FalseStruct => {
                Token::Bool(own == api._Py_TrueStruct)
            }
            (_, own) if own == api.PyFloat_Type => Token::Float(value.as_float()),
            (_, own)
                if own == api.PyLong_Type
                    && let Some(number) = value.as_int() =>
            {
                Token::Int(number)
            }
            (_, own) if own == api.PyUnicode_Type => {
                return value.with_text(|text| self.message.push_bytes(Token::Text, text));
            }
            (_, own) if own == api.PyBytes_Type => {
                return value.with_bytes(|bytes| self.message.push_bytes(Token::Bytes, bytes));
            }
            (_, own) if [api.PyTuple_Type, api.PyList_Type, api.PyDict_Type].contains(&own) => {
                return self.write_container(value, own, depth);
            }
            (_, own) => match crossing(gil, &class)?.0 {
                BY_PROXY => Token::Theirs(value.into_reference(), Form::Instance(own, None)),
                AS_FLOAT => Token::Theirs(value.clone().into_reference(), Form::Instance(own, Some(value.as_float()))),
                AS_CLASS if !crossing(gil, &value)?.1 => Token::Theirs(value.into_reference(), Form::Class),
                AS_BARE => Token::Theirs(value.attribute(&name(gil, b"held")?)?.into_reference(), Form::Bare),
                AS_OURS => Token::Ours(value.attribute(&name(gil, b"number")?)?.as_int().unwrap_or(0) as u64),
                _ => return self.write_packed(value, depth),
            },
        };
        self.message.tokens.push(token);
        Ok(())
    }
}

pub struct Values<'a, 'm> {
    gil: Gil<'a>,
    pub reader: Reader<'m>,
    remembered: Vec<Object<'a>>,
}

impl<'a, 'm> Values<'a, 'm> {
    pub fn new(gil: Gil<'a>, message: &'m Message) -> Self {
        Self { gil, reader: message.reader(), remembered: Vec::new() }
    }

    /// Calls something with the next so many values, and with keywords if there is one more.
    pub fn pass_to(&mut self, callee: &Object<'a>, count: usize) -> Result<Object<'a>> {
        match (count <= FEW).then(|| self.reader.take_references(count)).flatten() {
            Some(arguments) => callee.call_with_few(arguments),
            None => callee.call_with(count, || (!self.reader.is_done()).then(|| self.read())),
        }
    }

    /// The same, after a first argument.
    pub fn pass_after(&mut self, callee: &Object<'a>, first: Object<'a>, count: usize) -> Result<Object<'a>> {
        let mut first = Some(Ok(first));
        callee.call_with(1 + count, || first.take().or_else(|| (!self.reader.is_done()).then(|| self.read())))
    }

    /// Calls something as a program does. A function that is written in Python may look for its caller's frame.
    pub fn call(&mut self, callee: Object<'a>, count: usize) -> Result<Object<'a>> {
        if super::WRITTEN_KINDS.get().is_some_and(|kinds| kinds.contains(&callee.class().address())) {
            return self.pass_after(&side(self.gil, b"enter")?, callee, count);
        }
        self.pass_to(&callee, count)
    }

    pub fn read(&mut self) -> Result<Object<'a>> {
        let (gil, (token, bytes)) = (self.gil, self.reader.take());
        match *token {
            Token::None | Token::Ours(_) | Token::Memory(_) => Ok(gil.none()),
            Token::Bool(truth) => Ok(gil.bool(truth)),
            Token::Int(number) => gil.int(number),
            Token::Float(number) => gil.float(number),
            Token::Text(_) => gil.text(bytes),
            Token::Bytes(_) => gil.bytes(bytes),
            Token::Tuple(length) => {
                gil.tuple(length, || self.read()).inspect(|tuple| self.remembered.push(tuple.clone()))
            }
            Token::List(length) => {
                let list = gil.list().inspect(|list| self.remembered.push(list.clone()))?;
                (0..length).try_for_each(|_| list.append(&self.read()?)).map(|()| list)
            }
            Token::Dict(length) => {
                let dict = gil.dict().inspect(|dict| self.remembered.push(dict.clone()))?;
                (0..length).try_for_each(|_| dict.insert(&self.read()?, &self.read()?)).map(|()| dict)
            }
            Token::Slice => gil.slice([self.read()?, self.read()?, self.read()?]),
            Token::Again(number) => Ok(self.remembered[number].clone()),
            Token::Packed(length) => {
                let parts = (0..length).map(|_| self.read()).collect::<Result<Vec<_>>>()?;
                side(gil, b"unpack")?.call(&parts)
            }
            Token::Theirs(ref reference, _) => Ok(gil.referred(reference)),
        }
    }
}
