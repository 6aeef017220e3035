//! Python source to bytecode.

mod annotation;
mod boxes;
mod call;
mod check;
mod comprehension;
mod definition;
mod exceptions;
mod expression;
mod foreign_method;
mod foreign_names;
mod fusion;
mod generic;
mod interpolation_errors;
mod literal;
mod names;
mod parse;
mod pattern;
mod remarks;
mod scan;
mod statement;
mod target;
pub mod tree;

pub use boxes::{box_bindings, box_only_declares, compile_box, masked};

use creole_bytecode::{
    Boxes, Builder, Destination, Diagnostic, Embedded, Reg, Span, Src, Surroundings, Unit, UnitBuilder,
};
use names::Scope;
use parse::parse;
use ruff_python_ast::Mod;
use ruff_text_size::Ranged;

pub use parse::{MIXED_TABS, within_limits};

pub const LANGUAGE: &str = "python";
/// The space of a module's own names, and that of the builtins.
pub const GLOBALS: &str = "py.global";
pub const BUILTINS: &str = "py.builtin";

/// Deeper expressions and blocks are refused, which bounds the compiler's stack.
const MAX_NESTING: usize = 3000;

type Result<T> = std::result::Result<T, Diagnostic>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The source is one expression, whose value the main function returns.
    pub expression: bool,
    /// The main function takes a mapping for its own names, as `exec` does.
    pub separate_locals: bool,
    /// The values of the outermost expression statements are displayed.
    pub interactive: bool,
    /// Annotations are kept as text, as `from __future__ import annotations` asks.
    pub quotes_annotations: bool,
    /// The main function may await, and is then a coroutine.
    pub top_level_await: bool,
    /// It stands for what CPython writes in C, so it has no annotations, and tracebacks and tracers leave it out.
    pub is_internal: bool,
    /// 1 leaves out assertions, and 2 documentation too.
    pub optimisation: u8,
}

/// Runs something with enough stack for the deepest tree.
fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    const ROOM: usize = MAX_NESTING * (16 << 10);
    // What is left of the caller's stack cannot be known if that is a coroutine's.
    stacker::grow(ROOM, work)
}

pub fn compile(path: &str, source: &[u8], options: Options, boxes: &dyn Boxes) -> Result<Unit> {
    let source = source.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(source);
    let ((text, inner), unit) = (boxes::masked(source, None, boxes)?, UnitBuilder::new(path, source));
    with_stack(|| generate(unit, &text, &parse(&text, options.expression)?, options, boxes, &inner))
}

fn generate(
    mut unit: UnitBuilder,
    text: &str,
    tree: &Mod,
    options: Options,
    boxes: &dyn Boxes,
    inner: &[Embedded],
) -> Result<Unit> {
    check::check(text, tree)?;
    unit.unit.remarks = remarks::find(text, unit.unit.source.lines(), tree);
    let main = Compiler { options, ..Compiler::new(&mut unit, text, boxes, inner) }.module(tree)?;
    Ok(unit.finish(main))
}

fn span(node: &impl Ranged) -> Span {
    Span { start: node.start().into(), end: node.end().into() }
}

#[derive(Clone, Copy)]
struct Loop {
    exit: Destination,
    again: Destination,
}

/// A function that is being compiled.
struct Function {
    code: Builder,
    scope: Scope,
    loops: Vec<Loop>,
    /// The registers of the function around it that it captures.
    captured: Vec<Reg>,
    /// For each `except*` clause that is open, how many loops were open at its start.
    star_clauses: Vec<usize>,
}

struct Compiler<'a> {
    unit: &'a mut UnitBuilder,
    source: &'a str,
    boxes: &'a dyn Boxes,
    /// The boxes in this source, in order.
    inner: &'a [Embedded],
    around: Option<&'a mut dyn Surroundings>,
    /// Outermost first.
    functions: Vec<Function>,
    nesting: usize,
    /// The form of the host's method whose `def` is being begun.
    method: Option<foreign_method::Form>,
    options: Options,
}

impl<'a> Compiler<'a> {
    fn new(unit: &'a mut UnitBuilder, source: &'a str, boxes: &'a dyn Boxes, inner: &'a [Embedded]) -> Self {
        Self {
            unit,
            source,
            boxes,
            inner,
            around: None,
            functions: Vec::new(),
            nesting: 0,
            method: None,
            options: Options::default(),
        }
    }

    fn function(&mut self) -> &mut Function {
        self.functions.last_mut().expect("code is compiled into a function")
    }

    fn code(&mut self) -> &mut Builder {
        &mut self.function().code
    }

    /// Attributes the next instructions to a node.
    fn at(&mut self, node: &impl Ranged) -> &mut Builder {
        self.code().span = span(node);
        self.code()
    }

    fn nested<T>(&mut self, node: &impl Ranged, compile: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            return Err(parse::too_deep(span(node)));
        }
        self.nesting += 1;
        let result = compile(self);
        self.nesting -= 1;
        result
    }

    /// Calls a function of the module that implements type parameters.
    fn typing(&mut self, function: &str, arguments: &[Src]) -> Src {
        let operands = [&[self.code().text(function)], arguments].concat();
        self.code().compute("py.typing", &operands)
    }
}
