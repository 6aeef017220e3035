//! Types, frames, calls, sites and the interpreter. Nothing here names a language: each one plugs in as [`Rules`].

mod alarm;
mod arguments;
mod builtin;
mod call;
mod code;
mod context;
mod coroutine;
mod direct;
mod environment;
mod exception;
mod execute;
mod frame;
mod function;
mod generator;
mod habits;
mod inspect;
mod interpret;
mod intrinsic;
mod language;
mod liaison;
mod machine;
mod names;
mod output;
pub mod quick;
mod site;
mod states;
mod suspended;
pub mod tier;
mod types;

pub use arguments::{Arguments, BindError};
pub use builtin::{
    Answer, Builtin, BuiltinParameter, Bytes, FromArg, IntoOutcome, Keywords, Lent, MISSING, Quick, Reference, Want,
};
pub use code::{Code, Linked};
pub use context::{Cx, Raised, Result};
pub use coroutine::Coroutine;
pub use creole_macros::builtins;
pub use exception::{Thrown, TraceEntry};
pub use frame::FrameRef;
pub use function::{Bound, Function};
pub use generator::{Generator, GeneratorState, Resumed, Resumption};
pub use habits::Habits;
pub use inspect::{Glance, Moment};
pub use intrinsic::Intrinsic;
pub use language::{Fault, Found, Language, LoopStart, Pairing, Part, Request, Role, Rules};
pub use liaison::{Liaison, Scalar};
pub use names::Space;
pub use output::{BROKEN_PIPE, Captures, Output};
pub use site::{Accepts, Action, Reading, Recipe, Site, Watch, site_key};
pub use types::{ClassObject, Constructor, Type, TypeBuilder};
