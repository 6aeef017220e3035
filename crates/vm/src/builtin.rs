//! What the `#[builtins]` attribute expands to.

use crate::{Cx, Intrinsic, Result};
use creole_heap::{Array, Cell, Dict, List, Native, Object, Payload, PayloadKind, Str, Tag, Tuple, Value};

pub struct Builtin {
    pub name: &'static str,
    pub parameters: &'static [BuiltinParameter],
    pub takes_rest: bool,
    pub rest_by_reference: bool,
    pub takes_keywords: bool,
    pub intrinsic: Option<Intrinsic>,
    pub quick: Option<Quick>,
    /// Takes one value for each parameter (unset if missing), then the keywords, then the rest.
    pub run: fn(&mut Cx, &[Value]) -> Result<Value>,
}

impl Builtin {
    /// Whether it takes the one argument that [`creole_bytecode::Constant::Made`] gives it.
    pub(crate) fn makes_constants(&self) -> bool {
        self.parameters.len() <= 1 && !self.takes_rest && !self.takes_keywords
    }
}

/// A builtin's common cases, which need no frame. It takes the positional arguments as they were given, and gives
/// unset for a case that it leaves to the builtin itself.
///
/// It runs no guest code, raises nothing, looks at no frame, and changes no variable, slot, list or array.
pub type Quick = for<'a> extern "C" fn(&mut Cx, Lent<'a>) -> Answer;

pub type Answer = Value;

/// What a parameter gets that has no argument.
pub const MISSING: &Value = &Value::UNSET;

/// Values that are set and no cells, in a form that machine code can pass.
#[repr(C)]
pub struct Lent<'a>(*const Value, usize, std::marker::PhantomData<&'a [Value]>);

impl<'a> Lent<'a> {
    #[inline(always)]
    pub fn new(values: &'a [Value]) -> Self {
        Self(values.as_ptr(), values.len(), std::marker::PhantomData)
    }

    #[inline(always)]
    pub fn answer(self, cx: &mut Cx, work: impl FnOnce(&mut Cx, &'a [Value]) -> Option<Value>) -> Answer {
        // SAFETY: these are the parts of a slice that lives for `'a`.
        work(cx, unsafe { std::slice::from_raw_parts(self.0, self.1) }).unwrap_or_default()
    }
}

pub struct BuiltinParameter {
    pub name: &'static str,
    pub optional: bool,
    /// Whether null stands for leaving it out.
    pub nullable: bool,
    pub named_only: bool,
    pub by_reference: bool,
}

/// What a builtin's parameter needs.
#[derive(Clone, Copy)]
pub enum Want {
    Tag(Tag),
    Payload(PayloadKind),
}

/// A type that a builtin's parameter can have.
pub trait FromArg<'a>: Sized {
    const OPTIONAL: bool = false;
    const BY_REFERENCE: bool = false;
    /// Whether null is a value of the type, so that `Option<Self>` is `None` only for a missing argument.
    const TAKES_NULL: bool = false;

    fn from_arg(cx: &mut Cx, value: &'a Value, index: usize) -> Result<Self>;

    /// The argument, if it needs no conversion.
    #[inline(always)]
    fn exactly(_value: &'a Value) -> Option<Self> {
        None
    }
}

#[inline(always)]
fn convert<T>(cx: &mut Cx, value: &Value, index: usize, want: Want, read: impl Fn(&Value) -> Option<T>) -> Result<T> {
    match read(value) {
        Some(ready) => Ok(ready),
        None => {
            let converted = cx.language().rules.convert_argument(cx, index, value, want)?;
            Ok(read(&converted).expect("a language converts to what is wanted"))
        }
    }
}

/// A parameter or result that is bytes, not text.
#[derive(Clone)]
pub struct Bytes(pub Str);

macro_rules! arguments {
    ($($type:ty, $tag:ident, $read:expr;)*) => {$(
        impl FromArg<'_> for $type {
            #[inline]
            fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
                convert(cx, value, index, Want::Tag(Tag::$tag), $read)
            }

            #[inline(always)]
            fn exactly(value: &Value) -> Option<Self> {
                Some(value).and_then($read)
            }
        }
    )*};
}

arguments! {
    bool, Bool, Value::as_bool;
    i64, Int, Value::as_int;
    f64, Float, Value::as_float;
    Str, Str, |value| value.as_str().cloned();
    Bytes, Bytes, |value| value.as_bytes().cloned().map(Bytes);
    Array, Array, |value| value.as_array().cloned();
    List, List, |value| value.as_list().cloned();
    Tuple, Tuple, |value| value.as_tuple().cloned();
    Dict, Dict, |value| value.as_dict().cloned();
    Object, Object, |value| value.as_object().cloned();
}

impl<T: Payload> FromArg<'_> for Native<T> {
    #[inline]
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        convert(cx, value, index, Want::Payload(PayloadKind::of::<T>()), |value| value.as_object()?.native())
    }

    #[inline(always)]
    fn exactly(value: &Value) -> Option<Self> {
        value.as_object()?.native()
    }
}

impl<'a> FromArg<'a> for &'a Value {
    const TAKES_NULL: bool = true;

    #[inline(always)]
    fn from_arg(_: &mut Cx, value: &'a Value, _: usize) -> Result<Self> {
        Ok(value)
    }

    #[inline(always)]
    fn exactly(value: &'a Value) -> Option<Self> {
        value.if_set()
    }
}

impl FromArg<'_> for Value {
    const TAKES_NULL: bool = true;

    #[inline(always)]
    fn from_arg(_: &mut Cx, value: &Value, _: usize) -> Result<Self> {
        Ok(value.clone())
    }

    #[inline(always)]
    fn exactly(value: &Value) -> Option<Self> {
        value.if_set().cloned()
    }
}

impl<'a, T: FromArg<'a>> FromArg<'a> for Option<T> {
    const OPTIONAL: bool = true;
    const BY_REFERENCE: bool = T::BY_REFERENCE;

    #[inline]
    fn from_arg(cx: &mut Cx, value: &'a Value, index: usize) -> Result<Self> {
        if value.is_unset() || (value.is_null() && !T::TAKES_NULL) {
            Ok(None)
        } else {
            T::from_arg(cx, value, index).map(Some)
        }
    }

    #[inline(always)]
    fn exactly(value: &'a Value) -> Option<Self> {
        if value.is_unset() || (value.is_null() && !T::TAKES_NULL) { Some(None) } else { T::exactly(value).map(Some) }
    }
}

/// A parameter that is passed by reference.
pub struct Reference(pub Cell);

impl FromArg<'_> for Reference {
    const BY_REFERENCE: bool = true;

    fn from_arg(_: &mut Cx, value: &Value, _: usize) -> Result<Self> {
        Ok(Self(
            value.as_cell().filter(|_| value.tag().is_indirect()).cloned().unwrap_or_else(|| Cell::new(value.clone())),
        ))
    }
}

/// The named arguments that no parameter took.
#[derive(Clone, Default)]
pub struct Keywords(pub Option<Dict>);

impl Keywords {
    #[inline]
    pub fn from_slot(slot: &Value) -> Self {
        Self(slot.as_dict().cloned())
    }

    #[inline]
    pub fn pairs(&self, cx: &Cx) -> Vec<(Str, Value)> {
        let Some(pairs) = self.0.as_ref().map(|dict| dict.iter(cx)) else { return Vec::new() };
        pairs.filter_map(|(name, value)| Some((name.as_str()?.clone(), value.clone()))).collect()
    }
}

impl From<Bytes> for Value {
    #[inline]
    fn from(bytes: Bytes) -> Self {
        Self::bytes(bytes.0)
    }
}

/// A type that a builtin can return.
pub trait IntoOutcome {
    fn into_outcome(self) -> Result<Value>;
}

impl<T: Into<Value>> IntoOutcome for Result<T> {
    #[inline(always)]
    fn into_outcome(self) -> Result<Value> {
        self.map(Into::into)
    }
}

macro_rules! outcomes {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> IntoOutcome for $type {
            #[inline(always)]
            fn into_outcome(self) -> Result<Value> {
                Ok(self.into())
            }
        }
    )*};
}

outcomes!(
    [] (), [] bool, [] i64, [] u32, [] usize, [] f64, [] &str, [] String, [] Str, [] Bytes, [] Array, [] List, [] Tuple,
    [] Dict, [] Object, [] Value, [] &Value, [T] Native<T>, [T: Into<Value>] Option<T>
);
