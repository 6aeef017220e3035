//! Types, frames, calls, sites and the interpreter. Nothing here names a language: each one plugs in as [`Rules`].

mod arguments;
mod builtin;
mod call;
mod code;
mod context;
mod environment;
mod exception;
mod execute;
mod frame;
mod function;
mod generator;
mod inspect; mod interpret;
mod intrinsic;
mod language;
mod names;
mod output;
pub mod quick;
mod site;
pub mod tier;
mod types;

pub use arguments::{Arguments, BindError};
pub use builtin::{Builtin, BuiltinParameter, Bytes, FromArg, IntoOutcome, Keywords, Reference, Want};
pub use code::{Code, Linked};
pub use context::{Cx, Raised, Result};
pub use creole_macros::builtins;
pub use exception::{Thrown, TraceEntry};
pub use frame::FrameRef;
pub use function::{Bound, Function};
pub use generator::{Generator, GeneratorState, Resumed, Resumption};
pub use intrinsic::Intrinsic;
pub use language::{Fault, Found, Language, LoopStart, Part, Request, Role, Rules};
pub use names::Space;
pub use output::Output;
pub use site::{Accepts, Action, Recipe, Site, Watch, site_key};
pub use types::{ClassObject, Constructor, Type, TypeBuilder};
