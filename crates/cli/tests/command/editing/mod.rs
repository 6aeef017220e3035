//! The language server, through its protocol.

mod boxes;
mod completion;
mod editor;
mod findings;
mod navigation;
mod protocol;
mod scoping;
mod typing;
