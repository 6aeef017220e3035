//! The compiler's scanner, made to go on past a box that is not closed yet.

use super::Language;
use crate::text::indentation;
use creole_bytecode::{Binding, Boxes, Diagnostic, Embedded, Link, Span, Surroundings, UnitBuilder, Usage};
use creole_compose::Composer;

/// Each open box costs another scan. With more than this, no box is found.
const MAX_OPEN: usize = 16;

/// Whether a line is plainly not of a language.
fn is_foreign(line: &str, language: Language) -> bool {
    match language {
        Language::Python => line.starts_with(['$', '/']) || line.starts_with("function ") || line.ends_with(';'),
        Language::Php => {
            ["def ", "import ", "from ", "@"].iter().any(|start| line.starts_with(start)) || line.ends_with("):")
        }
    }
}

/// Where the code of an open box seems to end: with its line if it starts on the marker's, or else before the first
/// line that is the host's, or is indented less than the marker or the first line of code.
fn likely_length(code: &str, language: Language, marker_margin: usize) -> usize {
    let mut lines = code.split_inclusive('\n');
    let first = lines.next().unwrap_or_default();
    let margin = lines.clone().find(|line| !line.trim().is_empty()).map_or(0, |line| indentation(line).len());
    let is_inside = |line: &&str| match line.trim() {
        _ if !first.trim().is_empty() => false,
        "" => true,
        words => indentation(line).len() >= margin.max(marker_margin) && !is_foreign(words, language),
    };
    let length = first.len() + lines.take_while(is_inside).map(str::len).sum::<usize>();
    code[..length].trim_end_matches(['\r', '\n']).len()
}

/// The box that a marker opens, if the scanner has not found its end.
fn open_box(source: &[u8], marker: Span) -> Option<Embedded> {
    let (start, inner) = (marker.start as usize, marker.end as usize);
    let opening = source.get(marker.range())?;
    let (word, is_expression) = opening.strip_suffix(b"=").map_or((opening, false), |word| (word, true));
    let language = if word == b"<?py" { Language::Python } else { Language::Php };
    let line = source[..start].rsplit(|&byte| byte == b'\n').next()?;
    let rest = &source[inner..];
    let rest = &rest[..memchr::memmem::find(rest, word).unwrap_or(rest.len())];
    // A closing marker may be hidden by a string that is still open.
    let (length, closing) = match memchr::memmem::find(rest, b"?>") {
        Some(length) => (length, 2),
        None => {
            (likely_length(std::str::from_utf8(rest).ok()?, language, line.len() - line.trim_ascii_start().len()), 0)
        }
    };
    let end = inner + length;
    Some(Embedded {
        language: language.name(),
        span: Span::new(start, end + closing),
        inner: Span::new(inner, end),
        is_expression,
    })
}

/// The outermost boxes in a file, or in the code inside a span of it.
pub fn find(language: &str, source: &[u8], inside: Option<Span>) -> Vec<Embedded> {
    let mut problem = match Composer.find(language, source, inside) {
        Ok(found) => return found,
        Err(problem) => problem,
    };
    let mut repaired = source[..inside.map_or(source.len(), |span| span.end as usize)].to_vec();
    let mut open: Vec<Embedded> = Vec::new();
    while let Some(embedded) = open_box(&repaired, problem.span).filter(|_| open.len() < MAX_OPEN) {
        repaired[embedded.span.range()].fill(b' ');
        open.push(embedded);
        match Composer.find(language, &repaired, inside) {
            Ok(mut found) => {
                found.extend(open);
                found.sort_by_key(|embedded| embedded.span.start);
                found.dedup_by(|later, earlier| later.span.start < earlier.span.end);
                found.retain(|embedded| embedded.language != language);
                return found;
            }
            Err(next) => problem = next,
        }
    }
    Vec::new()
}

/// The composer, with a scanner that never fails.
pub struct Lenient;

impl Boxes for Lenient {
    fn find(&self, language: &str, source: &[u8], inside: Option<Span>) -> Result<Vec<Embedded>, Diagnostic> {
        Ok(find(language, source, inside))
    }

    fn bindings(&self, source: &[u8], embedded: Embedded) -> Result<Vec<(String, Binding)>, Diagnostic> {
        Composer.bindings(source, embedded)
    }

    fn only_declares(&self, source: &[u8], embedded: Embedded) -> bool {
        Composer.only_declares(source, embedded)
    }

    fn compile(
        &self,
        unit: &mut UnitBuilder,
        embedded: Embedded,
        around: &mut dyn Surroundings,
    ) -> Result<u32, Diagnostic> {
        Composer.compile(unit, embedded, around)
    }

    fn foreign_links(&self, language: &str, name: &str, usage: Usage) -> Vec<Link> {
        Composer.foreign_links(language, name, usage)
    }

    fn private_space(&self, language: &str) -> &'static str {
        Composer.private_space(language)
    }
}
