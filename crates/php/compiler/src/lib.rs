//! PHP source to bytecode.

mod boxes;
mod call;
mod class;
mod expression;
mod function;
mod names;
mod place;
mod source;
mod statement;
mod types;

pub use boxes::{box_bindings, compile_box};

use creole_bytecode::{Boxes, Builder, Diagnostic, Embedded, Span, Surroundings, Unit, UnitBuilder};
use function::Function;
use php_rs_parser::bumpalo::Bump;

pub const LANGUAGE: &str = "php";
pub const FUNCTIONS: &str = "php.function";
pub const CLASSES: &str = "php.class";
pub const CONSTANTS: &str = "php.constant";
pub const VARIABLES: &str = "php.variable";
const STATICS: &str = "php.static";

/// Deeper expressions are refused, which bounds the compiler's stack.
const MAX_NESTING: usize = 10_000;

type Result<T> = std::result::Result<T, Diagnostic>;
type Expr<'a> = php_ast::Expr<'a, 'a>;
type Stmt<'a> = php_ast::Stmt<'a, 'a>;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// The source starts as code, not as text to print, as for `eval`.
    pub starts_in_code: bool,
    /// The source is part of the library, and does not show in traces.
    pub internal: bool,
}

/// The main function takes the table of the variables that are its top level.
pub fn compile(path: &str, source: &[u8], options: Options, boxes: &dyn Boxes) -> Result<Unit> {
    let mut unit = UnitBuilder::new(path, source);
    let inside = options.starts_in_code.then(|| Span::new(0, source.len()));
    let (text, arena) = (source::Text::new(source, inside, boxes)?, Bump::new());
    let program = text.parse(&arena)?;
    let mut compiler = Compiler::new(&mut unit, &text, boxes, None);
    compiler.internal = options.internal;
    let main = compiler.file(&program.stmts, options)?;
    Ok(unit.finish(main))
}

struct Compiler<'c> {
    unit: &'c mut UnitBuilder,
    text: &'c source::Text,
    boxes: &'c dyn Boxes,
    around: Option<&'c mut dyn Surroundings>,
    /// Outermost first.
    functions: Vec<Function>,
    namespace: names::Namespace,
    class: Option<class::Context>,
    /// The names that the file's top-level boxes bind, with each box.
    box_names: Vec<(String, creole_bytecode::Binding, Embedded)>,
    /// The numbers of the top-level classes, by where they start.
    hoisted_classes: std::collections::HashMap<u32, u32>,
    strict: bool,
    internal: bool,
    nesting: usize,
}

impl<'c> Compiler<'c> {
    fn new(
        unit: &'c mut UnitBuilder,
        text: &'c source::Text,
        boxes: &'c dyn Boxes,
        around: Option<&'c mut dyn Surroundings>,
    ) -> Self {
        let (functions, box_names, namespace) = (Vec::new(), Vec::new(), names::Namespace::default());
        Self {
            unit,
            text,
            boxes,
            around,
            functions,
            namespace,
            class: None,
            box_names,
            hoisted_classes: Default::default(),
            strict: false,
            internal: false,
            nesting: 0,
        }
    }

    fn function(&mut self) -> &mut Function {
        self.functions.last_mut().expect("code is compiled into a function")
    }

    fn code(&mut self) -> &mut Builder {
        &mut self.function().code
    }

    /// Attributes the next instructions to a piece of source.
    fn at(&mut self, span: php_ast::Span) -> &mut Builder {
        self.code().span = self.text.span(span);
        self.code()
    }

    fn refuse<T>(&self, message: impl Into<String>, span: php_ast::Span) -> Result<T> {
        Err(Diagnostic::meaning(message, self.text.span(span)))
    }

    fn unsupported<T>(&self, what: &str, span: php_ast::Span) -> Result<T> {
        self.refuse(format!("Creole does not support {what} yet"), span)
    }

    fn nested<T>(&mut self, span: php_ast::Span, compile: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            return self.refuse("Maximum nesting depth exceeded", span);
        }
        self.nesting += 1;
        let result = compile(self);
        self.nesting -= 1;
        result
    }
}
