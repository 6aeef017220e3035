//! A copy of a value as bytes, which any worker can open.
//!
//! Scalars and containers form a tree. The objects in it are taken out, and go through one `serialize` and one
//! `pickle.dumps`, so that those which are met twice stay one.

use crate::channel::Queue;
use creole_heap::{Array, Dict, KeyRef, Kind, List, Str, Tuple, Value};
use creole_php_runtime::{PHP, arrays, convert, local, throw};
use creole_php_support::call_named;
use creole_python_runtime::{PYTHON, import, mapping};
use creole_vm::{Cx, Result, Type};
use std::sync::Arc;

const DEEPEST: usize = 512;

mod tag {
    pub const NULL: u8 = 0;
    pub const BOOL: u8 = 1;
    pub const INT: u8 = 2;
    pub const FLOAT: u8 = 3;
    pub const STR: u8 = 4;
    pub const BYTES: u8 = 5;
    pub const ARRAY: u8 = 6;
    pub const PACKED: u8 = 7;
    pub const LIST: u8 = 8;
    pub const TUPLE: u8 = 9;
    pub const DICT: u8 = 10;
    pub const DICT_VIEW: u8 = 11;
    pub const LIST_VIEW: u8 = 12;
    pub const PHP_OBJECT: u8 = 13;
    pub const PYTHON_OBJECT: u8 = 14;
    /// The two languages' objects as strings, and then the tree.
    pub const WITH_OBJECTS: u8 = 15;
}

#[derive(Default)]
pub struct Parcel {
    pub bytes: Vec<u8>,
    pub queues: Vec<Arc<Queue>>,
}

/// The channels of the parcel that is being packed or opened.
#[derive(Default)]
pub struct Enclosed(pub Option<Vec<Arc<Queue>>>);

fn enclosing<T>(
    cx: &mut Cx,
    queues: Vec<Arc<Queue>>,
    work: impl FnOnce(&mut Cx) -> Result<T>,
) -> Result<(T, Vec<Arc<Queue>>)> {
    let outer = local::<Enclosed>(cx).0.replace(queues);
    let outcome = work(cx);
    let queues = std::mem::replace(&mut local::<Enclosed>(cx).0, outer).unwrap_or_default();
    outcome.map(|result| (result, queues))
}

#[derive(Default)]
struct Packer {
    bytes: Vec<u8>,
    /// PHP's and Python's.
    objects: [Vec<Value>; 2],
}

impl Packer {
    /// Every node starts with its tag and one word.
    fn node(&mut self, tag: u8, word: u64) {
        self.bytes.push(tag);
        self.bytes.extend(word.to_le_bytes());
    }

    fn text(&mut self, tag: u8, text: &[u8]) {
        self.node(tag, text.len() as u64);
        self.bytes.extend(text);
    }

    fn all(&mut self, cx: &mut Cx, tag: u8, items: &[Value], depth: usize) -> Result<()> {
        if depth > DEEPEST {
            throw!(cx, "ValueError", "Cannot copy a value that contains itself, or is nested more than {DEEPEST} deep");
        }
        self.node(tag, items.len() as u64);
        cx.check_depth().and_then(|()| cx.poll())?;
        items.iter().try_for_each(|item| self.value(cx, item, depth + 1).and_then(|()| cx.reserve(self.bytes.len(), 1)))
    }

    fn value(&mut self, cx: &mut Cx, value: &Value, depth: usize) -> Result<()> {
        let value = value.resolve(cx).clone();
        let (tag, items): (_, Vec<_>) = match value.kind() {
            Kind::Array(array) if let Some(items) = array.packed() => return self.all(cx, tag::PACKED, items, depth),
            Kind::Tuple(items) => return self.all(cx, tag::TUPLE, items, depth),
            Kind::Array(array) => (tag::ARRAY, array.iter().flat_map(|(key, it)| [key.into(), it.clone()]).collect()),
            Kind::List(list) => (tag::LIST, list.items(cx).to_vec()),
            Kind::Dict(dict) => (tag::DICT, dict.pairs(cx).into_iter().flat_map(<[Value; 2]>::from).collect()),
            Kind::DictView(cell) => (tag::DICT_VIEW, vec![cell.get(cx).clone()]),
            Kind::ListView(cell) => (tag::LIST_VIEW, vec![cell.get(cx).clone()]),
            leaf => {
                match leaf {
                    Kind::Bool(truth) => self.node(tag::BOOL, truth.into()),
                    Kind::Int(number) => self.node(tag::INT, number as u64),
                    Kind::Float(number) => self.node(tag::FLOAT, number.to_bits()),
                    Kind::Str(text) => self.text(tag::STR, text),
                    Kind::Bytes(bytes) => self.text(tag::BYTES, bytes),
                    Kind::Object(_) if creole_php_runtime::resource::of(&value).is_some() => {
                        throw!(cx, "ValueError", "Cannot copy a resource")
                    }
                    Kind::Object(object) => {
                        let side = usize::from(Type::of_object(object).language != &PHP);
                        self.node(tag::PHP_OBJECT + side as u8, self.objects[side].len() as u64);
                        self.objects[side].push(value.clone());
                    }
                    _ => self.node(tag::NULL, 0),
                }
                return Ok(());
            }
        };
        self.all(cx, tag, &items, depth)
    }
}

struct Opener<'a> {
    rest: &'a [u8],
    objects: [Vec<Value>; 2],
}

impl Opener<'_> {
    fn values(&mut self, cx: &mut Cx, count: u64) -> Result<Vec<Value>> {
        cx.check_depth()?;
        (0..count).map(|_| self.value(cx)).collect()
    }

    fn open_objects(&mut self, cx: &mut Cx) -> Result<()> {
        let (serialized, pickled) = (self.value(cx)?, self.value(cx)?);
        if !serialized.is_null() {
            let all = call_named(cx, "unserialize", &[serialized])?;
            self.objects[0] = arrays::to_array(cx, &all)?.values().cloned().collect();
        }
        if !pickled.is_null() {
            self.objects[1] =
                import::call(cx, "pickle", "loads", &[pickled])?.as_tuple().map(|it| it.to_vec()).unwrap_or_default();
        }
        Ok(())
    }

    fn value(&mut self, cx: &mut Cx) -> Result<Value> {
        let Some((&[tag, ref word @ ..], rest)) = self.rest.split_first_chunk::<9>() else { return Ok(Value::NULL) };
        let word = u64::from_le_bytes(*word);
        self.rest = rest;
        Ok(match tag {
            tag::BOOL => (word != 0).into(),
            tag::INT => (word as i64).into(),
            tag::FLOAT => f64::from_bits(word).into(),
            tag::STR | tag::BYTES => {
                let text = Str::new(self.rest.split_off(..word as usize).unwrap_or_default());
                if tag == tag::STR { text.into() } else { Value::bytes(text) }
            }
            tag::PACKED => self.values(cx, word)?.into_iter().collect::<Array>().into(),
            tag::LIST => self.values(cx, word)?.into_iter().collect::<List>().into(),
            tag::TUPLE => Tuple::new(self.values(cx, word)?).into(),
            tag::ARRAY => {
                let mut array = Array::new();
                for pair in self.values(cx, word)?.chunks_exact(2) {
                    KeyRef::of(&pair[0]).into_iter().for_each(|key| array.insert(key, &pair[1]));
                }
                array.into()
            }
            tag::DICT => {
                let dict = Dict::new();
                for pair in self.values(cx, word)?.chunks_exact(2) {
                    mapping::insert(cx, &dict, pair[0].clone(), pair[1].clone())?;
                }
                dict.into()
            }
            tag::DICT_VIEW => self.value(cx).and_then(|array| PYTHON.admit(cx, &PHP, array))?,
            tag::LIST_VIEW => {
                let array = self.value(cx).and_then(|array| arrays::to_array(cx, &array))?;
                array.values().map(|it| PYTHON.admit(cx, &PHP, it.clone())).collect::<Result<List>>()?.into()
            }
            tag::PHP_OBJECT | tag::PYTHON_OBJECT => {
                self.objects[usize::from(tag - tag::PHP_OBJECT)].get(word as usize).cloned().unwrap_or(Value::NULL)
            }
            tag::WITH_OBJECTS => self.open_objects(cx).and_then(|()| self.value(cx))?,
            _ => Value::NULL,
        })
    }
}

impl Parcel {
    /// Takes a value in PHP's form.
    pub fn pack(cx: &mut Cx, value: &Value) -> Result<Self> {
        let (mut tree, mut front) = (Packer::default(), Packer::default());
        tree.value(cx, value, 0)?;
        let [php, python] = tree.objects;
        if php.is_empty() && python.is_empty() {
            return Ok(Self { bytes: tree.bytes, queues: Vec::new() });
        }
        front.node(tag::WITH_OBJECTS, 0);
        let ((), queues) = enclosing(cx, Vec::new(), |cx| {
            let serialized =
                (!php.is_empty()).then(|| call_named(cx, "serialize", &[php.into_iter().collect::<Array>().into()]));
            let serialized = serialized.transpose()?.map(|text| convert::to_string(cx, &text)).transpose()?;
            let pickled =
                (!python.is_empty()).then(|| import::call(cx, "pickle", "dumps", &[Tuple::new(python).into()]));
            [serialized.into(), pickled.transpose()?.into()].iter().try_for_each(|it| front.value(cx, it, 0))
        })?;
        Ok(Self { bytes: [front.bytes, tree.bytes].concat(), queues })
    }

    pub fn open(self, cx: &mut Cx) -> Result<Value> {
        cx.reserve(self.bytes.len(), 1)?;
        let mut opener = Opener { rest: &self.bytes, objects: Default::default() };
        match self.queues.is_empty() {
            true => opener.value(cx),
            false => enclosing(cx, self.queues, |cx| opener.value(cx)).map(|(value, _)| value),
        }
    }

    pub fn of_int(number: i64) -> Vec<u8> {
        [&[tag::INT][..], &number.to_le_bytes()].concat()
    }

    pub fn as_int(bytes: &[u8]) -> Option<i64> {
        bytes.strip_prefix(&[tag::INT])?.try_into().ok().map(i64::from_le_bytes)
    }
}
