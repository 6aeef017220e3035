//! Creole's values into messages, and back. They are in Python's form.

use super::{exports, proxies, side};
use crate::message::{DEEPEST, Form, Memory, Message, Reader, Reference, Token};
use creole_heap::{Dict, HashMap, Heap, Kind, List, Str, Tuple, Value};
use creole_python_runtime::buffer::{Format, Layout, Outside, View};
use creole_python_runtime::types::{memory_view::MEMORY_VIEW, slice};
use creole_python_runtime::{PYTHON, bail, iteration, mapping};
use creole_vm::{Cx, Result};
use std::sync::Arc;

#[derive(Default)]
pub struct Writer {
    pub message: Message,
    /// Each container is kept alive, so that no other takes its address.
    remembered: Option<HashMap<u64, (usize, Value)>>,
    count: usize,
}

impl Writer {
    pub fn reusing(message: Message) -> Self {
        Self { message, ..Self::default() }
    }
    /// Only a container that something else holds too can come again. Views are made anew whenever they are read.
    fn remember(&mut self, container: &Value) {
        if container.as_cell().is_none() && container.count() > 1 {
            self.remembered.get_or_insert_default().insert(container.bits(), (self.count, container.clone()));
        }
        self.count += 1;
    }

    fn write_items(&mut self, cx: &mut Cx, token: Token, items: &[Value], depth: usize) -> Result<()> {
        self.message.tokens.push(token);
        // An array may hold another many times over, and so be far larger as a copy.
        cx.reserve(self.message.size(), 1)?;
        items.iter().try_for_each(|item| self.write(cx, item, depth + 1))
    }

    fn write_container(&mut self, cx: &mut Cx, container: &Value, depth: usize) -> Result<()> {
        if let Some(&(number, _)) = self.remembered.as_ref().and_then(|known| known.get(&container.bits())) {
            self.message.tokens.push(Token::Again(number));
            return Ok(());
        } else if let Some(items) = container.as_tuple() {
            return self.write_items(cx, Token::Tuple(items.len()), items, depth).map(|()| self.remember(container));
        }
        self.remember(container);
        if matches!(container.kind(), Kind::List(_) | Kind::ListView(_)) {
            let items = iteration::collect(cx, container)?;
            return self.write_items(cx, Token::List(items.len()), &items, depth);
        }
        let all: Vec<_> = mapping::pairs(cx, container)?.into_iter().flatten().flat_map(<[Value; 2]>::from).collect();
        self.write_items(cx, Token::Dict(all.len() / 2), &all, depth)
    }

    #[inline]
    pub fn write(&mut self, cx: &mut Cx, value: &Value, depth: usize) -> Result<()> {
        let Some(handle) = value.payload::<proxies::Handle>() else { return self.write_any(cx, value, depth) };
        self.message.tokens.push(Token::Theirs(handle.reference().clone(), Form::Bare));
        Ok(())
    }

    fn write_any(&mut self, cx: &mut Cx, value: &Value, depth: usize) -> Result<()> {
        let token = match value.kind() {
            _ if depth > DEEPEST => bail!(cx, RECURSION_ERROR, "a value is nested too deeply to enter CPython"),
            Kind::Null | Kind::Unset => Token::None,
            Kind::Bool(truth) => Token::Bool(truth),
            Kind::Int(number) => Token::Int(number),
            Kind::Float(number) => Token::Float(number),
            Kind::Str(text) => self.message.with_bytes(Token::Text, text),
            Kind::Bytes(bytes) => self.message.with_bytes(Token::Bytes, bytes),
            Kind::Object(_) => match (proxies::reference_of(cx, value), value.payload::<slice::Slice>()) {
                (Some(reference), _) if value.payload::<creole_vm::Thrown>().is_none() => {
                    Token::Theirs(reference, Form::Bare)
                }
                (_, Some(it)) => {
                    return self.write_items(
                        cx,
                        Token::Slice,
                        &[&it.start, &it.stop, &it.step].map(Value::clone),
                        depth,
                    );
                }
                _ => {
                    let parts =
                        side(cx, "pack", std::slice::from_ref(value))?.as_tuple().cloned().unwrap_or_else(Tuple::empty);
                    return self.write_items(cx, Token::Packed(parts.len()), &parts, depth);
                }
            },
            Kind::Array(_) => {
                return PYTHON.rules.admit(cx, value.clone()).and_then(|view| self.write(cx, &view, depth));
            }
            _ => return self.write_container(cx, value, depth),
        };
        self.message.tokens.push(token);
        Ok(())
    }
}

struct Span {
    _owner: Arc<Reference>,
    start: *mut u8,
    length: usize,
}

impl Outside for Span {
    fn bytes<'a>(&'a self, _: &'a Heap) -> &'a [u8] {
        // SAFETY: the owner keeps the bytes in place. Only a thread of CPython's could write them meanwhile, as it could
        // under any reader of a buffer there.
        if self.length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.start, self.length) } }
    }

    fn write(&self, _: &mut Heap, offset: usize, bytes: &[u8]) {
        if !bytes.is_empty() && self.length.checked_sub(offset).is_some_and(|room| bytes.len() <= room) {
            // SAFETY: the place lies within the span, and `copy` allows overlap. No read-only view calls this.
            unsafe { std::ptr::copy(bytes.as_ptr(), self.start.add(offset), bytes.len()) }
        }
    }
}

fn view_of(cx: &mut Cx, memory: &Memory) -> Value {
    let &Memory { start, length, stride, is_read_only, .. } = memory;
    let whole = View::of_outside(cx, Box::new(Span { _owner: memory.owner.clone(), start: start as *mut u8, length }));
    let mut layout =
        Layout { offset: 0, format: Format(memory.format), shape: memory.shape.clone(), stride, is_read_only };
    layout.offset = if stride < 0 { length - layout.row_size() } else { 0 };
    let view = whole.with_layout(cx, layout);
    MEMORY_VIEW.make(cx, view).into()
}

pub struct Values<'a> {
    pub reader: Reader<'a>,
    remembered: Vec<Value>,
}

impl<'a> Values<'a> {
    pub fn new(message: &'a Message) -> Self {
        Self { reader: message.reader(), remembered: Vec::new() }
    }

    fn read_many(&mut self, cx: &mut Cx, count: usize) -> Result<Vec<Value>> {
        cx.reserve(count, size_of::<Value>())?;
        (0..count).map(|_| self.read(cx)).collect()
    }

    pub fn read(&mut self, cx: &mut Cx) -> Result<Value> {
        let (token, bytes) = self.reader.take();
        Ok(match *token {
            Token::None | Token::Slice => Value::NULL,
            Token::Bool(truth) => truth.into(),
            Token::Int(number) => number.into(),
            Token::Float(number) => number.into(),
            Token::Text(length) => cx.reserve(length, 1).map(|()| Str::new(bytes).into())?,
            Token::Bytes(length) => cx.reserve(length, 1).map(|()| Value::bytes(bytes))?,
            Token::Tuple(length) => {
                let tuple = Value::from(Tuple::new(self.read_many(cx, length)?));
                self.remembered.push(tuple.clone());
                tuple
            }
            Token::List(length) => {
                let list = List::new();
                self.remembered.push(list.clone().into());
                let items = self.read_many(cx, length)?;
                list.items_mut(cx).extend(items);
                list.into()
            }
            Token::Dict(length) => {
                let dict = Dict::new();
                self.remembered.push(dict.clone().into());
                for _ in 0..length {
                    let (key, value) = (self.read(cx)?, self.read(cx)?);
                    mapping::insert(cx, &dict, key, value)?;
                }
                dict.into()
            }
            Token::Again(number) => self.remembered[number].clone(),
            Token::Packed(length) => self.read_many(cx, length).and_then(|parts| side(cx, "unpack", &parts))?,
            Token::Theirs(ref reference, form) => proxies::proxy_for(cx, reference, form)?,
            Token::Ours(number) => exports::exported(cx, number)?,
            Token::Memory(ref memory) => view_of(cx, memory),
        })
    }
}
