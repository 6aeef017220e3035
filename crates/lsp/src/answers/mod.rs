//! The answers to an editor's requests.

pub mod boxes;
pub mod completion;
pub mod hover;
pub mod navigation;
pub mod symbols;
