//! HTML as `DOMDocument` knows it: today's tokens, put together by the rules of HTML 4.

mod elements;
mod parser;
mod writer;

pub use parser::parse;
pub use writer::{declared_encoding, write};
