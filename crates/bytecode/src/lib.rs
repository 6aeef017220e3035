//! Instructions, units, their builder and verifier, and diagnostics. Nothing here names a language.

mod boxes;
mod builder;
mod class;
mod compact;
mod declaration;
mod decode;
mod diagnostic;
mod disassemble;
pub mod file;
mod flow;
mod instruction;
mod method;
mod operator;
mod packed;
mod relocate;
mod source;
mod stored;
mod tag;
mod unit;
mod verify;

pub use boxes::{Binding, Boxes, Embedded, Surroundings, TOP_LEVEL_TABLE, Usage, cannot_leave_box};
pub use builder::{Builder, Label, Operand, Reg, Src, UnitBuilder};
pub use class::{ClassPlan, Initial, MemberKind, MemberPlan, MethodAlias, Modifiers, Relation};
pub use declaration::{Attribute, Declaration, DeclaredParameter, DefaultValue, Notes, SparseDeclaration};
pub use decode::{Instruction, Word};
pub use diagnostic::{Diagnostic, Lines, Remark, Severity, Span, Stage};
pub use flow::{Destination, Finally};
pub use instruction::{EMBEDDER_CALL, Op, Role, aux, embedder_op};
pub use operator::{BinaryOp, Comparison, UnaryOp};
pub use packed::{Pack, Packed};
pub use source::SourceText;
pub use stored::{LazyBody, keep as label};
pub use tag::{Tag, Tags};
pub use unit::{
    Body, Constant, Constraint, Handler, Link, Parameter, Position, Proto, ProtoFlags, Signature, SitePlan, Unit, Wish,
};
