//! Parsing expressions. Only nesting makes the result deep: a run of operators is one list.

use super::axes::{AXES, Axis};
use super::{Context, Fault, Item, fault};
use crate::names::{continues_name, starts_name};
use crate::{Kind, XML_URI};

const DEEPEST: usize = 500;

/// From the loosest to the tightest. Where one operator starts another, the longer comes first.
const OPERATORS: [&[&str]; 6] =
    [&["or"], &["and"], &["=", "!="], &["<=", "<", ">=", ">"], &["+", "-"], &["*", "div", "mod"]];

pub enum Expression {
    Constant(Item),
    Variable(String),
    Chain(Box<Expression>, Vec<(&'static str, Expression)>),
    /// A number, with the sign to multiply it by.
    Signed(f64, Box<Expression>),
    Union(Vec<Expression>),
    Call {
        prefix: String,
        name: String,
        arguments: Vec<Expression>,
    },
    Filter(Box<Expression>, Vec<Expression>),
    Path(Box<Expression>, Vec<Step>),
    Root,
    Current,
}

pub enum Test {
    Any,
    Kind(Kind),
    Instruction(String),
    /// A URI and a local name; `None` matches any.
    Name(Option<String>, Option<String>),
    UnknownPrefix(String),
}

pub struct Step {
    pub axis: Axis,
    pub test: Test,
    pub predicates: Vec<Expression>,
}

impl Step {
    fn any(axis: Axis) -> Self {
        Self { axis, test: Test::Any, predicates: Vec::new() }
    }
}

struct Reader<'a> {
    context: &'a mut dyn Context,
    rest: &'a str,
    depth: usize,
}

fn invalid<T>() -> Result<T, Fault> {
    fault(1207, "Invalid expression")
}

impl<'a> Reader<'a> {
    fn sees(&mut self, text: &str) -> bool {
        self.rest = self.rest.trim_ascii_start();
        self.rest.starts_with(text)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.sees(text).then(|| self.rest = &self.rest[text.len()..]).is_some()
    }

    fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(|it| !is_wanted(it)).unwrap_or(self.rest.len()));
        taken
    }

    fn local_name(&mut self) -> &'a str {
        if self.rest.starts_with(starts_name) { self.take_while(|it| it != ':' && continues_name(it)) } else { "" }
    }

    /// A prefix, and a local name or `*`.
    fn name(&mut self) -> (&'a str, &'a str) {
        if self.eat("*") {
            return ("", "*");
        }
        let first = self.local_name();
        if first.is_empty() || !self.rest.starts_with(':') || self.rest.starts_with("::") {
            return ("", first);
        }
        self.rest = &self.rest[1..];
        (first, if self.eat("*") { "*" } else { self.local_name() })
    }

    fn literal(&mut self) -> Option<Result<String, Fault>> {
        let quote = ["\"", "'"].into_iter().find(|quote| self.eat(quote))?;
        let Some((text, rest)) = self.rest.split_once(quote) else { return Some(fault(1202, "Unfinished literal")) };
        self.rest = rest;
        Some(Ok(text.into()))
    }

    fn expression(&mut self) -> Result<Expression, Fault> {
        if self.depth >= DEEPEST {
            return fault(1226, "Recursion limit exceeded");
        }
        self.depth += 1;
        self.chain(0).inspect(|_| self.depth -= 1)
    }

    fn chain(&mut self, level: usize) -> Result<Expression, Fault> {
        let Some(operators) = OPERATORS.get(level) else { return self.signed() };
        let (first, mut rest) = (self.chain(level + 1)?, Vec::new());
        while let Some(&operator) = operators.iter().find(|it| self.eat(it)) {
            rest.push((operator, self.chain(level + 1)?));
        }
        Ok(if rest.is_empty() { first } else { Expression::Chain(first.into(), rest) })
    }

    fn signed(&mut self) -> Result<Expression, Fault> {
        let signs = std::iter::from_fn(|| self.eat("-").then_some(-1.0)).reduce(|all, sign| all * sign);
        let mut paths = vec![self.path()?];
        while self.eat("|") {
            paths.push(self.path()?);
        }
        let union = if paths.len() == 1 { paths.swap_remove(0) } else { Expression::Union(paths) };
        Ok(match signs {
            Some(sign) => Expression::Signed(sign, union.into()),
            None => union,
        })
    }

    fn number(&mut self) -> Result<Expression, Fault> {
        let whole = self.rest;
        self.take_while(|it| it.is_ascii_digit() || it == '.');
        if let Some(exponent) = self.rest.strip_prefix(['e', 'E']) {
            self.rest = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
            self.take_while(|it| it.is_ascii_digit());
        }
        whole[..whole.len() - self.rest.len()]
            .parse()
            .map_or_else(|_| invalid(), |it| Ok(Expression::Constant(Item::Number(it))))
    }

    /// Gives `None` at the start of a location path.
    fn primary(&mut self) -> Result<Option<Expression>, Fault> {
        if !self.context.host().may_continue() {
            return Err(Fault::Stopped);
        } else if let Some(text) = self.literal() {
            return Ok(Some(Expression::Constant(Item::Text(text?))));
        } else if self.eat("$") {
            return Ok(Some(Expression::Variable(self.name().1.into())));
        } else if self.eat("(") {
            let inner = self.expression()?;
            return if self.eat(")") { Ok(Some(inner)) } else { invalid() };
        } else if self.rest.strip_prefix('.').unwrap_or(self.rest).starts_with(|it: char| it.is_ascii_digit()) {
            return self.number().map(Some);
        }
        let (before, (prefix, name)) = (self.rest, self.name());
        let is_test = prefix.is_empty() && matches!(name, "node" | "text" | "comment" | "processing-instruction");
        if is_test || matches!(name, "" | "*") || !self.eat("(") {
            self.rest = before;
            return Ok(None);
        }
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() && !self.eat(",") {
                return invalid();
            }
            arguments.push(self.expression()?);
        }
        Ok(Some(Expression::Call { prefix: prefix.into(), name: name.into(), arguments }))
    }

    fn predicates(&mut self) -> Result<Vec<Expression>, Fault> {
        let mut predicates = Vec::new();
        while self.eat("[") {
            predicates.push(self.expression()?);
            if !self.eat("]") {
                return fault(1206, "Invalid predicate");
            }
        }
        Ok(predicates)
    }

    fn test(&mut self) -> Result<Test, Fault> {
        let (prefix, name) = self.name();
        if name.is_empty() {
            return invalid();
        } else if !self.eat("(") {
            let local = (name != "*").then(|| name.to_owned());
            return Ok(match prefix {
                "" => Test::Name(local.as_ref().map(|_| String::new()), local),
                "xml" => Test::Name(Some(XML_URI.into()), local),
                _ => self
                    .context
                    .namespace(prefix)
                    .map_or(Test::UnknownPrefix(prefix.into()), |uri| Test::Name(Some(uri), local)),
            });
        }
        let test = match name {
            "node" => Test::Any,
            "text" => Test::Kind(Kind::Text),
            "comment" => Test::Kind(Kind::Comment),
            "processing-instruction" => {
                self.literal().transpose()?.map_or(Test::Kind(Kind::Instruction), Test::Instruction)
            }
            _ => return invalid(),
        };
        if self.eat(")") { Ok(test) } else { invalid() }
    }

    fn step(&mut self) -> Result<Step, Fault> {
        if self.eat("..") {
            return Ok(Step::any(Axis::Parent));
        } else if self.eat(".") {
            return Ok(Step::any(Axis::Own));
        }
        let (before, name) = (self.rest, self.local_name());
        let axis = if self.eat("::") {
            AXES.iter().find(|it| it.0 == name).map_or_else(invalid, |it| Ok(it.1))?
        } else {
            self.rest = before;
            if self.eat("@") { Axis::Attribute } else { Axis::Child }
        };
        Ok(Step { axis, test: self.test()?, predicates: self.predicates()? })
    }

    fn path(&mut self) -> Result<Expression, Fault> {
        let mut steps = Vec::new();
        let start = match self.primary()? {
            Some(primary) => match self.predicates()? {
                predicates if predicates.is_empty() => primary,
                predicates => Expression::Filter(primary.into(), predicates),
            },
            None if self.sees("/") => {
                let after = self.rest[1..].trim_ascii_start();
                if !after.starts_with(|it| starts_name(it) || "/.@*".contains(it)) {
                    self.rest = after;
                }
                Expression::Root
            }
            None => {
                steps.push(self.step()?);
                Expression::Current
            }
        };
        while self.sees("/") {
            let descends = self.eat("//") || !self.eat("/");
            let step = self.step()?;
            match step.axis {
                Axis::Child if descends && step.predicates.iter().all(Expression::ignores_position) => {
                    steps.push(Step { axis: Axis::Descendant, ..step });
                }
                _ => steps.extend(descends.then(|| Step::any(Axis::DescendantOrOwn)).into_iter().chain([step])),
            }
        }
        Ok(if steps.is_empty() { start } else { Expression::Path(start.into(), steps) })
    }
}

impl Expression {
    /// Whether a predicate is sure to choose a node by the node alone.
    fn ignores_position(&self) -> bool {
        let is_simple = |it: &Self| {
            matches!(it, Self::Constant(_)) || matches!(it, Self::Path(start, _) if matches!(**start, Self::Current))
        };
        match self {
            Self::Chain(first, rest) => {
                is_simple(first) && rest.iter().all(|it| matches!(it.0, "=" | "!=") && is_simple(&it.1))
            }
            Self::Path(..) => is_simple(self),
            _ => false,
        }
    }
}

pub fn parse(context: &mut dyn Context, text: &str) -> Result<Expression, Fault> {
    let mut reader = Reader { context, rest: text, depth: 0 };
    let expression = reader.expression()?;
    if reader.rest.trim_ascii().is_empty() { Ok(expression) } else { invalid() }
}
