//! Lets each compiler call the other.

use crate::{names, scan};
use creole_bytecode::{Binding, Boxes, Diagnostic, Embedded, Link, Span, Surroundings, Unit, UnitBuilder, Usage};
use creole_php_compiler as php;
use creole_python_compiler as python;
use std::sync::Arc;

type Result<T> = std::result::Result<T, Diagnostic>;

pub fn compile_php(source: creole_php_runtime::Source<'_>) -> Result<Arc<Unit>> {
    let options = php::Options {
        starts_in_code: source.starts_in_code,
        internal: source.internal,
        short_tags: source.short_tags,
    };
    php::compile(source.path, source.text, options, &Composer).map(Arc::new)
}

pub fn compile_python(source: creole_python_runtime::Source<'_>) -> Result<Arc<Unit>> {
    python::compile(source.path, source.text, source.options, &Composer).map(Arc::new)
}

pub fn outline_php(code: &[u8]) -> Result<php::Outline> {
    php::outline(code, &Composer)
}

pub struct Composer;

impl Boxes for Composer {
    fn find(&self, language: &str, source: &[u8], inside: Option<Span>) -> Result<Vec<Embedded>> {
        scan::boxes(language == php::LANGUAGE, source, inside)
    }

    fn bindings(&self, source: &[u8], embedded: Embedded) -> Result<Vec<(String, Binding)>> {
        match embedded.language {
            _ if embedded.is_expression => Ok(Vec::new()),
            php::LANGUAGE => php::box_bindings(source, embedded, self),
            _ => python::box_bindings(source, embedded, self),
        }
    }

    fn only_declares(&self, source: &[u8], embedded: Embedded) -> bool {
        embedded.language == python::LANGUAGE && python::box_only_declares(source, embedded, self)
    }

    fn compile(&self, unit: &mut UnitBuilder, embedded: Embedded, around: &mut dyn Surroundings) -> Result<u32> {
        let compile = if embedded.language == php::LANGUAGE { php::compile_box } else { python::compile_box };
        compile(unit, embedded, self, around)
    }

    fn foreign_links(&self, language: &str, name: &str, _: Usage) -> Vec<Link> {
        let spaces = match language {
            php::LANGUAGE => &[python::BUILTINS][..],
            _ => &[names::EXACT_FUNCTIONS, names::EXACT_CLASSES, php::CONSTANTS, php::VARIABLES],
        };
        spaces.iter().map(|space| Link::new(space, name)).collect()
    }

    fn foreign_link(&self, language: &str, name: &str) -> Option<Link> {
        (language == php::LANGUAGE && name.starts_with(names::PREFIX)).then(|| Link::new(names::PYTHON_NAMES, name))
    }

    fn method_name<'a>(&self, _: &str, name: &'a str) -> &'a str {
        creole_php_runtime::foreign_classes::foreign_spelling(name.as_bytes()).unwrap_or(name)
    }

    /// Only Python binds names in a file without declaring them, and it keeps them in the unit's globals.
    fn private_space(&self, _: &str) -> &'static str {
        python::GLOBALS
    }
}
