//! From the parser's tree to plain data.

use super::Tree;
use crate::literal::{leaf_constant, with_surrogates};
use crate::{Options, span};
use creole_bytecode::{Constant, Lines};
use ruff_python_ast::{self as ast, Expr, InterpolatedStringElement, Mod, Pattern, Stmt};
use ruff_text_size::{Ranged, TextRange};

const NONE: Tree = Tree::Leaf(Constant::Null);

struct Exporter<'a> {
    source: &'a str,
    lines: Lines,
}

trait Export {
    fn export(&self, to: &Exporter<'_>) -> Tree;
}

/// A node of a class, at a place or at none, with these fields.
macro_rules! node {
    ($to:ident, $class:expr, _ $(, $field:expr)*) => { Tree::Node($class, None, vec![$($field.export($to)),*]) };
    ($to:ident, $class:expr, $place:expr $(, $field:expr)*) => { Tree::Node($class, Some($to.locate($place.range())), vec![$($field.export($to)),*]) };
}

macro_rules! exports {
    ($($([$($generics:tt)*])? for $type:ty, |$this:ident, $to:pat_param| $body:expr;)*) => {$(
        impl<$($($generics)*)?> Export for $type {
            fn export(&self, $to: &Exporter<'_>) -> Tree {
                let $this = self;
                $body
            }
        }
    )*};
}

fn bare(class: &'static str) -> Tree {
    Tree::Node(class, None, Vec::new())
}

fn list<'a, T: Export + 'a>(to: &Exporter<'_>, items: impl IntoIterator<Item = &'a T>) -> Ready {
    Ready::of(Tree::List(items.into_iter().map(|item| item.export(to)).collect()))
}

/// A field that is a tree already. It is moved into its node, since copying would be quadratic.
struct Ready(std::cell::Cell<Option<Tree>>);

impl Ready {
    fn of(tree: Tree) -> Self {
        Self(Some(tree).into())
    }
}

exports! {
    for Ready, |it, _| it.0.take().unwrap_or(NONE);
    for (), |_it, _| NONE;
    for Constant, |it, _| Tree::Leaf(it.clone());
    for i64, |it, _| Tree::Leaf(Constant::Int(*it));
    for str, |it, _| Tree::Leaf(Constant::text(it));
    for ast::Identifier, |it, to| it.as_str().export(to);
    [T: Export + ?Sized] for &T, |it, to| (**it).export(to);
    [T: Export + ?Sized] for Box<T>, |it, to| (**it).export(to);
    [T: Export] for Option<T>, |it, to| it.as_ref().map_or(NONE, |it| it.export(to));
    [T: Export] for [T], |it, to| list(to, it).export(to);
    for ast::Decorator, |it, to| it.expression.export(to);
    for ast::Operator, |it, _| bare(super::import::OPERATORS.iter().find(|(_, known)| known == it).map_or("", |(name, _)| name));
    for ast::CmpOp, |it, _| bare(super::import::COMPARISONS.iter().find(|(_, known)| known == it).map_or("", |(name, _)| name));
    for ast::UnaryOp, |it, _| bare(super::import::UNARY_OPERATORS.iter().find(|(_, known)| known == it).map_or("", |(name, _)| name));
    for ast::ExprContext, |it, _| bare(if it.is_store() { "Store" } else if it.is_del() { "Del" } else { "Load" });
    for ast::Parameter, |it, to| {
        let stars = to.source[it.range()].find(|character: char| character != '*' && !character.is_whitespace());
        node!(to, "arg", it.range().add_start((stars.unwrap_or(0) as u32).into()), it.name, it.annotation, ())
    };
    for ast::ParameterWithDefault, |it, to| it.parameter.export(to);
    for ast::Parameters, |it, to| {
        let defaults = list(to, it.posonlyargs.iter().chain(&it.args).filter_map(|parameter| parameter.default.as_ref()));
        let named_defaults = list(to, it.kwonlyargs.iter().map(|parameter| &parameter.default));
        node!(to, "arguments", _, it.posonlyargs, it.args, it.vararg, it.kwonlyargs, named_defaults, it.kwarg, defaults)
    };
    for ast::Keyword, |it, to| node!(to, "keyword", it, it.arg, it.value);
    for ast::Alias, |it, to| node!(to, "alias", it, it.name, it.asname);
    for ast::WithItem, |it, to| node!(to, "withitem", _, it.context_expr, it.optional_vars);
    for ast::MatchCase, |it, to| node!(to, "match_case", _, it.pattern, it.guard, it.body);
    for ast::Comprehension, |it, to| node!(to, "comprehension", _, it.target, it.iter, it.ifs, i64::from(it.is_async));
    for ast::ExceptHandler, |it, to| {
        let ast::ExceptHandler::ExceptHandler(it) = it;
        node!(to, "ExceptHandler", it, it.type_, it.name, it.body)
    };
    for ast::TypeParam, |it, to| match it {
        ast::TypeParam::TypeVar(it) => node!(to, "TypeVar", it, it.name, it.bound, it.default),
        ast::TypeParam::TypeVarTuple(it) => node!(to, "TypeVarTuple", it, it.name, it.default),
        ast::TypeParam::ParamSpec(it) => node!(to, "ParamSpec", it, it.name, it.default),
    };
    for Pattern, |it, to| match it {
        Pattern::MatchValue(it) => node!(to, "MatchValue", it, it.value),
        Pattern::MatchSingleton(it) => {
            let value = (it.value != ast::Singleton::None).then_some(Constant::Bool(it.value == ast::Singleton::True));
            node!(to, "MatchSingleton", it, value)
        }
        Pattern::MatchSequence(it) => node!(to, "MatchSequence", it, it.patterns),
        Pattern::MatchMapping(it) => node!(to, "MatchMapping", it, it.keys, it.patterns, it.rest),
        Pattern::MatchClass(it) => {
            let named = it.arguments.keywords.iter();
            let (names, patterns) = (list(to, named.clone().map(|it| &it.attr)), list(to, named.map(|it| &it.pattern)));
            node!(to, "MatchClass", it, it.cls, it.arguments.patterns, names, patterns)
        }
        Pattern::MatchStar(it) => node!(to, "MatchStar", it, it.name),
        Pattern::MatchAs(it) => node!(to, "MatchAs", it, it.pattern, it.name),
        Pattern::MatchOr(it) => node!(to, "MatchOr", it, it.patterns),
    };
    for Stmt, |it, to| statement(to, it);
    for Expr, |it, to| expression(to, it);
}

pub fn module(source: &str, tree: &Mod, options: Options) -> Tree {
    let to = &Exporter { source, lines: Lines::new(source.as_bytes()) };
    match tree {
        Mod::Expression(it) => node!(to, "Expression", _, it.body),
        Mod::Module(it) if options.interactive => node!(to, "Interactive", _, it.body),
        Mod::Module(it) => node!(to, "Module", _, it.body, [(); 0]),
    }
}

impl Exporter<'_> {
    fn locate(&self, range: TextRange) -> super::Location {
        let [start, end] = [range.start(), range.end()].map(|offset| {
            let line = self.lines.line(offset.into());
            let start = self.lines.text(self.source.as_bytes(), line).as_ptr() as usize - self.source.as_ptr() as usize;
            (line, u32::from(offset) - start as u32)
        });
        [start.0, start.1, end.0, end.1]
    }

    /// A definition without its decorators. Only brackets and comments stand between the last and its keyword.
    fn undecorated(&self, whole: TextRange, decorators: &[ast::Decorator]) -> TextRange {
        let Some(last) = decorators.last() else { return whole };
        let mut in_comment = false;
        let keyword = self.source[usize::from(last.end())..].find(|character: char| {
            in_comment = character == '#' || (in_comment && character != '\n');
            !in_comment && character.is_ascii_alphabetic()
        });
        TextRange::new(last.end() + ruff_text_size::TextSize::new(keyword.unwrap_or(0) as u32), whole.end())
    }
}

fn statement(to: &Exporter<'_>, statement: &Stmt) -> Tree {
    let generic =
        |parameters: &Option<Box<ast::TypeParams>>| list(to, parameters.iter().flat_map(|it| &it.type_params));
    let either = |is_second: bool, classes: [&'static str; 2]| classes[usize::from(is_second)];
    match statement {
        Stmt::FunctionDef(it) => {
            let (class, place) = (
                either(it.is_async, ["FunctionDef", "AsyncFunctionDef"]),
                to.undecorated(it.range(), &it.decorator_list),
            );
            node!(
                to,
                class,
                place,
                it.name,
                it.parameters,
                it.body,
                it.decorator_list,
                it.returns,
                (),
                generic(&it.type_params)
            )
        }
        Stmt::ClassDef(it) => {
            let place = to.undecorated(it.range(), &it.decorator_list);
            node!(
                to,
                "ClassDef",
                place,
                it.name,
                it.bases(),
                it.keywords(),
                it.body,
                it.decorator_list,
                generic(&it.type_params)
            )
        }
        Stmt::Return(it) => node!(to, "Return", it, it.value),
        Stmt::Delete(it) => node!(to, "Delete", it, it.targets),
        Stmt::TypeAlias(it) => node!(to, "TypeAlias", it, it.name, generic(&it.type_params), it.value),
        Stmt::Assign(it) => node!(to, "Assign", it, it.targets, it.value, ()),
        Stmt::AugAssign(it) => node!(to, "AugAssign", it, it.target, it.op, it.value),
        Stmt::AnnAssign(it) => node!(to, "AnnAssign", it, it.target, it.annotation, it.value, i64::from(it.simple)),
        Stmt::For(it) => {
            node!(to, either(it.is_async, ["For", "AsyncFor"]), it, it.target, it.iter, it.body, it.orelse, ())
        }
        Stmt::While(it) => node!(to, "While", it, it.test, it.body, it.orelse),
        Stmt::If(it) => {
            let otherwise =
                it.elif_else_clauses.iter().rev().fold(Tree::List(Vec::new()), |rest, clause| match &clause.test {
                    Some(test) => Tree::List(vec![node!(
                        to,
                        "If",
                        clause.range().cover_offset(it.end()),
                        test,
                        clause.body,
                        Ready::of(rest)
                    )]),
                    None => clause.body.export(to),
                });
            node!(to, "If", it, it.test, it.body, Ready::of(otherwise))
        }
        Stmt::With(it) => node!(to, either(it.is_async, ["With", "AsyncWith"]), it, it.items, it.body, ()),
        Stmt::Match(it) => node!(to, "Match", it, it.subject, it.cases),
        Stmt::Raise(it) => node!(to, "Raise", it, it.exc, it.cause),
        Stmt::Try(it) => {
            node!(to, either(it.is_star, ["Try", "TryStar"]), it, it.body, it.handlers, it.orelse, it.finalbody)
        }
        Stmt::Assert(it) => node!(to, "Assert", it, it.test, it.msg),
        Stmt::Import(it) => node!(to, "Import", it, it.names),
        Stmt::ImportFrom(it) => node!(to, "ImportFrom", it, it.module, it.names, i64::from(it.level)),
        Stmt::Global(it) => node!(to, "Global", it, it.names),
        Stmt::Nonlocal(it) => node!(to, "Nonlocal", it, it.names),
        Stmt::Expr(it) => node!(to, "Expr", it, it.value),
        Stmt::Break(it) => node!(to, "Break", it),
        Stmt::Continue(it) => node!(to, "Continue", it),
        Stmt::Pass(_) | Stmt::IpyEscapeCommand(_) => node!(to, "Pass", statement),
    }
}

/// Adds text to the parts of a string, joining it to any that is there.
fn push_text(to: &Exporter<'_>, parts: &mut Vec<Tree>, text: Vec<u8>, range: TextRange) {
    if let Some(Tree::Node("Constant", Some(place), fields)) = parts.last_mut()
        && let Tree::Leaf(Constant::Str(before)) = &mut fields[0]
    {
        before.extend(text);
        place[2..].copy_from_slice(&to.locate(range)[2..]);
    } else if !text.is_empty() {
        parts.push(node!(to, "Constant", range, Constant::Str(text), ()));
    }
}

fn push_elements(to: &Exporter<'_>, parts: &mut Vec<Tree>, elements: &[InterpolatedStringElement], is_template: bool) {
    for element in elements {
        let field = match element {
            InterpolatedStringElement::Interpolation(field) => field,
            InterpolatedStringElement::Literal(it) => {
                push_text(to, parts, with_surrogates(to.source, &it.value, it), it.range());
                continue;
            }
        };
        field.debug_text.iter().for_each(|debug| push_text(to, parts, debug.as_str().into(), field.range()));
        let shows = field.debug_text.is_some() && field.format_spec.is_none();
        let conversion = field.conversion.to_char().or(shows.then_some('r')).map_or(-1, |letter| letter as i64);
        let specification = field.format_spec.as_ref().map(|specification| {
            let mut pieces = Vec::new();
            push_elements(to, &mut pieces, &specification.elements, false);
            Ready::of(node!(to, "JoinedStr", specification.range().sub_start(1.into()), Ready::of(Tree::List(pieces))))
        });
        parts.push(match is_template {
            true => node!(
                to,
                "Interpolation",
                field,
                field.expression,
                to.source[span(&*field.expression).range()],
                conversion,
                specification
            ),
            false => node!(to, "FormattedValue", field, field.expression, conversion, specification),
        });
    }
}

fn expression(to: &Exporter<'_>, expression: &Expr) -> Tree {
    let mut parts = Vec::new();
    match expression {
        Expr::BoolOp(it) => {
            node!(to, "BoolOp", it, Ready::of(bare(if it.op.is_and() { "And" } else { "Or" })), it.values)
        }
        Expr::Named(it) => node!(to, "NamedExpr", it, it.target, it.value),
        Expr::BinOp(it) => node!(to, "BinOp", it, it.left, it.op, it.right),
        Expr::UnaryOp(it) => node!(to, "UnaryOp", it, it.op, it.operand),
        Expr::Lambda(it) => {
            node!(to, "Lambda", it, it.parameters.as_deref().unwrap_or(&ast::Parameters::default()), it.body)
        }
        Expr::If(it) => node!(to, "IfExp", it, it.test, it.body, it.orelse),
        Expr::Dict(it) => node!(
            to,
            "Dict",
            it,
            list(to, it.items.iter().map(|it| &it.key)),
            list(to, it.items.iter().map(|it| &it.value))
        ),
        Expr::Set(it) => node!(to, "Set", it, it.elts),
        Expr::ListComp(it) => node!(to, "ListComp", it, it.elt, it.generators),
        Expr::SetComp(it) => node!(to, "SetComp", it, it.elt, it.generators),
        Expr::DictComp(it) => node!(to, "DictComp", it, it.key, it.value, it.generators),
        Expr::Generator(it) => node!(to, "GeneratorExp", it, it.elt, it.generators),
        Expr::Await(it) => node!(to, "Await", it, it.value),
        Expr::Yield(it) => node!(to, "Yield", it, it.value),
        Expr::YieldFrom(it) => node!(to, "YieldFrom", it, it.value),
        Expr::Compare(it) => node!(to, "Compare", it, it.left, it.ops, it.comparators),
        Expr::Call(it) => node!(to, "Call", it, it.func, it.arguments.args, it.arguments.keywords),
        Expr::FString(it) => {
            for part in &it.value {
                match part {
                    ast::FStringPart::Literal(it) => {
                        push_text(to, &mut parts, with_surrogates(to.source, &it.value, it), it.range())
                    }
                    ast::FStringPart::FString(it) => push_elements(to, &mut parts, &it.elements, false),
                }
            }
            node!(to, "JoinedStr", it, Ready::of(Tree::List(parts)))
        }
        Expr::TString(it) => {
            it.value.iter().for_each(|part| push_elements(to, &mut parts, &part.elements, true));
            node!(to, "TemplateStr", it, Ready::of(Tree::List(parts)))
        }
        Expr::Attribute(it) => node!(to, "Attribute", it, it.value, it.attr, it.ctx),
        Expr::Subscript(it) => node!(to, "Subscript", it, it.value, it.slice, it.ctx),
        Expr::Starred(it) => node!(to, "Starred", it, it.value, it.ctx),
        Expr::Name(it) => node!(to, "Name", it, it.id.as_str(), it.ctx),
        Expr::List(it) => node!(to, "List", it, it.elts, it.ctx),
        Expr::Tuple(it) => node!(to, "Tuple", it, it.elts, it.ctx),
        Expr::Slice(it) => node!(to, "Slice", it, it.lower, it.upper, it.step),
        literal => node!(
            to,
            "Constant",
            literal,
            leaf_constant(to.source, literal),
            to.source[literal.range()].starts_with('u').then_some("u")
        ),
    }
}
