//! Checking a tree against a DTD, an XML Schema or a RELAX NG grammar.

mod datatypes;
pub mod dtd;
mod facets;
pub mod particles;
pub mod relax;
mod relax_syntax;
pub mod schema;
mod schema_components;
