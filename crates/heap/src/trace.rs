//! How the collector finds the counts that one block holds of others.

use crate::header::Header;
use crate::{Array, Buf, Cell, Dict, Heap, List, Locked, Native, Object, Str, Tag, Tuple, Value, Weak};
use std::ptr::NonNull;

pub struct Tracer<'a> {
    pub(crate) heap: &'a Heap,
    pub(crate) visit: &'a mut dyn FnMut(NonNull<Header>),
}

/// Derive this; do not write it.
///
/// # Safety
/// `trace` reports each count that the value owns at most once, and no others. Leaving one out only leaks cycles.
pub unsafe trait Trace {
    fn trace(&self, tracer: &mut Tracer<'_>);
}

/// A field that holds no guest values, or none that can be part of a cycle.
#[derive(Clone, Default)]
pub struct Untraced<T>(pub T);

impl<T> std::ops::Deref for Untraced<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> std::ops::DerefMut for Untraced<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

macro_rules! trace {
    ($([$($generics:tt)*] $type:ty => |$this:pat_param, $tracer:pat_param| $body:expr;)*) => {$(
        // SAFETY: each body reports exactly the parts that the type owns.
        unsafe impl<$($generics)*> Trace for $type {
            #[inline]
            fn trace(&self, $tracer: &mut Tracer<'_>) {
                let $this = self;
                $body
            }
        }
    )*};
}

macro_rules! leaves {
    ($($type:ty),*) => { trace! { $([] $type => |_, _| ();)* } };
}

macro_rules! handles {
    ($($type:ty),*) => { trace! { $([] $type => |handle, tracer| (tracer.visit)(handle.0.0.cast());)* } };
}

leaves!((), bool, char, u8, u16, u32, u64, usize, i32, i64, i128, isize, f64, String, Str, Weak);
handles!(Array, List, Tuple, Dict, Object, Cell);

trace! {
    [] Value => |value, tracer| if let Some(block) = value.block().filter(|_| value.tag() > Tag::Bytes) {
        (tracer.visit)(block);
    };
    [T] Native<T> => |native, tracer| native.object().trace(tracer);
    [T] Untraced<T> => |_, _| ();
    [T: ?Sized] &'static T => |_, _| ();
    [T: Copy] std::cell::Cell<T> => |_, _| ();
    [T: Trace] Locked<T> => |locked, tracer| locked.get(tracer.heap).trace(tracer);
    [T: Trace + ?Sized] Box<T> => |boxed, tracer| (**boxed).trace(tracer);
    [T: Trace] std::cell::OnceCell<T> => |once, tracer| if let Some(value) = once.get() { value.trace(tracer) };
    [T: Trace] Option<T> => |option, tracer| option.as_slice().trace(tracer);
    [T: Trace] [T] => |items, tracer| items.iter().for_each(|item| item.trace(tracer));
    [T: Trace, const N: usize] [T; N] => |items, tracer| items[..].trace(tracer);
    [T: Trace] Vec<T> => |items, tracer| items[..].trace(tracer);
    [T: Trace] Buf<T> => |items, tracer| items[..].trace(tracer);
    [T: Trace] std::collections::VecDeque<T> => |items, tracer| items.iter().for_each(|item| item.trace(tracer));
    [K, V: Trace] crate::HashMap<K, V> => |map, tracer| map.values().for_each(|value| value.trace(tracer));
    [A: Trace, B: Trace] (A, B) => |(first, second), tracer| {
        first.trace(tracer);
        second.trace(tracer);
    };
}
