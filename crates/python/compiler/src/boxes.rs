//! Python as the host of boxes, and inside one.

use crate::names::ScopeKind;
use crate::scan::Facts;
use crate::{Compiler, GLOBALS, LANGUAGE, Result, parse, span};
use creole_bytecode::{Binding, Boxes, Diagnostic, Embedded, Link, Reg, Span, Src, Surroundings, UnitBuilder, Usage};
use ruff_python_ast::{Mod, Stmt};
use ruff_text_size::Ranged;

/// The text that the parser sees, at the offsets that it has in the file, and the boxes that were taken out of it.
pub fn masked(source: &[u8], inside: Option<Embedded>, boxes: &dyn Boxes) -> Result<(String, Vec<Embedded>)> {
    let found = boxes.find(LANGUAGE, source, inside.map(|embedded| embedded.inner))?;
    let mut text = source[..inside.map_or(source.len(), |embedded| embedded.inner.end as usize)].to_vec();
    for embedded in &found {
        let part = &mut text[embedded.span.range()];
        part.fill(b' ');
        part[..2].copy_from_slice(b"(_");
        part[part.len() - 1] = b')';
    }
    if let Some(Embedded { inner, is_expression, .. }) = inside {
        let is_code = |line: &&[u8]| line.trim_ascii_start().first().is_some_and(|&first| first != b'#');
        let mut lines = text[inner.range()].split(|&byte| byte == b'\n');
        let starts_at_marker = lines.next().is_some_and(|line| is_code(&line));
        let is_indented = !starts_at_marker && lines.find(is_code).is_some_and(|line| line[0].is_ascii_whitespace());
        // To the parser a form feed is no indentation.
        text[inner.range()]
            .iter_mut()
            .take_while(|byte| starts_at_marker && matches!(byte, b' ' | b'\t'))
            .for_each(|byte| *byte = b'\x0C');
        let opening: &[u8] = if is_expression {
            b"\n("
        } else if is_indented {
            b"\nif 1:"
        } else {
            b"\n"
        };
        let before = &mut text[..inner.start as usize];
        before.fill(b'#');
        before[inner.start as usize - opening.len()..].copy_from_slice(opening);
        text.extend(if is_expression { &b"\n)"[..] } else { b"\n" });
    }
    let at = |offset| Span::new(offset, offset + 1);
    let text = String::from_utf8(text).map_err(|error| {
        Diagnostic::syntax("(unicode error) the source is not valid UTF-8", at(error.utf8_error().valid_up_to()))
    })?;
    Ok((if inside.is_some() && text.contains("\r\n") { without_returns_in_strings(text) } else { text }, found))
}

/// Python reads a line's end in a string as `\n`. Spaces after the string keep all else at its offset.
fn without_returns_in_strings(mut text: String) -> String {
    use ruff_python_ast::token::TokenKind::{FStringEnd, FStringStart, String as Plain, TStringEnd, TStringStart};
    let (parsed, mut open) =
        (ruff_python_parser::parse_unchecked(&text, ruff_python_parser::Mode::Module.into()), Vec::new());
    for token in parsed.tokens() {
        let Span { start, end } = span(token);
        let start = match token.kind() {
            Plain => Some(start),
            FStringEnd | TStringEnd => open.pop(),
            kind => (open.extend(matches!(kind, FStringStart | TStringStart).then_some(start)), None).1,
        };
        if let Some(range) = start.filter(|_| open.is_empty()).map(|start| Span { start, end }.range()) {
            let string = text[range.clone()].replace("\r\n", "\n");
            let padding = " ".repeat(range.len() - string.len());
            text.replace_range(range, &(string + &padding));
        }
    }
    text
}

/// The statements of a box, without the block that was put around them.
fn statements(tree: &Mod, embedded: Embedded) -> &[Stmt] {
    match tree.as_module().map_or(&[][..], |module| &module.body) {
        [Stmt::If(block)] if span(block).start < embedded.inner.start => &block.body,
        body => body,
    }
}

fn parsed(source: &[u8], embedded: Embedded, boxes: &dyn Boxes) -> Result<(String, Vec<Embedded>, Mod)> {
    if embedded.is_expression && source[embedded.inner.range()].trim_ascii().is_empty() {
        return Err(Diagnostic::syntax("an expression box holds exactly one expression", embedded.span));
    }
    let (text, inner) = masked(source, Some(embedded), boxes)?;
    let tree = parse(&text, embedded.is_expression).map_err(|mut problem| {
    if problem.stage == creole_bytecode::Stage::Indentation {
        problem.message += "; a box's lines are indented from its first line of code, which must stand below '<?py' if there are several";
    }
    problem
})?;
    let is_one_block = |body: &[Stmt]| body.len() < 2 || span(&body[0]).start >= embedded.inner.start;
    match tree.as_module().filter(|module| !is_one_block(&module.body)) {
        Some(module) => Err(Diagnostic::syntax(
            "this line is indented less than the first line of its box; indent the two alike",
            span(&module.body[1]),
        )),
        None => Ok((text, inner, tree)),
    }
}

/// The names that a Python box binds in the scope around it.
pub fn box_bindings(source: &[u8], embedded: Embedded, boxes: &dyn Boxes) -> Result<Vec<(String, Binding)>> {
    let (.., tree) = parsed(source, embedded, boxes)?;
    let (facts, mut seen) = (Facts::of_body(statements(&tree, embedded)), std::collections::HashSet::new());
    let names = facts.bound.iter().filter(|name| seen.insert(*name));
    Ok(names.map(|name| (name.clone(), facts.defined.get(name).copied().unwrap_or(Binding::Variable))).collect())
}

/// Whether a Python box only imports, and defines functions and classes.
pub fn box_only_declares(source: &[u8], embedded: Embedded, boxes: &dyn Boxes) -> bool {
    let declares =
        |it: &Stmt| matches!(it, Stmt::FunctionDef(_) | Stmt::ClassDef(_) | Stmt::Import(_) | Stmt::ImportFrom(_));
    parsed(source, embedded, boxes).is_ok_and(|(.., tree)| statements(&tree, embedded).iter().all(declares))
}

/// Compiles a Python box as a function of the unit.
pub fn compile_box(
    unit: &mut UnitBuilder,
    embedded: Embedded,
    boxes: &dyn Boxes,
    around: &mut dyn Surroundings,
) -> Result<u32> {
    let (text, inner, tree) = parsed(&unit.unit.source, embedded, boxes)?;
    let mut compiler = Compiler { around: Some(around), ..Compiler::new(unit, &text, boxes, &inner) };
    let body = statements(&tree, embedded);
    compiler.begin_function(
        "<box>",
        &ruff_text_size::TextRange::empty(embedded.span.start.into()),
        ScopeKind::Module,
        Facts::of_body(body),
    );
    let flags = &mut compiler.code().proto.flags;
    (flags.inline, flags.top_level) = (true, true);
    match &tree {
        Mod::Expression(expression) => {
            compiler.value(&expression.body).map(|value| compiler.code().return_value(value, 0))?
        }
        Mod::Module(_) => compiler.block(body)?,
    }
    compiler.release_views();
    let function = compiler.functions.pop().expect("the box was begun");
    compiler.unit.add_function(function.code)
}

/// What a box sees of the Python around it.
struct Host<'h, 'c> {
    compiler: &'h mut Compiler<'c>,
    /// In a class body, where each name that the box binds waits until the box ends.
    members: Vec<(String, Reg)>,
    captured: Vec<Reg>,
}

/// A function or a class matches only what `def`, `class` or `import` binds.
fn offers(facts: &Facts, name: &str, usage: Usage) -> bool {
    facts.defined.contains_key(name)
        || (matches!(usage, Usage::Any | Usage::Variable) && facts.bound.iter().any(|bound| bound == name))
}

impl Surroundings for Host<'_, '_> {
    fn capture(&mut self, name: &str, usage: Usage) -> Option<&'static str> {
        let member = self.members.iter().find(|(member, _)| member == name && usage == Usage::Variable);
        let is_defined = self.compiler.functions.iter().any(|function| function.scope.facts.defined.contains_key(name));
        let (variable, language) = match member {
            Some(&(_, register)) => (register, LANGUAGE),
            None if is_defined || matches!(usage, Usage::Any | Usage::Variable) => self.compiler.variable(name)?,
            None => return None,
        };
        self.captured.push(variable);
        Some(language)
    }

    fn links(&self, name: &str, usage: Usage) -> Vec<Link> {
        match &self.compiler.around {
            Some(around) => around.links(name, usage),
            None => offers(&self.compiler.functions[0].scope.facts, name, usage)
                .then(|| Link::new(GLOBALS, name))
                .into_iter()
                .collect(),
        }
    }

    fn link_to_bind(&self, name: &str) -> Link {
        self.compiler.link_to_bind(name)
    }

    fn qualified(&self, name: &str) -> Option<String> {
        self.compiler.around.as_ref()?.qualified(name)
    }

    fn is_alias(&self, name: &str) -> bool {
        self.compiler.around.as_ref().is_some_and(|around| around.is_alias(name))
    }

    fn is_imported(&self, name: &str) -> bool {
        self.compiler.functions.iter().any(|function| function.scope.facts.defined.get(name) == Some(&Binding::Import))
    }

    fn shares_all_variables(&self) -> bool {
        self.compiler.around.is_none() && self.compiler.functions.len() == 1 && self.members.is_empty()
    }

    fn is_class_body(&self) -> bool {
        !self.members.is_empty()
    }
}

impl Compiler<'_> {
    pub fn is_box_body(&self) -> bool {
        self.around.is_some() && self.functions.len() == 1
    }

    /// The box whose placeholder a node is.
    pub fn box_at(&self, node: &impl Ranged) -> Option<Embedded> {
        let start = span(node).start;
        self.inner.binary_search_by_key(&start, |embedded| embedded.span.start + 1).ok().map(|index| self.inner[index])
    }

    /// Adds what a scope's boxes bind to its facts. A box that does not parse is reported when it is compiled.
    pub fn with_boxes(&self, mut facts: Facts) -> Facts {
        for embedded in std::mem::take(&mut facts.placeholders)
            .iter()
            .filter_map(|range| self.box_at(range))
            .filter(|it| !it.is_expression)
        {
            for (name, binding) in self.boxes.bindings(&self.unit.unit.source, embedded).unwrap_or_default() {
                facts.defined.extend((binding != Binding::Variable).then(|| (name.clone(), binding)));
                facts.volatile.insert(name.clone());
                facts.bound.push(name);
            }
        }
        facts
    }

    pub fn link_to_bind(&self, name: &str) -> Link {
        self.around.as_ref().map_or_else(|| Link::new(GLOBALS, name), |around| around.link_to_bind(name))
    }

    /// Runs a box, and gives its value.
    pub fn run_box(&mut self, embedded: Embedded) -> Result<Src> {
        let in_class = matches!(self.function().scope.kind, ScopeKind::Mapping(_)) && !embedded.is_expression;
        let bound = if in_class { self.boxes.bindings(&self.unit.unit.source, embedded)? } else { Vec::new() };
        let members = bound.into_iter().map(|(name, _)| (name.clone(), self.code().local(&name))).collect();
        // The guest builds into the unit while it asks this compiler about names.
        let (boxes, mut unit) = (self.boxes, UnitBuilder { unit: std::mem::take(&mut self.unit.unit) });
        let mut host = Host { compiler: self, members, captured: Vec::new() };
        let index = boxes.compile(&mut unit, embedded, &mut host);
        let Host { members, captured, .. } = host;
        self.unit.unit = unit.unit;
        let code = self.code();
        let out = code.temp();
        code.closure(out, index?, &captured);
        code.call(0, out, out, &[]);
        members.into_iter().for_each(|(name, register)| {
            self.store_name(boxes.method_name(embedded.language, &name), Src::Keep(register))
        });
        Ok(Src::Take(out))
    }
}
