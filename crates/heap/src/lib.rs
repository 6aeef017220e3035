//! Values, layouts, containers and the cycle collector.
//!
//! Every thread has one heap. Nothing in it is `Send`, so counts need no atomics. Mutable containers are read and
//! written through the thread's one [`Heap`] token, which lets the borrow checker do the work of a `RefCell`.

mod alloc;
mod array;
mod cell;
mod collect;
mod dict;
mod free;
mod header;
mod interrupt;
pub mod layout;
mod list;
mod object;
mod pages;
mod shape;
mod string;
mod table;
mod token;
mod trace;
mod value;
mod weak;

pub use alloc::{Buf, Signal, bytes_in_use, charge, new_buf, refund};
pub use array::{Array, Key, KeyRef};
pub use cell::{Cell, WeakCell};
pub use collect::{Census, awaiting_finalizers};
pub use creole_bytecode::{Tag, Tags};
pub use creole_macros::Trace;
pub use dict::Dict;
pub use free::{Death, free_block, take_deaths};
pub use interrupt::Interrupter;
pub use list::{List, Tuple};
pub use object::{Native, Object, return_number, take_number};
pub use shape::{Payload, PayloadKind, Shape, ShapePlan};
pub use string::Str;
pub use table::{Lookup, Probe};
pub use token::{Heap, Locked};
pub use trace::{Trace, Tracer, Untraced};
pub use value::{Kind, Value};
pub use weak::Weak;

pub use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
