//! A guest value: two words, which a `Result` returns in two registers.
//!
//! A value with a counted tag owns one count of the block that its payload points to.

use crate::header::{Header, release};
use crate::{Array, Cell, Dict, Heap, List, Object, Str, Tag, Tuple};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

#[repr(C)]
pub struct Value {
    tag: Tag,
    payload: u64,
    thread_bound: PhantomData<*const ()>,
}

/// A value, opened for matching.
#[derive(Clone, Copy)]
pub enum Kind<'a> {
    Unset,
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(&'a Str),
    Bytes(&'a Str),
    Array(&'a Array),
    List(&'a List),
    Tuple(&'a Tuple),
    Dict(&'a Dict),
    Object(&'a Object),
    DictView(&'a Cell),
    ListView(&'a Cell),
    /// A `Tie`, `Ref` or `Var`.
    Indirect(&'a Cell),
}

macro_rules! handles {
    ($($tag:ident $as_ref:ident;)*) => {$(
        impl From<$tag> for Value {
            #[inline(always)]
            fn from(handle: $tag) -> Self {
                Self::new(Tag::$tag, ManuallyDrop::new(handle).0.address() as u64)
            }
        }

        impl From<&$tag> for Value {
            #[inline(always)]
            fn from(handle: &$tag) -> Self {
                handle.clone().into()
            }
        }

        impl Value {
            #[inline(always)]
            pub fn $as_ref(&self) -> Option<&$tag> {
                // SAFETY: the tag names the handle.
                (self.tag == Tag::$tag).then(|| unsafe { self.handle() })
            }
        }
    )*};
}

handles! {
    Str as_str;
    Array as_array;
    List as_list;
    Tuple as_tuple;
    Dict as_dict;
    Object as_object;
}

impl Value {
    pub const UNSET: Self = Self::new(Tag::Unset, 0);
    pub const NULL: Self = Self::new(Tag::Null, 0);

    #[inline(always)]
    const fn new(tag: Tag, payload: u64) -> Self {
        Self { tag, payload, thread_bound: PhantomData }
    }

    /// # Safety
    /// The parts are those of a value, and if it is counted the result takes over one count.
    #[inline(always)]
    pub const unsafe fn from_parts(tag: Tag, payload: u64) -> Self {
        Self::new(tag, payload)
    }

    /// The same two words, with no count of their own. Reading them apart lets the processor forward recent stores.
    ///
    /// # Safety
    /// Only one of the two may be dropped, and neither is used after that.
    #[inline(always)]
    pub unsafe fn duplicate(&self) -> Self {
        // SAFETY: a reference is valid to read.
        Self::new(self.tag, unsafe { std::ptr::read_volatile(&self.payload) })
    }

    #[inline(always)]
    pub const fn int(value: i64) -> Self {
        Self::new(Tag::Int, value as u64)
    }

    #[inline(always)]
    pub const fn float(value: f64) -> Self {
        Self::new(Tag::Float, value.to_bits())
    }

    #[inline(always)]
    pub const fn bool(value: bool) -> Self {
        Self::new(Tag::Bool, value as u64)
    }

    #[inline]
    pub fn bytes(bytes: impl Into<Str>) -> Self {
        Self::new(Tag::Bytes, ManuallyDrop::new(bytes.into()).0.address() as u64)
    }

    /// A cell under one of the five tags that point to cells.
    #[inline]
    pub fn cell(tag: Tag, cell: Cell) -> Self {
        assert!(tag >= Tag::DictView);
        Self::new(tag, ManuallyDrop::new(cell).0.address() as u64)
    }

    #[inline(always)]
    pub const fn tag(&self) -> Tag {
        self.tag
    }

    /// The number's bits, or the block's address.
    #[inline(always)]
    pub const fn bits(&self) -> u64 {
        self.payload
    }

    /// # Safety
    /// `T` is the handle that the tag names. Handles are transparent pointers.
    #[inline(always)]
    unsafe fn handle<T>(&self) -> &T {
        // SAFETY: the caller's promise.
        unsafe { &*std::ptr::from_ref(&self.payload).cast() }
    }

    #[inline(always)]
    pub fn kind(&self) -> Kind<'_> {
        // SAFETY: each arm asks for the handle that its tag names.
        unsafe {
            match self.tag {
                Tag::Unset => Kind::Unset,
                Tag::Null => Kind::Null,
                Tag::Bool => Kind::Bool(self.payload != 0),
                Tag::Int => Kind::Int(self.payload as i64),
                Tag::Float => Kind::Float(f64::from_bits(self.payload)),
                Tag::Str => Kind::Str(self.handle()),
                Tag::Bytes => Kind::Bytes(self.handle()),
                Tag::Array => Kind::Array(self.handle()),
                Tag::List => Kind::List(self.handle()),
                Tag::Tuple => Kind::Tuple(self.handle()),
                Tag::Dict => Kind::Dict(self.handle()),
                Tag::Object => Kind::Object(self.handle()),
                Tag::DictView => Kind::DictView(self.handle()),
                Tag::ListView => Kind::ListView(self.handle()),
                Tag::Tie | Tag::Ref | Tag::Var => Kind::Indirect(self.handle()),
            }
        }
    }

    #[inline(always)]
    pub fn is_unset(&self) -> bool {
        self.tag == Tag::Unset
    }

    #[inline(always)]
    pub fn is_null(&self) -> bool {
        self.tag == Tag::Null
    }

    /// `None` for `Unset`.
    #[inline(always)]
    pub fn if_set(&self) -> Option<&Self> {
        (!self.is_unset()).then_some(self)
    }

    #[inline(always)]
    pub fn as_bool(&self) -> Option<bool> {
        (self.tag == Tag::Bool).then_some(self.payload != 0)
    }

    #[inline(always)]
    pub fn as_int(&self) -> Option<i64> {
        (self.tag == Tag::Int).then_some(self.payload as i64)
    }

    #[inline(always)]
    pub fn as_float(&self) -> Option<f64> {
        (self.tag == Tag::Float).then_some(f64::from_bits(self.payload))
    }

    #[inline(always)]
    pub fn as_bytes(&self) -> Option<&Str> {
        // SAFETY: bytes have the layout of a string.
        (self.tag == Tag::Bytes).then(|| unsafe { self.handle() })
    }

    /// The cell of a view, tie, reference or variable.
    #[inline(always)]
    pub fn as_cell(&self) -> Option<&Cell> {
        // SAFETY: the last five tags point to cells.
        (self.tag >= Tag::DictView).then(|| unsafe { self.handle() })
    }

    #[inline(always)]
    pub fn as_array_mut(&mut self) -> Option<&mut Array> {
        // SAFETY: the tag names the handle, and any array may replace it.
        (self.tag == Tag::Array).then(|| unsafe { &mut *std::ptr::from_mut(&mut self.payload).cast() })
    }

    #[inline(always)]
    pub fn as_str_mut(&mut self) -> Option<&mut Str> {
        // SAFETY: the tag names the handle, and any string may replace it.
        (self.tag == Tag::Str).then(|| unsafe { &mut *std::ptr::from_mut(&mut self.payload).cast() })
    }

    /// The native payload, if this is an object that has one of that type.
    #[inline(always)]
    pub fn payload<T: crate::Payload>(&self) -> Option<&T> {
        self.as_object()?.payload()
    }

    /// The same immediate, or the same block under the same tag.
    #[inline(always)]
    pub fn is(&self, other: &Self) -> bool {
        self.tag == other.tag && (self.payload == other.payload || self.tag <= Tag::Null)
    }

    /// What the value stands for, behind any cells.
    #[inline(always)]
    pub fn resolve<'a>(&'a self, heap: &'a Heap) -> &'a Self {
        let mut value = self;
        while let Kind::Indirect(cell) = value.kind() {
            value = cell.raw(heap);
        }
        value
    }

    #[inline(always)]
    pub fn take(&mut self) -> Self {
        // SAFETY: the original is overwritten without being dropped.
        unsafe {
            let value = self.duplicate();
            std::ptr::write(self, Self::UNSET);
            value
        }
    }

    /// How many values share the block; 0 for an immediate.
    pub fn count(&self) -> u32 {
        // SAFETY: our count keeps the block alive.
        self.block().map_or(0, |block| unsafe { block.as_ref() }.count.get())
    }

    #[inline(always)]
    pub(crate) fn block(&self) -> Option<NonNull<Header>> {
        // SAFETY: a counted value's payload is the address of a block.
        self.tag.is_counted().then(|| unsafe { NonNull::new_unchecked(self.payload as *mut Header) })
    }

    /// Keeps the value for as long as the thread runs.
    pub fn pin(self) -> &'static Self {
        Box::leak(Box::new(self))
    }
}

impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Self {
        // SAFETY: our count keeps the block alive, and the copy gets a count of its own.
        unsafe {
            let copy = self.duplicate();
            if let Some(block) = copy.block() {
                block.as_ref().retain();
            }
            copy
        }
    }
}

impl Drop for Value {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(block) = self.block() {
            // SAFETY: a counted value owns one count.
            unsafe { release(block) }
        }
    }
}

impl Default for Value {
    #[inline]
    fn default() -> Self {
        Self::UNSET
    }
}

macro_rules! conversions {
    ($($from:ty => |$value:pat_param| $make:expr;)*) => {$(
        impl From<$from> for Value {
            #[inline(always)]
            fn from($value: $from) -> Self {
                $make
            }
        }
    )*};
}

conversions! {
    () => |()| Self::NULL;
    bool => |value| Self::bool(value);
    i64 => |value| Self::int(value);
    i32 => |value| Self::int(value.into());
    u32 => |value| Self::int(value.into());
    usize => |value| Self::int(value as i64);
    f64 => |value| Self::float(value);
    &str => |value| Str::from(value).into();
    String => |value| Str::from(value).into();
    &Value => |value| value.clone();
}

/// `None` is null.
impl<T: Into<Value>> From<Option<T>> for Value {
    #[inline]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::NULL, Into::into)
    }
}

impl std::fmt::Debug for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.kind() {
            Kind::Bool(value) => write!(out, "{value}"),
            Kind::Int(value) => write!(out, "{value}"),
            Kind::Float(value) => write!(out, "{value:?}"),
            Kind::Str(text) => write!(out, "{text:?}"),
            _ => write!(out, "{:?}", self.tag),
        }
    }
}
