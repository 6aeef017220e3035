//! XML and HTML as PHP's programs know them: one kind of tree, its parsers and writers, XPath and validation.
//!
//! Nothing here recurses on the depth of a document, and nothing reads a file: that is for a [`Host`].

pub mod builder;
pub mod canonical;
pub mod content;
pub mod copy;
pub mod declarations;
pub mod encoding;
pub mod html;
pub mod inclusion;
pub mod names;
mod namespaces;
pub mod parser;
mod problem;
mod tree;
pub mod uri;
pub mod validation;
pub mod writer;
pub mod xpath;

pub use namespaces::{Namespace, XML_URI, XMLNS_URI};
pub use problem::{Excerpt, Host, Level, Problem, Resource};
pub use tree::{Detail, Document, Held, Kind, Node, Settings, Step, version};

pub fn lossy(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}
