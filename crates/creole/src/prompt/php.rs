//! PHP's inputs. Each is a file of its own, which starts with the namespace and the imports of those before it.

use creole_bytecode::{Diagnostic, SitePlan};
use creole_compose::outline_php;
use creole_heap::{Tag, Value};
use creole_php_compiler::{CONSTANTS, FUNCTIONS, Import, Outline, VARIABLES};
use creole_php_runtime::{Source, callable, convert, include};
use creole_vm::{Cx, Result};
use std::collections::HashSet;

/// What PHP's own shell calls its input.
pub const PATH: &str = "php shell code";
/// The last statement may lack its semicolon, and end in a comment.
const ENDING: &str = "\n;";

#[derive(Default)]
pub struct Context {
    pub namespace: Option<String>,
    pub imports: Vec<Import>,
    unshared_imports: std::collections::VecDeque<Import>,
    /// The global variables that the functions of any input name.
    pub globals: HashSet<String>,
}

/// Leaves room for what a box's parser is given in the place of its marker.
fn padded(input: &str) -> String {
    let input = input.strip_prefix("<?php").filter(|rest| !rest.starts_with(char::is_alphanumeric)).unwrap_or(input);
    if input.trim_start().starts_with("<?py") { format!("  {input}") } else { input.into() }
}

pub fn is_incomplete(input: &str) -> bool {
    let input = padded(input) + "\n";
    let parses = |ending: &str| outline_php(format!("{input}{ending}").as_bytes()).is_ok();
    let Err(problem) = outline_php(input.as_bytes()) else { return false };
    if parses(ENDING) {
        // The head of a loop or of an `if` waits for its body.
        return parses("\n{}");
    }
    // An open string would take in whatever came next.
    let is_swallowed = |later: Diagnostic| later.span.start == problem.span.start && later.span.end > problem.span.end;
    if outline_php(format!("{input}more").as_bytes()).is_err_and(is_swallowed) {
        return true;
    }
    let message = problem.message.to_ascii_lowercase();
    let is_open = ["unexpected end of file", "unclosed", "unterminated", "never closed"];
    (is_open.iter().any(|words| message.contains(words)) && !message.contains("does not match"))
        || parses("\ncatch (E) {}")
}

fn source(text: &str) -> Source<'_> {
    Source { starts_in_code: true, ..Source::file(PATH, text.as_bytes()) }
}

fn describe(cx: &mut Cx, value: &Value) -> Result<String> {
    let text = match value.tag() {
        _ if convert::foreign(value).is_some()
            || matches!(value.tag(), Tag::Bytes | Tag::List | Tag::Tuple | Tag::Dict) =>
        {
            creole_python_runtime::protocol::repr(cx, value)?.into()
        }
        Tag::Bool | Tag::Int | Tag::Float | Tag::Str => {
            callable::call(cx, &"var_export".into(), &[value.clone(), true.into()])?
        }
        _ => callable::call(cx, &"print_r".into(), &[value.clone(), true.into()])?,
    };
    Ok(convert::to_string(cx, &text)?.lossy().trim_end().into())
}

impl Context {
    pub fn next_unshared_import(&mut self) -> Option<Import> {
        self.unshared_imports.pop_front()
    }

    fn preamble(&self) -> String {
        let imports = self.imports.iter().map(|Import { space, alias, full_name }| {
            let kind = [(FUNCTIONS, "function "), (CONSTANTS, "const ")].into_iter().find(|(own, _)| own == space);
            format!("use {}{full_name} as {alias}; ", kind.map_or("", |(_, word)| word))
        });
        self.namespace.iter().map(|name| format!("namespace {name}; ")).chain(imports).collect()
    }

    /// The whole text to run for an input, which returns the value to show, and the context after it.
    fn around(&self, input: &str, outline: Outline) -> (String, Self) {
        let is_replaced = |old: &&Import| {
            outline.imports.iter().any(|new| new.space == old.space && new.alias.eq_ignore_ascii_case(&old.alias))
        };
        // A name without a namespace needs no import, and importing it again would only repeat the warning.
        let is_needed =
            |it: &&Import| it.alias != it.full_name || outline.namespace.is_some() || self.namespace.is_some();
        let mut context = Self::default();
        if !outline.must_lead {
            context.namespace.clone_from(&self.namespace);
            context.imports = self.imports.iter().filter(|old| !is_replaced(old)).cloned().collect();
        }
        let (before, last) = input.split_at(outline.shown.unwrap_or(input.len()));
        let text = format!("{}{before}{}{last}", context.preamble(), if last.is_empty() { "" } else { "return " });
        context.imports.extend(outline.imports.iter().filter(is_needed).cloned());
        context.unshared_imports = outline.imports.iter().cloned().collect();
        context.namespace = outline.namespace.clone().or(context.namespace);
        (text, context)
    }

    pub fn run(&mut self, cx: &mut Cx, input: &str) -> Result<Option<String>> {
        let input = padded(input);
        let outlined = [input.clone(), format!("{input}{ENDING}")]
            .into_iter()
            .find_map(|text| Some((outline_php(text.as_bytes()).ok()?, text)));
        let Some((outline, input)) = outlined else {
            let ending = if is_incomplete(&input) { "" } else { ";" };
            return include::run(cx, source(&format!("{input}{ending}")), None).map(|_| None);
        };
        let (opens_namespace, (text, after)) = (outline.namespace.is_some(), self.around(&input, outline));
        if let Ok(unit) = creole_compose::compile_php(source(&text)) {
            // A `declare` holds for its own input alone, and leaves the imports as they were.
            if opens_namespace || !after.imports.is_empty() {
                (self.namespace, self.imports) = (after.namespace, after.imports);
            }
            self.unshared_imports.extend(after.unshared_imports);
            for site in unit.functions.iter().filter(|proto| !proto.flags.top_level).flat_map(|proto| &proto.sites) {
                if let SitePlan::Global(links) = site {
                    self.globals.extend(links.iter().filter(|it| it.space == VARIABLES).map(|it| it.name.clone()));
                }
            }
        }
        let value = include::run(cx, source(&text), None)?;
        (!value.is_null()).then(|| describe(cx, &value)).transpose()
    }
}
