//! Python source to bytecode.

mod boxes;
mod call;
mod comprehension;
mod definition;
mod exceptions;
mod expression;
mod literal;
mod names;
mod scan;
mod statement;
mod target;

pub use boxes::{box_bindings, box_only_declares, compile_box};

use creole_bytecode::{
    Boxes, Builder, Destination, Diagnostic, Embedded, Reg, Span, Stage, Surroundings, Unit, UnitBuilder,
};
use names::Scope;
use ruff_python_ast::{Mod, PythonVersion};
use ruff_python_parser::{LexicalErrorType, ParseError, ParseErrorType, ParseOptions};
use ruff_text_size::Ranged;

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
}

pub fn compile(path: &str, source: &[u8], options: Options, boxes: &dyn Boxes) -> Result<Unit> {
    let source = source.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(source);
    let ((text, inner), mut unit) = (boxes::masked(source, None, boxes)?, UnitBuilder::new(path, source));
    let tree = parse(&text, options.expression)?;
    let main = Compiler::new(&mut unit, &text, boxes, &inner).module(&tree, options)?;
    Ok(unit.finish(main))
}

fn parse(text: &str, expression: bool) -> Result<Mod> {
    let mode = if expression { ruff_python_parser::Mode::Expression } else { ruff_python_parser::Mode::Module };
    let parsed = ruff_python_parser::parse(text, ParseOptions::from(mode).with_target_version(PythonVersion::PY314));
    let parsed = parsed.map_err(syntax_error)?;
    match parsed.unsupported_syntax_errors().first() {
        Some(error) => Err(Diagnostic::syntax("invalid syntax", span(error))),
        None => Ok(parsed.into_syntax()),
    }
}

fn syntax_error(error: ParseError) -> Diagnostic {
    let (stage, message) = match &error.error {
        ParseErrorType::UnexpectedIndentation => (Stage::Indentation, "unexpected indent".into()),
        ParseErrorType::Lexical(LexicalErrorType::IndentationError) => {
            (Stage::Indentation, "unindent does not match any outer indentation level".into())
        }
        ParseErrorType::ExpectedExpression | ParseErrorType::ExpectedToken { .. } => {
            (Stage::Syntax, "invalid syntax".into())
        }
        other => {
            let mut message = other.to_string();
            message.get_mut(..1).into_iter().for_each(str::make_ascii_lowercase);
            (if message.contains("indented block") { Stage::Indentation } else { Stage::Syntax }, message)
        }
    };
    Diagnostic { stage, message, span: span(&error.location) }
}

fn span(node: &impl Ranged) -> Span {
    Span { start: node.start().into(), end: node.end().into() }
}

fn unsupported<T>(what: &str, node: &impl Ranged) -> Result<T> {
    Err(Diagnostic::meaning(format!("Creole does not support {what} yet"), span(node)))
}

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
}

impl<'a> Compiler<'a> {
    fn new(unit: &'a mut UnitBuilder, source: &'a str, boxes: &'a dyn Boxes, inner: &'a [Embedded]) -> Self {
        Self { unit, source, boxes, inner, around: None, functions: Vec::new(), nesting: 0 }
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
            return Err(Diagnostic::meaning("too many nested expressions or blocks", span(node)));
        }
        self.nesting += 1;
        let result = compile(self);
        self.nesting -= 1;
        result
    }
}
