//! Printing expressions, with only the parentheses that their operators need.

use super::{MAX_DEPTH, Printer};
use crate::Expr;
use crate::names::{is_relative_class, spelled, written};
use php_ast::{
    Arg, ArrayElement, AssignOp, BinaryOp, CallableCreateKind, CastKind, ExprKind, StringPart, UnaryPostfixOp,
    UnaryPrefixOp,
};

/// How tightly a construct binds.
const ASSIGNMENT: u8 = 9;
const CHOICE: u8 = 10;
const UNARY: u8 = 24;
const TIGHTEST: u8 = 26;

/// An operator's spelling and binding, and how much more its left and its right operand must bind.
fn infix(op: BinaryOp) -> (&'static str, u8, u8, u8) {
    use BinaryOp as B;
    let (left, neither) = (|symbol, level| (symbol, level, 0, 1), |symbol, level| (symbol, level, 1, 1));
    match op {
        B::LogicalXor => left("xor", 4),
        B::BooleanOr | B::LogicalOr => left("||", 12),
        B::BooleanAnd | B::LogicalAnd => left("&&", 13),
        B::BitwiseOr => left("|", 14),
        B::BitwiseXor => left("^", 15),
        B::BitwiseAnd => left("&", 16),
        B::Equal => neither("==", 17),
        B::NotEqual => neither("!=", 17),
        B::Identical => neither("===", 17),
        B::NotIdentical => neither("!==", 17),
        B::Less => neither("<", 18),
        B::Greater => neither(">", 18),
        B::LessOrEqual => neither("<=", 18),
        B::GreaterOrEqual => neither(">=", 18),
        B::Spaceship => neither("<=>", 18),
        B::Concat => left(".", 19),
        B::ShiftLeft => left("<<", 20),
        B::ShiftRight => left(">>", 20),
        B::Add => left("+", 21),
        B::Sub => left("-", 21),
        B::Mul => left("*", 22),
        B::Div => left("/", 22),
        B::Mod => left("%", 22),
        B::Pow => ("**", 25, 1, 0),
        B::Instanceof => ("instanceof", TIGHTEST, 0, 0),
        _ => left("|>", 18),
    }
}

fn compound(op: AssignOp) -> &'static str {
    use AssignOp as A;
    let symbols = [
        (A::Plus, "+"),
        (A::Minus, "-"),
        (A::Mul, "*"),
        (A::Div, "/"),
        (A::Mod, "%"),
        (A::Pow, "**"),
        (A::Concat, "."),
        (A::BitwiseAnd, "&"),
        (A::BitwiseOr, "|"),
        (A::BitwiseXor, "^"),
        (A::ShiftLeft, "<<"),
        (A::ShiftRight, ">>"),
        (A::Coalesce, "??"),
    ];
    symbols.into_iter().find(|(known, _)| *known == op).map_or("", |(_, symbol)| symbol)
}

fn quoted(text: &[u8]) -> String {
    format!("'{}'", String::from_utf8_lossy(text).replace('\\', "\\\\").replace('\'', "\\'"))
}

fn escaped(text: &[u8], quote: char) -> String {
    let escape = |it: char| match "\n\r\t\x0c\x0b\x1b".find(it) {
        Some(at) => format!("\\{}", &"nrtfve"[at..=at]),
        None if it < ' ' => format!("\\{:03o}", u32::from(it)),
        None if it == quote || matches!(it, '$' | '\\') => format!("\\{it}"),
        None => it.into(),
    };
    String::from_utf8_lossy(text).chars().map(escape).collect()
}

impl Printer<'_> {
    pub(super) fn expression(&mut self, expression: &Expr<'_>) -> String {
        self.operand(expression, 0)
    }

    pub(super) fn expressions(&mut self, all: &[Expr<'_>]) -> String {
        self.list(all, |this, it| this.expression(it))
    }

    fn operand(&mut self, expression: &Expr<'_>, needed: u8) -> String {
        if self.depth == MAX_DEPTH {
            return self.text.slice(expression.span).into();
        }
        self.depth += 1;
        let (text, level) = self.operation(expression).unwrap_or_else(|| (self.primary(expression), TIGHTEST));
        self.depth -= 1;
        if level < needed { format!("({text})") } else { text }
    }

    pub(super) fn arguments(&mut self, arguments: &[Arg<'_, '_>]) -> String {
        self.list(arguments, |this, it| {
            let prefix =
                it.name.as_ref().map_or(if it.is_spread() { "..." } else { "" }.into(), |name| spelled(name) + ": ");
            prefix + &it.value().map_or("?".into(), |value| this.expression(value))
        })
    }

    fn element(&mut self, it: &ArrayElement<'_, '_>) -> String {
        let key = it.key.as_ref().map(|key| self.expression(key) + " => ").unwrap_or_default();
        format!(
            "{key}{}{}",
            if it.is_spread() {
                "..."
            } else if it.is_by_ref() {
                "&"
            } else {
                ""
            },
            self.expression(it.value())
        )
    }

    fn interpolated(&mut self, parts: &[StringPart<'_, '_>], quote: char) -> String {
        let continues_name = |part: Option<&StringPart<'_, '_>>| matches!(part, Some(StringPart::Literal(text)) if text.as_bytes().first().is_some_and(|it| it.is_ascii_alphanumeric() || matches!(it, b'_' | b'[' | 0x7F..)));
        let print = |(index, part): (usize, &StringPart<'_, '_>)| match part {
            StringPart::Literal(text) => escaped(text.as_bytes(), quote),
            StringPart::Expr(it)
                if matches!(it.kind, ExprKind::Variable(_)) && !continues_name(parts.get(index + 1)) =>
            {
                self.expression(it)
            }
            StringPart::Expr(it) => format!("{{{}}}", self.expression(it)),
            _ => String::new(),
        };
        format!("{quote}{}{quote}", parts.iter().enumerate().map(print).collect::<String>())
    }

    fn class(&mut self, class: &Expr<'_>) -> String {
        match self.namespace.zip(written(class).filter(|name| !is_relative_class(name))) {
            Some((namespace, name)) => format!("\\{}", namespace.resolve(crate::CLASSES, &name)[0]),
            None => self.operand(class, TIGHTEST),
        }
    }

    fn member(&mut self, name: &Expr<'_>) -> String {
        match name.kind {
            ExprKind::Identifier(_) | ExprKind::Variable(_) | ExprKind::VariableVariable(_) => self.expression(name),
            _ => format!("{{{}}}", self.expression(name)),
        }
    }

    fn access(&mut self, holder: &Expr<'_>, link: &str, name: &Expr<'_>) -> String {
        format!("{}{link}{}", self.operand(holder, TIGHTEST), self.member(name))
    }

    /// What an operator makes, with its binding.
    fn operation(&mut self, expression: &Expr<'_>) -> Option<(String, u8)> {
        let mut prefixed =
            |prefix: &str, operand, level| (format!("{prefix}{}", self.operand(operand, level + 1)), level);
        Some(match &expression.kind {
            ExprKind::UnaryPrefix(it) => {
                use UnaryPrefixOp as U;
                let symbol = match it.op {
                    U::Negate => "-",
                    U::Plus => "+",
                    U::BooleanNot => "!",
                    U::PreIncrement => "++",
                    U::PreDecrement => "--",
                    _ => "~",
                };
                prefixed(symbol, it.operand, UNARY)
            }
            ExprKind::Cast(kind, operand) => {
                use CastKind as C;
                let word = match kind {
                    C::Int => "int",
                    C::Float => "float",
                    C::String => "string",
                    C::Bool => "bool",
                    C::Array => "array",
                    C::Object => "object",
                    _ => "void",
                };
                prefixed(&format!("({word})"), operand, UNARY)
            }
            ExprKind::ErrorSuppress(operand) => prefixed("@", operand, UNARY),
            ExprKind::Print(operand) => prefixed("print ", operand, 6),
            ExprKind::Throw(operand) => prefixed("throw ", operand, 4),
            ExprKind::Yield(it) => {
                let key = it.key.map(|key| self.operand(key, 8) + " => ").unwrap_or_default();
                let value = it.value.map(|value| self.operand(value, 8)).unwrap_or_default();
                (format!("yield {}{key}{value}", if it.is_from { "from " } else { "" }), 7)
            }
            ExprKind::Parenthesized(inner) if self.text.box_at(expression.span).is_none() => {
                return self.operation(inner);
            }
            ExprKind::UnaryPostfix(it) => {
                (self.expression(it.operand) + if it.op == UnaryPostfixOp::PostIncrement { "++" } else { "--" }, UNARY)
            }
            ExprKind::Binary(it) => {
                let (symbol, level, left, right) = infix(it.op);
                (
                    format!(
                        "{} {symbol} {}",
                        self.operand(it.left, level + left),
                        self.operand(it.right, level + right)
                    ),
                    level,
                )
            }
            ExprKind::Assign(it) => {
                let (target, value) = (self.expression(it.target), self.operand(it.value, ASSIGNMENT));
                (format!("{target} {}={} {value}", compound(it.op), if it.by_ref { "&" } else { "" }), ASSIGNMENT)
            }
            ExprKind::NullCoalesce(it) => {
                (format!("{} ?? {}", self.operand(it.left, CHOICE + 2), self.operand(it.right, CHOICE + 1)), CHOICE + 1)
            }
            ExprKind::Ternary(it) => {
                let then = it.then_expr.map(|then| format!(" {} ", self.operand(then, CHOICE + 1))).unwrap_or_default();
                (
                    format!(
                        "{} ?{then}: {}",
                        self.operand(it.condition, CHOICE),
                        self.operand(it.else_expr, CHOICE + 1)
                    ),
                    CHOICE,
                )
            }
            _ => return None,
        })
    }

    fn primary(&mut self, expression: &Expr<'_>) -> String {
        match &expression.kind {
            ExprKind::Parenthesized(inner) if self.text.box_at(expression.span).is_none() => self.primary(inner),
            ExprKind::Int(number) => number.to_string(),
            ExprKind::Float(number) if number.is_finite() => format!("{number:?}"),
            ExprKind::String(text) => quoted(text.as_bytes()),
            ExprKind::Nowdoc { value, .. } => quoted(value.as_bytes()),
            ExprKind::InterpolatedString(parts) | ExprKind::Heredoc { parts, .. } => self.interpolated(parts, '"'),
            ExprKind::ShellExec(parts) => self.interpolated(parts, '`'),
            ExprKind::Variable(name) => format!("${}", name.as_str()),
            ExprKind::VariableVariable(name) => format!("${}", self.member(name)),
            ExprKind::Identifier(name) => name.to_string(),
            ExprKind::Array(elements) => format!("[{}]", self.list(elements, |this, it| this.element(it))),
            ExprKind::Omit => String::new(),
            ExprKind::ArrayAccess(it) => format!(
                "{}[{}]",
                self.operand(it.array, TIGHTEST),
                it.index.map(|key| self.expression(key)).unwrap_or_default()
            ),
            ExprKind::Isset(places) => {
                places.iter().map(|it| format!("isset({})", self.expression(it))).collect::<Vec<_>>().join(" && ")
            }
            ExprKind::Empty(it) => format!("empty({})", self.expression(it)),
            ExprKind::Eval(it) => format!("eval({})", self.expression(it)),
            ExprKind::Exit(it) => format!("\\exit({})", it.map(|it| self.expression(it)).unwrap_or_default()),
            ExprKind::Clone(it) => format!("\\clone({})", self.expression(it)),
            ExprKind::CloneWith(it, changes) => {
                format!("\\clone({}, {})", self.expression(it), self.expression(changes))
            }
            ExprKind::PropertyAccess(it) => self.access(it.object, "->", it.property),
            ExprKind::NullsafePropertyAccess(it) => self.access(it.object, "?->", it.property),
            ExprKind::ClassConstAccess(it) => format!("{}::{}", self.class(it.class), self.member(it.member)),
            ExprKind::FunctionCall(it) => format!("{}({})", self.operand(it.name, TIGHTEST), self.arguments(&it.args)),
            ExprKind::MethodCall(it) => {
                format!("{}({})", self.access(it.object, "->", it.method), self.arguments(&it.args))
            }
            ExprKind::NullsafeMethodCall(it) => {
                format!("{}({})", self.access(it.object, "?->", it.method), self.arguments(&it.args))
            }
            ExprKind::StaticMethodCall(it) => {
                format!("{}({})", self.access(it.class, "::", it.method), self.arguments(&it.args))
            }
            ExprKind::CallableCreate(php_ast::CallableCreateExpr {
                kind: CallableCreateKind::Function(name), ..
            }) => self.expression(name) + "(...)",
            ExprKind::New(it) => match &it.class.kind {
                ExprKind::AnonymousClass(class) => self.anonymous_class(class, &it.args),
                _ => format!("new {}({})", self.class(it.class), self.arguments(&it.args)),
            },
            ExprKind::Closure(it) => self.closure(it),
            ExprKind::ArrowFunction(it) => self.arrow_function(it),
            ExprKind::Match(it) => {
                let arm = |this: &mut Self, arm: &php_ast::MatchArm<'_, '_>| {
                    let cases = arm.conditions.as_ref().map_or("default".into(), |cases| this.expressions(cases));
                    format!("{}{cases} => {},\n", this.margin(), this.expression(&arm.body))
                };
                format!(
                    "match ({}) {}",
                    self.expression(it.subject),
                    self.braced(|this| it.arms.iter().map(|it| arm(this, it)).collect())
                )
            }
            _ => self.text.slice(expression.span).into(),
        }
    }
}
