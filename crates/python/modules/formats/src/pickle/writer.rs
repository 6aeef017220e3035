//! Writing the builtin values into a pickle.

use super::code::*;
use super::pickler::Pickler;
use super::refuse;
use crate::{full_type_name, with_note};
use creole_heap::{Kind, List, Tag, Tuple, Value};
use creole_python_runtime::types::{bytes, int, set};
use creole_python_runtime::{attribute, bail, buffer, import, iteration, mapping, protocol, type_of};
use creole_vm::{Cx, Result, Type};

/// A frame ends once it has this size, and data of this size stands outside any.
const FRAME_SIZE: usize = 64 << 10;
const BATCH: usize = 1000;

pub struct Writer {
    pub options: Pickler,
    /// What has not been passed to a file.
    done: Vec<u8>,
    frame: Vec<u8>,
}

impl Writer {
    /// Gives the pickle, unless it went to a file.
    pub fn dump(cx: &mut Cx, options: Pickler, value: &Value) -> Result<Vec<u8>> {
        let done = if options.protocol >= 2 { vec![PROTO, options.protocol] } else { Vec::new() };
        let mut writer = Self { options, done, frame: Vec::new() };
        writer.save(cx, value)?;
        writer.put([STOP]);
        writer.end_frame(cx).map(|()| writer.done)
    }

    fn end_frame(&mut self, cx: &mut Cx) -> Result<()> {
        if self.options.protocol >= 4 && self.frame.len() >= 4 {
            self.done.extend([FRAME].into_iter().chain((self.frame.len() as u64).to_le_bytes()));
        }
        cx.reserve(self.done.len() + self.frame.len(), 2)?;
        self.done.append(&mut self.frame);
        let Some(write) = &self.options.write else { return Ok(()) };
        protocol::call(cx, write, &[Value::bytes(std::mem::take(&mut self.done))]).map(drop)
    }

    pub fn put(&mut self, bytes: impl AsRef<[u8]>) {
        self.frame.extend_from_slice(bytes.as_ref());
    }

    /// Writes a number with the first of the codes whose width holds it.
    pub fn put_number(&mut self, codes: &[(u8, usize)], number: usize) {
        let fitting = codes.iter().find(|(_, width)| *width == 8 || number >> (8 * width) == 0);
        let &(code, width) = fitting.unwrap_or(&codes[codes.len() - 1]);
        self.put([code]);
        self.put(&number.to_le_bytes()[..width]);
    }

    fn put_data(&mut self, cx: &mut Cx, codes: &[(u8, usize)], data: &[u8]) -> Result<()> {
        let stands_alone = data.len() >= FRAME_SIZE && self.options.protocol >= 4;
        if stands_alone {
            self.end_frame(cx)?;
        }
        self.put_number(codes, data.len());
        if stands_alone {
            self.done.append(&mut self.frame);
            self.end_frame(cx)?;
            self.done.extend_from_slice(data);
            return self.end_frame(cx);
        }
        self.put(data);
        Ok(())
    }

    pub fn memoize(&mut self, cx: &mut Cx, value: &Value) -> Result<()> {
        let index = self.options.memo.len(cx);
        match self.options.protocol {
            _ if self.options.is_fast => return Ok(()),
            0 => self.put(format!("p{index}\n")),
            1..=3 => self.put_number(&[(BINPUT, 1), (LONG_BINPUT, 4)], index),
            _ => self.put([MEMOIZE]),
        }
        mapping::insert(cx, &self.options.memo, identity(value), Tuple::new([index.into(), value.clone()]).into())
    }

    /// If the value is in the memo, writes some codes and then a reference to it.
    pub fn recall(&mut self, cx: &mut Cx, value: &Value, before: &[u8]) -> Result<bool> {
        let entry = mapping::get(cx, &self.options.memo, &identity(value))?;
        let Some(index) = entry.and_then(|entry| entry.as_tuple()?.first()?.as_int()) else { return Ok(false) };
        self.put(before);
        match self.options.protocol {
            0 => self.put(format!("g{index}\n")),
            _ => self.put_number(&[(BINGET, 1), (LONG_BINGET, 4)], index as usize),
        }
        Ok(true)
    }

    pub fn save(&mut self, cx: &mut Cx, value: &Value) -> Result<()> {
        if self.frame.len() >= FRAME_SIZE {
            self.end_frame(cx)?;
        }
        let hook = self.options.persistent_id.as_ref();
        match hook
            .map(|hook| protocol::call(cx, hook, std::slice::from_ref(value)))
            .transpose()?
            .filter(|id| !id.is_null())
        {
            None => self.save_itself(cx, value),
            Some(id) if self.options.protocol > 0 => self.save_itself(cx, &id).map(|()| self.put([BINPERSID])),
            Some(id) => match protocol::text(cx, &id)? {
                id if id.is_ascii() => self.line(PERSID, &id),
                _ => refuse(cx, "persistent IDs in protocol 0 must be ASCII strings"),
            },
        }
    }

    /// Saves a part of a whole, which an error will name.
    pub fn save_part(
        &mut self,
        cx: &mut Cx,
        whole: Option<&Value>,
        value: &Value,
        part: impl FnOnce(&mut Cx) -> Result<String>,
    ) -> Result<()> {
        self.save(cx, value).map_err(|raised| match whole {
            Some(whole) => {
                with_note(cx, raised, |cx| Ok(format!("when serializing {} {}", full_type_name(cx, whole), part(cx)?)))
            }
            None => raised,
        })
    }

    fn line(&mut self, code: u8, text: &[u8]) -> Result<()> {
        self.put([&[code], text, b"\n"].concat());
        Ok(())
    }

    fn save_itself(&mut self, cx: &mut Cx, value: &Value) -> Result<()> {
        let protocol = self.options.protocol;
        match value.kind() {
            Kind::Null => self.put([NONE]),
            Kind::Bool(truth) if protocol >= 2 => self.put([if truth { NEWTRUE } else { NEWFALSE }]),
            Kind::Bool(truth) => self.put(if truth { "I01\n" } else { "I00\n" }),
            Kind::Int(number @ 0..0x10000) if protocol > 0 => {
                self.put_number(&[(BININT1, 1), (BININT2, 2)], number as usize)
            }
            Kind::Int(number) if i32::try_from(number).is_ok() => match protocol {
                0 => self.put(format!("I{number}\n")),
                _ => self.put_number(&[(BININT, 4)], number as u32 as usize),
            },
            Kind::Float(_) if protocol == 0 => self.line(FLOAT, &protocol::repr(cx, value)?)?,
            Kind::Float(number) => self.put([&[BINFLOAT][..], &number.to_be_bytes()].concat()),
            _ if type_of(cx, value) == int::INT.get(cx) => match int::Integer::of(value).filter(|_| protocol >= 2) {
                Some(number) => self.put_data(cx, &[(LONG1, 1), (LONG4, 4)], &number.big().to_signed_bytes_le())?,
                None => self.put(format!("L{}L\n", protocol::repr(cx, value)?)),
            },
            _ if self.recall(cx, value, &[])? => {}
            _ => return cx.check_depth().and_then(|()| self.save_container(cx, value)),
        }
        Ok(())
    }

    fn save_container(&mut self, cx: &mut Cx, value: &Value) -> Result<()> {
        let (protocol, class) = (self.options.protocol, type_of(cx, value));
        match value.kind() {
            Kind::Str(text) if protocol == 0 => {
                let escaped = text.code_points().flat_map(|code| match code {
                    0x10000.. => format!("\\U{code:08x}").into_bytes(),
                    0x100.. | 0 | 0x0A | 0x0D | 0x1A | 0x5C => format!("\\u{code:04x}").into_bytes(),
                    _ => vec![code as u8],
                });
                self.line(UNICODE, &escaped.collect::<Vec<_>>())?;
            }
            Kind::Str(text) => self.put_data(
                cx,
                &[(SHORT_BINUNICODE, 1), (BINUNICODE, 4), (BINUNICODE8, 8)][usize::from(protocol < 4)..],
                text,
            )?,
            Kind::Bytes(data) if protocol >= 3 => {
                self.put_data(cx, &[(SHORT_BINBYTES, 1), (BINBYTES, 4), (BINBYTES8, 8)], data)?
            }
            Kind::Bytes(data) if data.is_empty() => return self.save_call(cx, value, class.value(), []),
            Kind::Bytes(_) => {
                let text = attribute::call_method(cx, value, "decode", &["latin-1".into()])?;
                let (encode, name) = (import::member(cx, "_codecs", "encode")?, cx.intern("latin1"));
                return self.save_call(cx, value, &encode, [text, name.into()]);
            }
            Kind::Tuple(items) => return self.save_tuple(cx, value, items),
            Kind::List(_) | Kind::ListView(_) => {
                self.put(if protocol == 0 { &[MARK, LIST][..] } else { &[EMPTY_LIST] });
                let items = self.memoize(cx, value).and_then(|()| iteration::iterator(cx, value))?;
                return self.batches(cx, value, &items, [APPEND, APPENDS]);
            }
            Kind::Dict(_) | Kind::DictView(_) => {
                self.put(if protocol == 0 { &[MARK, DICT][..] } else { &[EMPTY_DICT] });
                let pairs = creole_python_runtime::types::cursor::over_dict(cx, value, creole_vm::Part::Pairs, false);
                return self.memoize(cx, value).and_then(|()| self.batches(cx, value, &pairs, [SETITEM, SETITEMS]));
            }
            _ if class == set::SET.get(cx) || class == set::FROZEN_SET.get(cx) => {
                return self.save_set(cx, value, class);
            }
            _ if class == bytes::BYTE_ARRAY.get(cx) => match buffer::read(cx, value)? {
                data if protocol >= 5 => self.put_data(cx, &[(BYTEARRAY8, 8)], &data)?,
                data if data.is_empty() => return self.save_call(cx, value, class.value(), []),
                data => return self.save_call(cx, value, class.value(), [Value::bytes(data.to_str())]),
            },
            _ if class.name == "PickleBuffer"
                && class.value().is(&import::member(cx, "_pickling", "PickleBuffer")?) =>
            {
                return self.save_buffer(cx, value);
            }
            _ => return self.save_object(cx, value),
        }
        self.memoize(cx, value)
    }

    fn save_buffer(&mut self, cx: &mut Cx, value: &Value) -> Result<()> {
        let view = buffer::View::of(cx, value)?.filter(|view| view.layout.is_contiguous());
        let view = match view {
            _ if self.options.protocol < 5 => return refuse(cx, "PickleBuffer can only be pickled with protocol >= 5"),
            None => return refuse(cx, "PickleBuffer can not be pickled when pointing to a non-contiguous buffer"),
            Some(view) => view,
        };
        let verdict = self
            .options
            .buffer_callback
            .as_ref()
            .map(|callback| protocol::call(cx, callback, std::slice::from_ref(value)));
        if !verdict.map_or(Ok(true), |verdict| protocol::truth(cx, &verdict?))? {
            self.put(&[NEXT_BUFFER, READONLY_BUFFER][..1 + usize::from(view.layout.is_read_only)]);
            return Ok(());
        }
        let codes = if view.layout.is_read_only {
            &[(SHORT_BINBYTES, 1), (BINBYTES, 4), (BINBYTES8, 8)][..]
        } else {
            &[(BYTEARRAY8, 8)]
        };
        self.put_data(cx, codes, &view.to_bytes(cx)).and_then(|()| self.memoize(cx, value))
    }

    fn save_tuple(&mut self, cx: &mut Cx, whole: &Value, items: &Tuple) -> Result<()> {
        let (protocol, count) = (self.options.protocol, items.len());
        if count == 0 {
            self.put(if protocol == 0 { &[MARK, TUPLE][..] } else { &[EMPTY_TUPLE] });
            return Ok(());
        }
        let is_marked = count > 3 || protocol < 2;
        self.put(is_marked.then_some(MARK).as_slice());
        for (index, item) in items.iter().enumerate() {
            self.save_part(cx, Some(whole), item, |_| Ok(format!("item {index}")))?;
        }
        // A tuple that is inside itself has been made by now, so its items are dropped.
        let undo = if is_marked && protocol > 0 { vec![POP_MARK] } else { vec![POP; count + usize::from(is_marked)] };
        if self.recall(cx, whole, &undo)? {
            return Ok(());
        }
        self.put([if is_marked { TUPLE } else { TUPLE1 + count as u8 - 1 }]);
        self.memoize(cx, whole)
    }

    fn save_set(&mut self, cx: &mut Cx, whole: &Value, class: &'static Type) -> Result<()> {
        let items = iteration::collect(cx, whole)?;
        let save_all = |this: &mut Self, cx: &mut Cx, items: &[Value]| {
            this.put([MARK]);
            items.iter().try_for_each(|item| this.save_part(cx, Some(whole), item, |_| Ok("element".into())))
        };
        if self.options.protocol < 4 {
            return self.save_call(cx, whole, class.value(), [List::from_iter(items).into()]);
        } else if class == set::SET.get(cx) {
            self.put([EMPTY_SET]);
            self.memoize(cx, whole)?;
            return items.chunks(BATCH).try_for_each(|batch| save_all(self, cx, batch).map(|()| self.put([ADDITEMS])));
        }
        save_all(self, cx, &items)?;
        if self.recall(cx, whole, &[POP_MARK])? {
            return Ok(());
        }
        self.put([FROZENSET]);
        self.memoize(cx, whole)
    }

    /// Adds an iterator's items or pairs to a container, with the code for one or that for many.
    pub fn batches(&mut self, cx: &mut Cx, whole: &Value, source: &Value, [one, many]: [u8; 2]) -> Result<()> {
        let (size, mut index) = (if self.options.protocol == 0 { 1 } else { BATCH }, 0);
        loop {
            let batch = std::iter::from_fn(|| iteration::next(cx, source).transpose())
                .take(size)
                .collect::<Result<Vec<_>>>()?;
            self.put((batch.len() > 1).then_some(MARK).as_slice());
            for item in &batch {
                match item.as_tuple().map(|pair| &pair[..]) {
                    _ if one == APPEND => self.save_part(cx, Some(whole), item, |_| Ok(format!("item {index}")))?,
                    Some([key, value]) => {
                        self.save(cx, key)?;
                        self.save_part(cx, Some(whole), value, |cx| Ok(format!("item {}", protocol::repr(cx, key)?)))?;
                    }
                    _ => bail!(cx, TYPE_ERROR, "dict items iterator must return 2-tuples"),
                }
                index += 1;
            }
            self.put([&[][..], &[one], &[many]][batch.len().min(2)]);
            if batch.len() < size {
                return Ok(());
            }
        }
    }
}

/// Text and bytes may share a block, so the tag is part of it.
fn identity(value: &Value) -> Value {
    Value::int(value.bits() as i64 + i64::from(value.tag() == Tag::Bytes))
}
