//! From plain data to the parser's tree. Locations become offsets in a blank text whose lines are long enough.

use super::{Location, Tree};
use creole_bytecode::Constant;
use ruff_python_ast::{self as ast, CmpOp, Expr, InterpolatedStringElement, Mod, Operator, Pattern, Stmt, UnaryOp};
use ruff_text_size::TextRange;

type Result<T> = std::result::Result<T, String>;

macro_rules! named {
    ($type:ident: $($name:ident)*) => { &[$((stringify!($name), $type::$name)),*] };
}

pub const OPERATORS: &[(&str, Operator)] =
    named!(Operator: Add Sub Mult MatMult Div Mod Pow LShift RShift BitOr BitXor BitAnd FloorDiv);
pub const COMPARISONS: &[(&str, CmpOp)] = named!(CmpOp: Eq NotEq Lt LtE Gt GtE Is IsNot In NotIn);
pub const UNARY_OPERATORS: &[(&str, UnaryOp)] = named!(UnaryOp: Invert Not UAdd USub);

/// Lines and columns past these are taken to be these, which bounds the blank text.
const LAST_LINE: u32 = 1 << 22;
const LAST_COLUMN: u32 = 1 << 10;

/// Where each line starts, and then where the last one ends.
struct Layout(Vec<u32>);

fn bounded([line, column, end_line, end_column]: Location) -> [(usize, u32); 2] {
    [(line, column), (end_line, end_column)]
        .map(|(line, column)| (line.clamp(1, LAST_LINE) as usize - 1, column.min(LAST_COLUMN)))
}

fn measure(tree: &Tree, widths: &mut Vec<u32>) {
    let (Tree::Node(.., parts) | Tree::List(parts)) = tree else { return };
    if let Tree::Node(_, Some(location), _) = tree {
        for (line, column) in bounded(*location) {
            widths.resize(widths.len().max(line + 1), 0);
            widths[line] = widths[line].max(column);
        }
    }
    parts.iter().for_each(|part| measure(part, widths));
}

pub fn module(tree: &Tree) -> Result<(String, Mod)> {
    let (mut widths, mut blank, mut starts) = (Vec::new(), String::new(), Vec::new());
    measure(tree, &mut widths);
    for width in widths {
        starts.push(blank.len() as u32);
        blank.extend(std::iter::repeat_n(' ', width as usize).chain(['\n']));
    }
    let layout = Layout(starts);
    let it = layout.node(tree)?;
    Ok((
        blank,
        match it.class {
            "Expression" => make!(it, ModExpression { body: it.get(0)? }).into(),
            "Module" | "Interactive" => make!(it, ModModule { body: it.list(0)? }).into(),
            _ => return it.unexpected("mod"),
        },
    ))
}

struct Node<'a> {
    layout: &'a Layout,
    class: &'static str,
    range: TextRange,
    fields: &'a [Tree],
}

impl Layout {
    fn node<'a>(&'a self, tree: &'a Tree) -> Result<Node<'a>> {
        let Tree::Node(class, location, fields) = tree else {
            return Err("a node is required where there is none".into());
        };
        let [start, end] = location.map_or([0; 2], |it| bounded(it).map(|(line, column)| self.0[line] + column));
        Ok(Node { layout: self, class, range: TextRange::new(start.into(), end.max(start).into()), fields })
    }
}

impl Node<'_> {
    fn unexpected<T>(&self, wanted: &str) -> Result<T> {
        Err(format!("expected some sort of {wanted}, but got {}", self.class))
    }

    fn field(&self, index: usize) -> &Tree {
        self.fields.get(index).unwrap_or(&Tree::Leaf(Constant::Null))
    }

    fn get<T: Import>(&self, index: usize) -> Result<T> {
        T::import(self, self.field(index))
    }

    fn items(&self, index: usize) -> &[Tree] {
        if let Tree::List(items) = self.field(index) { items } else { &[] }
    }

    fn list<T: Import, C: FromIterator<T>>(&self, index: usize) -> Result<C> {
        self.items(index).iter().map(|item| T::import(self, item)).collect()
    }

    /// A list that needs at least so many items.
    fn filled<T: Import, C: FromIterator<T>>(&self, index: usize, fewest: usize) -> Result<C> {
        if self.items(index).len() < fewest {
            Err(match self.class {
                "BoolOp" | "MatchOr" => format!("{} with less than 2 values", self.class),
                "Compare" => "Compare with no comparators".into(),
                class if class.ends_with("Comp") || class == "GeneratorExp" => {
                    "comprehension with no generators".into()
                }
                class => format!("{class} has a list with too few items"),
            })
        } else {
            self.list(index)
        }
    }

    /// Two lists that go together.
    fn pairs<A: Import, B: Import>(&self, first: usize, second: usize) -> Result<impl Iterator<Item = (A, B)>> {
        let (first, second): (Vec<_>, Vec<_>) = (self.list(first)?, self.list(second)?);
        if first.len() == second.len() {
            Ok(first.into_iter().zip(second))
        } else {
            Err(match self.class {
                "arguments" => "length of kwonlyargs is not the same as kw_defaults on arguments".into(),
                class => format!("{class} doesn't have the same number of keys as values"),
            })
        }
    }

    fn among<T: Copy>(&self, known: &[(&str, T)]) -> Result<T> {
        known
            .iter()
            .find(|(name, _)| *name == self.class)
            .map_or_else(|| self.unexpected("operator"), |(_, it)| Ok(*it))
    }

    fn type_parameters(&self, index: usize) -> Result<Option<Box<ast::TypeParams>>> {
        let type_params: Vec<_> = self.list(index)?;
        Ok((!type_params.is_empty()).then(|| Box::new(make!(self, TypeParams { type_params: type_params }))))
    }

    fn arguments(&self) -> Result<ast::Arguments> {
        Ok(make!(self, Arguments { args: self.list(1)?, keywords: self.list(2)? }))
    }
}

macro_rules! make {
    ($node:expr, $type:ident { $($field:ident: $value:expr),* $(,)? }) => {
        ast::$type { node_index: Default::default(), range: $node.range, $($field: $value),* }
    };
}
use make;

trait Import: Sized {
    fn import(parent: &Node<'_>, tree: &Tree) -> Result<Self>;
}

impl<T: Import> Import for Option<T> {
    fn import(parent: &Node<'_>, tree: &Tree) -> Result<Self> {
        if let Tree::Leaf(Constant::Null) = tree { Ok(None) } else { T::import(parent, tree).map(Some) }
    }
}

impl<T: Import> Import for Box<T> {
    fn import(parent: &Node<'_>, tree: &Tree) -> Result<Self> {
        T::import(parent, tree).map(Box::new)
    }
}

impl Import for i64 {
    fn import(parent: &Node<'_>, tree: &Tree) -> Result<Self> {
        match tree {
            Tree::Leaf(Constant::Int(number)) => Ok(*number),
            Tree::Leaf(Constant::Bool(truth)) => Ok((*truth).into()),
            Tree::Leaf(Constant::Null) => Ok(0),
            _ => Err(format!("invalid integer value in {}", parent.class)),
        }
    }
}

impl Import for ast::Identifier {
    fn import(parent: &Node<'_>, tree: &Tree) -> Result<Self> {
        let Tree::Leaf(Constant::Str(name)) = tree else { return Err("AST identifier must be of type str".into()) };
        Ok(Self::new(&*String::from_utf8_lossy(name), parent.range))
    }
}

impl Import for ast::Decorator {
    fn import(parent: &Node<'_>, tree: &Tree) -> Result<Self> {
        Ok(make!(parent, Decorator { expression: Expr::import(parent, tree)? }))
    }
}

macro_rules! imports {
    ($($type:ty, |$it:ident| $body:expr;)*) => {$(
        impl Import for $type {
            fn import(parent: &Node<'_>, tree: &Tree) -> Result<Self> {
                let $it = parent.layout.node(tree)?;
                Ok($body)
            }
        }
    )*};
}

imports! {
    Operator, |it| it.among(OPERATORS)?;
    CmpOp, |it| it.among(COMPARISONS)?;
    UnaryOp, |it| it.among(UNARY_OPERATORS)?;
    ast::BoolOp, |it| it.among(&[("And", Self::And), ("Or", Self::Or)])?;
    ast::ExprContext, |it| it.among(&[("Load", Self::Load), ("Store", Self::Store), ("Del", Self::Del)])?;
    ast::Parameter, |it| make!(it, Parameter { name: it.get(0)?, annotation: it.get(1)? });
    ast::Keyword, |it| make!(it, Keyword { arg: it.get(0)?, value: it.get(1)? });
    ast::Alias, |it| make!(it, Alias { name: it.get(0)?, asname: it.get(1)? });
    ast::WithItem, |it| make!(it, WithItem { context_expr: it.get(0)?, optional_vars: it.get(1)? });
    ast::MatchCase, |it| make!(it, MatchCase { pattern: it.get(0)?, guard: it.get(1)?, body: it.filled(2, 1)? });
    ast::Comprehension, |it| make!(it, Comprehension { target: it.get(0)?, iter: it.get(1)?, ifs: it.list(2)?, is_async: it.get::<i64>(3)? != 0 });
    ast::ExceptHandler, |it| make!(it, ExceptHandlerExceptHandler { type_: it.get(0)?, name: it.get(1)?, body: it.filled(2, 1)? }).into();
    ast::Parameters, |it| parameters(&it)?;
    ast::TypeParam, |it| match it.class {
        "TypeVar" => make!(it, TypeParamTypeVar { name: it.get(0)?, bound: it.get(1)?, default: it.get(2)? }).into(),
        "TypeVarTuple" => make!(it, TypeParamTypeVarTuple { name: it.get(0)?, default: it.get(1)? }).into(),
        "ParamSpec" => make!(it, TypeParamParamSpec { name: it.get(0)?, default: it.get(1)? }).into(),
        _ => return it.unexpected("type_param"),
    };
    InterpolatedStringElement, |it| element(&it)?;
    Pattern, |it| pattern(&it)?;
    Stmt, |it| statement(&it)?;
    Expr, |it| expression(&it)?;
}

fn parameters(it: &Node<'_>) -> Result<ast::Parameters> {
    let with = |(parameter, default)| make!(it, ParameterWithDefault { parameter: parameter, default: default });
    let (only, usual, defaults): (Vec<_>, Vec<_>, Vec<_>) = (it.list(0)?, it.list(1)?, it.list(6)?);
    let required = (only.len() + usual.len())
        .checked_sub(defaults.len())
        .ok_or("more positional defaults than args on arguments")?;
    let mut defaults = std::iter::repeat_n(None, required).chain(defaults);
    let (posonlyargs, args) =
        (only.into_iter().zip(&mut defaults).map(with).collect(), usual.into_iter().zip(defaults).map(with).collect());
    Ok(make!(
        it,
        Parameters {
            posonlyargs: posonlyargs,
            args: args,
            vararg: it.get(2)?,
            kwonlyargs: it.pairs(3, 4)?.map(with).collect(),
            kwarg: it.get(5)?
        }
    ))
}

fn pattern(it: &Node<'_>) -> Result<Pattern> {
    Ok(match it.class {
        "MatchValue" => make!(it, PatternMatchValue { value: it.get(0)? }).into(),
        "MatchSingleton" => {
            let value = if let Tree::Leaf(Constant::Bool(truth)) = it.field(0) {
                (*truth).into()
            } else {
                ast::Singleton::None
            };
            make!(it, PatternMatchSingleton { value: value }).into()
        }
        "MatchSequence" => make!(it, PatternMatchSequence { patterns: it.list(0)? }).into(),
        "MatchMapping" => {
            let (keys, patterns) = it.pairs::<Expr, Pattern>(0, 1)?.unzip();
            make!(it, PatternMatchMapping { keys: keys, patterns: patterns, rest: it.get(2)? }).into()
        }
        "MatchClass" => {
            let keywords = it
                .pairs(2, 3)?
                .map(|(attr, pattern)| make!(it, PatternKeyword { attr: attr, pattern: pattern }))
                .collect();
            let arguments = make!(it, PatternArguments { patterns: it.list(1)?, keywords: keywords });
            make!(it, PatternMatchClass { cls: it.get(0)?, arguments: arguments }).into()
        }
        "MatchStar" => make!(it, PatternMatchStar { name: it.get(0)? }).into(),
        "MatchAs" => make!(it, PatternMatchAs { pattern: it.get(0)?, name: it.get(1)? }).into(),
        "MatchOr" => make!(it, PatternMatchOr { patterns: it.filled(0, 2)? }).into(),
        _ => return it.unexpected("pattern"),
    })
}

fn statement(it: &Node<'_>) -> Result<Stmt> {
    let is_async = it.class.starts_with("Async");
    Ok(match it.class.trim_start_matches("Async") {
        "FunctionDef" => make!(
            it,
            StmtFunctionDef {
                is_async: is_async,
                name: it.get(0)?,
                parameters: it.get(1)?,
                body: it.filled(2, 1)?,
                decorator_list: it.list(3)?,
                returns: it.get(4)?,
                type_params: it.type_parameters(6)?,
            }
        )
        .into(),
        "ClassDef" => make!(
            it,
            StmtClassDef {
                name: it.get(0)?,
                arguments: Some(Box::new(it.arguments()?)),
                body: it.filled(3, 1)?,
                decorator_list: it.list(4)?,
                type_params: it.type_parameters(5)?,
            }
        )
        .into(),
        "Return" => make!(it, StmtReturn { value: it.get(0)? }).into(),
        "Delete" => make!(it, StmtDelete { targets: it.filled(0, 1)? }).into(),
        "TypeAlias" => {
            make!(it, StmtTypeAlias { name: it.get(0)?, type_params: it.type_parameters(1)?, value: it.get(2)? }).into()
        }
        "Assign" => make!(it, StmtAssign { targets: it.filled(0, 1)?, value: it.get(1)? }).into(),
        "AugAssign" => make!(it, StmtAugAssign { target: it.get(0)?, op: it.get(1)?, value: it.get(2)? }).into(),
        "AnnAssign" => {
            let simple = it.get::<i64>(3)? != 0;
            make!(it, StmtAnnAssign { target: it.get(0)?, annotation: it.get(1)?, value: it.get(2)?, simple: simple })
                .into()
        }
        "For" => {
            let (body, orelse) = (it.filled(2, 1)?, it.list(3)?);
            make!(it, StmtFor { is_async: is_async, target: it.get(0)?, iter: it.get(1)?, body: body, orelse: orelse })
                .into()
        }
        "While" => make!(it, StmtWhile { test: it.get(0)?, body: it.filled(1, 1)?, orelse: it.list(2)? }).into(),
        "If" => {
            let otherwise =
                Some(make!(it, ElifElseClause { test: None, body: it.list(2)? })).filter(|it| !it.body.is_empty());
            make!(
                it,
                StmtIf { test: it.get(0)?, body: it.filled(1, 1)?, elif_else_clauses: otherwise.into_iter().collect() }
            )
            .into()
        }
        "With" => make!(it, StmtWith { is_async: is_async, items: it.filled(0, 1)?, body: it.filled(1, 1)? }).into(),
        "Match" => make!(it, StmtMatch { subject: it.get(0)?, cases: it.filled(1, 1)? }).into(),
        "Raise" if it.get::<Option<Expr>>(1)?.is_some() && it.get::<Option<Expr>>(0)?.is_none() => {
            return Err("Raise with cause but no exception".into());
        }
        "Try" | "TryStar" if it.items(1).is_empty() && it.items(3).is_empty() => {
            return Err(format!("{} has neither except handlers nor finalbody", it.class));
        }
        "Try" | "TryStar" if it.items(1).is_empty() && !it.items(2).is_empty() => {
            return Err(format!("{} has orelse but no except handlers", it.class));
        }
        "Raise" => make!(it, StmtRaise { exc: it.get(0)?, cause: it.get(1)? }).into(),
        "Try" | "TryStar" => make!(
            it,
            StmtTry {
                body: it.filled(0, 1)?,
                handlers: it.list(1)?,
                orelse: it.list(2)?,
                finalbody: it.list(3)?,
                is_star: it.class == "TryStar",
            }
        )
        .into(),
        "Assert" => make!(it, StmtAssert { test: it.get(0)?, msg: it.get(1)? }).into(),
        "Import" => make!(it, StmtImport { names: it.filled(0, 1)?, is_lazy: false }).into(),
        "ImportFrom" => {
            let level = it.get::<i64>(2)?.try_into().or(Err("Negative ImportFrom level"))?;
            make!(it, StmtImportFrom { module: it.get(0)?, names: it.filled(1, 1)?, level: level, is_lazy: false })
                .into()
        }
        "Global" => make!(it, StmtGlobal { names: it.filled(0, 1)? }).into(),
        "Nonlocal" => make!(it, StmtNonlocal { names: it.filled(0, 1)? }).into(),
        "Expr" => make!(it, StmtExpr { value: it.get(0)? }).into(),
        "Pass" => make!(it, StmtPass {}).into(),
        "Break" => make!(it, StmtBreak {}).into(),
        "Continue" => make!(it, StmtContinue {}).into(),
        _ => return it.unexpected("stmt"),
    })
}

fn element(it: &Node<'_>) -> Result<InterpolatedStringElement> {
    let first = match (it.class, it.field(0)) {
        ("Constant", Tree::Leaf(Constant::Str(text))) => {
            return Ok(
                make!(it, InterpolatedStringLiteralElement { value: String::from_utf8_lossy(text).into() }).into()
            );
        }
        ("FormattedValue", _) => 1,
        ("Interpolation", _) => 2,
        // Any other expression gives text by itself.
        _ => {
            let (expression, conversion) = (Box::new(expression(it)?), ast::ConversionFlag::None);
            return Ok(make!(
                it,
                InterpolatedElement {
                    expression: expression,
                    debug_text: None,
                    conversion: conversion,
                    format_spec: None
                }
            )
            .into());
        }
    };
    let conversion = match it.get::<i64>(first)? as u8 {
        b's' => ast::ConversionFlag::Str,
        b'r' => ast::ConversionFlag::Repr,
        b'a' => ast::ConversionFlag::Ascii,
        _ => ast::ConversionFlag::None,
    };
    let specification = it.layout.node(it.field(first + 1)).ok().map(|inner| {
        let elements = if inner.class == "JoinedStr" { inner.list(0) } else { element(&inner).map(|only| vec![only]) };
        elements.map(|elements: Vec<_>| Box::new(make!(it, InterpolatedStringFormatSpec { elements: elements.into() })))
    });
    let format_spec = specification.transpose()?;
    Ok(make!(
        it,
        InterpolatedElement {
            expression: it.get(0)?,
            debug_text: None,
            conversion: conversion,
            format_spec: format_spec
        }
    )
    .into())
}

fn literal(it: &Node<'_>, value: &Constant) -> Result<Expr> {
    let number = |value| Expr::from(make!(it, ExprNumberLiteral { value: value }));
    let integer = |digits: &str| {
        let magnitude = digits
            .trim_start_matches('-')
            .parse()
            .map(|int| number(ast::Number::Int(int)))
            .or(Err("invalid integer"))?;
        let negated = |operand| make!(it, ExprUnaryOp { op: UnaryOp::USub, operand: Box::new(operand) }).into();
        Ok(if digits.starts_with('-') { negated(magnitude) } else { magnitude })
    };
    Ok(match value {
        Constant::Null => make!(it, ExprNoneLiteral {}).into(),
        Constant::Bool(truth) => make!(it, ExprBooleanLiteral { value: *truth }).into(),
        Constant::Int(int) => return integer(&int.to_string()),
        Constant::Float(bits) => number(ast::Number::Float(f64::from_bits(*bits))),
        Constant::Str(text) => make!(
            it,
            StringLiteral { value: String::from_utf8_lossy(text).into(), flags: ast::StringLiteralFlags::empty() }
        )
        .into(),
        Constant::Bytes(bytes) => {
            make!(it, BytesLiteral { value: bytes[..].into(), flags: ast::BytesLiteralFlags::empty() }).into()
        }
        Constant::Tuple(items) => {
            let elts = items.iter().map(|item| literal(it, item)).collect::<Result<_>>()?;
            make!(it, ExprTuple { elts: elts, ctx: ast::ExprContext::Load, parenthesized: true }).into()
        }
        Constant::Made(_, inner) => match &**inner {
            Constant::Str(digits) => return integer(&String::from_utf8_lossy(digits)),
            Constant::Float(bits) => number(ast::Number::Complex { real: 0.0, imag: f64::from_bits(*bits) }),
            _ => make!(it, ExprEllipsisLiteral {}).into(),
        },
        Constant::Array(_) => return it.unexpected("constant"),
    })
}

fn expression(it: &Node<'_>) -> Result<Expr> {
    Ok(match it.class {
        "BoolOp" => make!(it, ExprBoolOp { op: it.get(0)?, values: it.filled(1, 2)? }).into(),
        "NamedExpr" => make!(it, ExprNamed { target: it.get(0)?, value: it.get(1)? }).into(),
        "BinOp" => make!(it, ExprBinOp { left: it.get(0)?, op: it.get(1)?, right: it.get(2)? }).into(),
        "UnaryOp" => make!(it, ExprUnaryOp { op: it.get(0)?, operand: it.get(1)? }).into(),
        "Lambda" => make!(it, ExprLambda { parameters: it.get(0)?, body: it.get(1)? }).into(),
        "IfExp" => make!(it, ExprIf { test: it.get(0)?, body: it.get(1)?, orelse: it.get(2)? }).into(),
        "Dict" => {
            make!(it, ExprDict { items: it.pairs(0, 1)?.map(|(key, value)| ast::DictItem { key, value }).collect() })
                .into()
        }
        "Set" => make!(it, ExprSet { elts: it.list(0)? }).into(),
        "ListComp" => make!(it, ExprListComp { elt: it.get(0)?, generators: it.filled(1, 1)? }).into(),
        "SetComp" => make!(it, ExprSetComp { elt: it.get(0)?, generators: it.filled(1, 1)? }).into(),
        "DictComp" => {
            make!(it, ExprDictComp { key: Some(it.get(0)?), value: it.get(1)?, generators: it.filled(2, 1)? }).into()
        }
        "GeneratorExp" => {
            make!(it, ExprGenerator { elt: it.get(0)?, generators: it.filled(1, 1)?, parenthesized: true }).into()
        }
        "Await" => make!(it, ExprAwait { value: it.get(0)? }).into(),
        "Yield" => make!(it, ExprYield { value: it.get(0)? }).into(),
        "YieldFrom" => make!(it, ExprYieldFrom { value: it.get(0)? }).into(),
        "Compare" if it.items(1).len() != it.items(2).len() => {
            return Err("Compare has a different number of comparators and operands".into());
        }
        "Compare" => {
            make!(it, ExprCompare { left: it.get(0)?, ops: it.filled(1, 1)?, comparators: it.list(2)? }).into()
        }
        "Call" => ast::ExprCall {
            node_index: Default::default(),
            range_start: it.range.start(),
            func: it.get(0)?,
            arguments: it.arguments()?,
        }
        .into(),
        "JoinedStr" | "FormattedValue" => {
            let elements: Vec<_> = if it.class == "JoinedStr" { it.list(0)? } else { vec![element(it)?] };
            make!(it, FString { elements: elements.into(), flags: ast::FStringFlags::empty() }).into()
        }
        "TemplateStr" => {
            make!(it, TString { elements: it.list::<_, Vec<_>>(0)?.into(), flags: ast::TStringFlags::empty() }).into()
        }
        "Constant" => match it.field(0) {
            Tree::Leaf(value) => return literal(it, value),
            _ => return Err("got an invalid type in Constant".into()),
        },
        "Attribute" => make!(it, ExprAttribute { value: it.get(0)?, attr: it.get(1)?, ctx: it.get(2)? }).into(),
        "Subscript" => make!(it, ExprSubscript { value: it.get(0)?, slice: it.get(1)?, ctx: it.get(2)? }).into(),
        "Starred" => make!(it, ExprStarred { value: it.get(0)?, ctx: it.get(1)? }).into(),
        "Name" => make!(it, ExprName { id: it.get::<ast::Identifier>(0)?.id, ctx: it.get(1)? }).into(),
        "List" => make!(it, ExprList { elts: it.list(0)?, ctx: it.get(1)? }).into(),
        "Tuple" => make!(it, ExprTuple { elts: it.list(0)?, ctx: it.get(1)?, parenthesized: true }).into(),
        "Slice" => make!(it, ExprSlice { lower: it.get(0)?, upper: it.get(1)?, step: it.get(2)? }).into(),
        _ => return it.unexpected("expr"),
    })
}
