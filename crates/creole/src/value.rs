//! The values that Rust and guest code exchange. They are copied.

use creole_heap::{Array, Dict, KeyRef, Kind, List, Tag, Value as Guest};
use creole_php_runtime::{PHP, convert};
use creole_python_runtime::{PYTHON, mapping};
use creole_vm::{Cx, Language, Raised, Result};
use std::collections::BTreeMap;

const DEEPEST: usize = 512;
/// An array may hold another many times over, and so be far larger as a copy.
const MOST_ELEMENTS: usize = 1 << 24;

/// A value outside the VM.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    /// Python's `bytes`, or a string that is not UTF-8.
    Bytes(Vec<u8>),
    /// A list, a tuple, or an array whose keys are 0, 1, 2, ….
    List(Vec<Value>),
    /// A dict or any other array, in order.
    Map(Vec<(Value, Value)>),
}

/// A type that a [`Value`] may turn out to be, and that a parameter of an [`Extension`](crate::Extension) can have.
pub trait FromValue: Sized {
    /// What messages call it.
    const NAME: &'static str;
    /// The scalar that a guest's argument is first converted to, by its language's rules.
    #[doc(hidden)]
    const SCALAR: Option<Tag> = None;
    /// Whether a call may leave the argument out.
    #[doc(hidden)]
    const IS_OPTIONAL: bool = false;

    fn from_value(value: Value) -> Option<Self>;
}

macro_rules! scalars {
    ($($type:ty, $variant:ident, $tag:ident, $name:literal;)*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value)
            }
        }

        impl FromValue for $type {
            const NAME: &'static str = $name;
            const SCALAR: Option<Tag> = Some(Tag::$tag);

            fn from_value(value: Value) -> Option<Self> {
                match value {
                    Value::Int(number) if Tag::$tag == Tag::Float => Self::from_value(Value::Float(number as f64)),
                    Value::$variant(value) => Some(value),
                    _ => None,
                }
            }
        }
    )*};
}

scalars! {
    bool, Bool, Bool, "bool";
    i64, Int, Int, "int";
    f64, Float, Float, "float";
    String, Text, Str, "string";
}

impl From<()> for Value {
    fn from((): ()) -> Self {
        Self::Null
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Self {
        Self::Int(number.into())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<K: Into<Value>, T: Into<Value>> From<BTreeMap<K, T>> for Value {
    fn from(pairs: BTreeMap<K, T>) -> Self {
        Self::Map(pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }
}

impl FromValue for Value {
    const NAME: &'static str = "value";

    fn from_value(value: Value) -> Option<Self> {
        Some(value)
    }
}

impl<T: FromValue> FromValue for Option<T> {
    const NAME: &'static str = T::NAME;
    const SCALAR: Option<Tag> = T::SCALAR;
    const IS_OPTIONAL: bool = true;

    fn from_value(value: Value) -> Option<Self> {
        if value == Value::Null { Some(None) } else { T::from_value(value).map(Some) }
    }
}

impl<T: FromValue> FromValue for Vec<T> {
    const NAME: &'static str = "list of the right elements";

    fn from_value(value: Value) -> Option<Self> {
        if let Value::List(items) = value { items.into_iter().map(T::from_value).collect() } else { None }
    }
}

impl<T: FromValue> FromValue for BTreeMap<String, T> {
    const NAME: &'static str = "map from strings to the right elements";

    fn from_value(value: Value) -> Option<Self> {
        // PHP makes numbers of keys that look like them, and cannot tell a map whose keys count from 0 from a list.
        let key = |key| if let Value::Int(number) = key { Some(number.to_string()) } else { String::from_value(key) };
        let pairs = match value {
            Value::List(items) => (0..).map(Value::Int).zip(items).collect(),
            Value::Map(pairs) => pairs,
            _ => return None,
        };
        pairs.into_iter().map(|(name, value)| key(name).zip(T::from_value(value))).collect()
    }
}

/// Raises the `TypeError` of a language.
pub(crate) fn type_error(cx: &mut Cx, language: &Language, message: String) -> Raised {
    match language == &PHP {
        true => creole_php_runtime::throw_error(cx, "TypeError", message),
        false => creole_python_runtime::raise(cx, &creole_python_runtime::errors::TYPE_ERROR, message),
    }
}

struct Copier {
    language: &'static Language,
    elements: usize,
}

impl Copier {
    fn copy(&mut self, cx: &mut Cx, value: &Guest, language: &'static Language, depth: usize) -> Result<Value> {
        let value = value.resolve(cx).clone();
        let (value, keeper) = (PHP.admit(cx, language, value.clone())?, cx.keeper(&value).unwrap_or(language));
        self.elements += 1;
        if depth > DEEPEST || self.elements > MOST_ELEMENTS {
            let limits = format!("{DEEPEST} levels and {MOST_ELEMENTS} elements");
            return Err(type_error(cx, self.language, format!("a value for Rust may have at most {limits}")));
        }
        let mut inner = |cx: &mut Cx, value: &Guest| self.copy(cx, value, keeper, depth + 1);
        let mut list = |cx: &mut Cx, items: Vec<Guest>| {
            items.iter().map(|it| inner(cx, it)).collect::<Result<_>>().map(Value::List)
        };
        let pairs: Vec<(Guest, Guest)> = match value.kind() {
            Kind::Null | Kind::Unset => return Ok(Value::Null),
            Kind::Bool(truth) => return Ok(Value::Bool(truth)),
            Kind::Int(number) => return Ok(Value::Int(number)),
            Kind::Float(number) => return Ok(Value::Float(number)),
            Kind::Str(text) => return Ok(text.to_str().map_or_else(|| Value::Bytes(text.to_vec()), Value::from)),
            Kind::Bytes(bytes) => return Ok(Value::Bytes(bytes.to_vec())),
            Kind::List(items) => return list(cx, items.items(cx).to_vec()),
            Kind::Tuple(items) => return list(cx, items.to_vec()),
            Kind::ListView(view) => return inner(cx, &view.get(cx).clone()),
            Kind::Array(array) if array.is_list() => return list(cx, array.values().cloned().collect()),
            Kind::Array(array) => array.iter().map(|(key, value)| (key.into(), value.clone())).collect(),
            Kind::Dict(dict) => dict.pairs(cx),
            _ => {
                return Err(type_error(
                    cx,
                    self.language,
                    format!("{} cannot be copied to Rust", convert::type_name(&value)),
                ));
            }
        };
        pairs.iter().map(|(key, value)| Ok((inner(cx, key)?, inner(cx, value)?))).collect::<Result<_>>().map(Value::Map)
    }
}

impl Value {
    /// A copy of a value that is in the form of a language.
    pub(crate) fn from_guest(cx: &mut Cx, language: &'static Language, value: &Guest) -> Result<Self> {
        Copier { language, elements: 0 }.copy(cx, value, language, 0)
    }

    pub(crate) fn to_guest(&self, cx: &mut Cx, language: &'static Language) -> Result<Guest> {
        cx.check_depth()?;
        let is_python = language == &PYTHON;
        Ok(match self {
            Self::Null => Guest::NULL,
            Self::Bool(truth) => (*truth).into(),
            Self::Int(number) => (*number).into(),
            Self::Float(number) => (*number).into(),
            Self::Text(text) => text.as_str().into(),
            Self::Bytes(bytes) if is_python => Guest::bytes(&bytes[..]),
            Self::Bytes(bytes) => creole_heap::Str::new(bytes).into(),
            Self::List(items) if is_python => {
                items.iter().map(|it| it.to_guest(cx, language)).collect::<Result<List>>()?.into()
            }
            Self::List(items) => items.iter().map(|it| it.to_guest(cx, language)).collect::<Result<Array>>()?.into(),
            Self::Map(pairs) => {
                let (dict, mut array) = (Dict::new(), Array::new());
                for (key, value) in pairs {
                    let (key, value) = (key.to_guest(cx, language)?, value.to_guest(cx, language)?);
                    match KeyRef::of(&key) {
                        _ if is_python => mapping::insert(cx, &dict, key, value)?,
                        Some(key) => array.insert(key, value),
                        None => {
                            return Err(type_error(
                                cx,
                                language,
                                "an array's key must be an integer or a string".into(),
                            ));
                        }
                    }
                }
                if is_python { dict.into() } else { array.into() }
            }
        })
    }
}
