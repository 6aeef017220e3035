//! Loading XML Schemas and RELAX NG grammars, with PHP's complaints.

use crate::Reporter;
use crate::files::Source;
use creole_php_markup::parser::Options;
use creole_php_markup::validation::relax::Grammar;
use creole_php_markup::validation::schema::Schema;
use creole_php_markup::{Host, Level, Problem, builder};

const OPTIONS: Options = Options(Options::SUBSTITUTE);

pub fn schema(host: &mut Reporter<'_>, source: Source<'_>) -> Option<Schema> {
    let name = if let Source::File(url) = source { url } else { "in_memory_buffer" };
    let (code, message) = match source.read(host).map(|(text, url)| builder::parse(host, &text, url, OPTIONS)) {
        Some(Some(document)) => return Schema::load(host, document),
        Some(None) => (3067, format!("Failed to parse the XML resource '{name}'.")),
        None => (1757, format!("Failed to locate the main schema resource at '{name}'.")),
    };
    host.report(Problem::new(Level::Error, code, message));
    None
}

pub fn grammar(host: &mut Reporter<'_>, source: Source<'_>) -> Option<Grammar> {
    let message = match (source.parse(host, OPTIONS), source) {
        (Some(document), _) => return Grammar::load(host, document),
        (None, Source::File(url)) => format!("xmlRelaxNGParse: could not load {url}"),
        (None, Source::Text(_)) => "xmlRelaxNGParse: could not parse schemas".into(),
    };
    host.report(Problem::new(Level::Error, 1065, message));
    None
}
