//! PHP source to bytecode.

mod assignment;
mod boxes;
mod call;
mod chain;
mod class;
mod closure;
mod condition;
mod expecting;
mod export;
mod expression;
mod facts;
mod file;
mod function;
mod generator;
mod imports;
mod literal;
mod loops;
mod members;
mod names;
mod nested;
mod notes;
mod outline;
mod parameters;
mod place;
mod short_tags;
mod source;
mod statement;
mod syntax;
mod types;
mod write;

pub use boxes::{box_bindings, compile_box};
pub use names::{Namespace, imports_of};
pub use outline::{Import, Outline, outline};
pub use place::is_superglobal;
pub use source::Text;

use creole_bytecode::{
    Boxes, Builder, Diagnostic, Embedded, Proto, Remark, Severity, Span, Surroundings, Unit, UnitBuilder,
};
use function::Function;
use php_rs_parser::bumpalo::Bump;

pub const LANGUAGE: &str = "php";
pub const FUNCTIONS: &str = "php.function";
pub const CLASSES: &str = "php.class";
pub const CONSTANTS: &str = "php.constant";
pub const VARIABLES: &str = "php.variable";
/// Nothing is ever bound here, but loading a name runs the hoisted box that binds it.
const DEFERRED: &str = "php.deferred";
const STATICS: &str = "php.static";

/// Deeper expressions are refused, which bounds the compiler's stack.
const MAX_NESTING: usize = 12_000;

type Result<T> = std::result::Result<T, Diagnostic>;
type Expr<'a> = php_ast::Expr<'a, 'a>;
type Stmt<'a> = php_ast::Stmt<'a, 'a>;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// The source starts as code, not as text to print, as for `eval`.
    pub starts_in_code: bool,
    /// The source is part of the library, and does not show in traces.
    pub internal: bool,
    /// `<?` opens code.
    pub short_tags: bool,
}

/// The main function takes the table of the variables that are its top level.
pub fn compile(path: &str, source: &[u8], options: Options, boxes: &dyn Boxes) -> Result<Unit> {
    let mut unit = UnitBuilder::new(path, source);
    let inside = options.starts_in_code.then(|| Span::new(0, source.len()));
    let (text, arena) = (source::Text::new(source, inside, boxes)?, Bump::new());
    let text = if options.short_tags { text.with_short_tags() } else { text };
    let program = text.parse(&arena)?;
    let mut compiler = Compiler::new(&mut unit, &text, boxes, None);
    compiler.internal = options.internal;
    let main = compiler.file(&program.stmts, options)?;
    unit.unit.remarks.sort_by_key(|remark| remark.line);
    unit.unit.remarks.dedup();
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
    /// How many of the functions are outside the class.
    class_floor: usize,
    /// Where the data after `__halt_compiler` starts.
    halt_offset: Option<usize>,
    /// How many statements make a tick; 0 for none.
    ticks: i64,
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
            class_floor: 0,
            halt_offset: None,
            ticks: 0,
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

    /// The innermost function that the program declared, within any class.
    fn enclosing_function(&self) -> Option<&Proto> {
        let protos = self.functions[self.class_floor..].iter().map(|function| &function.code.proto);
        protos.rev().find(|proto| !proto.flags.inline && !proto.flags.top_level)
    }

    fn end_line(&self, span: php_ast::Span) -> u32 {
        self.unit.unit.source.lines().line(self.text.span(span).end.saturating_sub(1))
    }

    fn remark(&mut self, severity: Severity, message: String, span: php_ast::Span) {
        let line = self.unit.line(self.text.span(span));
        self.unit.unit.remarks.push(Remark { severity, message, line });
    }

    fn deprecate(&mut self, message: String, span: php_ast::Span) {
        self.remark(Severity::Deprecation, message, span);
    }

    /// Compiles something for a second time, without remarking on it again.
    fn quietly<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> T {
        let (before, result) = (self.unit.unit.remarks.len(), compile(self));
        self.unit.unit.remarks.truncate(before);
        result
    }

    fn refuse<T>(&self, message: impl Into<String>, span: php_ast::Span) -> Result<T> {
        Err(Diagnostic::meaning(message, self.text.span(span)))
    }

    fn unsupported<T>(&self, what: &str, span: php_ast::Span) -> Result<T> {
        self.refuse(format!("Creole does not support {what} yet"), span)
    }

    fn nested<T>(&mut self, span: php_ast::Span, compile: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            return self.refuse(format!("Operators may chain at most {MAX_NESTING} deep"), span);
        }
        self.nesting += 1;
        let result = compile(self);
        self.nesting -= 1;
        result
    }
}
