//! The XML extensions that stream: `xml`, `xmlreader` and `xmlwriter`.

mod parser;
mod reader;
mod writer;

pub use parser::LIBRARY as PARSER;
pub use reader::LIBRARY as READER;
pub use writer::LIBRARY as WRITER;
