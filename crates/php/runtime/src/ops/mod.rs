//! The extension ops that compiled PHP uses, where they belong to no other module.

pub mod calls;
pub mod classes;
pub mod values;
pub mod variables;
