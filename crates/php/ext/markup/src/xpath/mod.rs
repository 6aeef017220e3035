//! XPath 1.0.

mod axes;
mod evaluate;
mod functions;
mod syntax;

use crate::{Host, Level, Node, Problem};

#[derive(Clone)]
pub enum Item {
    /// In document order.
    Nodes(Vec<Node>),
    Truth(bool),
    Number(f64),
    Text(String),
}

pub enum Fault {
    /// With libxml2's number.
    Problem(u32, String),
    /// The host has ended the evaluation, and knows why.
    Stopped,
}

fn fault<T>(code: u32, message: impl Into<String>) -> Result<T, Fault> {
    Err(Fault::Problem(code, message.into()))
}

/// What an expression needs from the program.
pub trait Context {
    fn host(&mut self) -> &mut dyn Host;

    fn namespace(&self, prefix: &str) -> Option<String>;

    /// Calls a function that has a namespace. Gives `None` if there is no such function.
    fn call(&mut self, _uri: &str, _name: &str, _arguments: Vec<Item>) -> Option<Result<Item, Fault>> {
        None
    }
}

/// A context that has only namespaces: prefixes with their URIs, of which the first match counts.
pub struct Plain<'a>(pub &'a mut dyn Host, pub Vec<crate::Namespace>);

impl Context for Plain<'_> {
    fn host(&mut self) -> &mut dyn Host {
        self.0
    }

    fn namespace(&self, prefix: &str) -> Option<String> {
        self.1.iter().find(|it| it.prefix == prefix).map(|it| it.uri.clone())
    }
}

/// Reports a failure to the host.
pub fn evaluate(context: &mut dyn Context, expression: &str, node: &Node) -> Option<Item> {
    let focus = evaluate::Focus { node, position: 1, size: 1 };
    let outcome =
        syntax::parse(context, expression).and_then(|parsed| evaluate::Evaluator(context).value(&parsed, focus));
    if let Err(Fault::Problem(code, message)) = &outcome {
        context.host().report(Problem::new(Level::Error, *code, message));
    }
    outcome.ok()
}

fn number_in(text: &str) -> f64 {
    let text = text.trim_ascii();
    let is_numeral = text.strip_prefix('-').unwrap_or(text).starts_with(|it: char| it.is_ascii_digit() || it == '.');
    text.parse().ok().filter(|_| is_numeral).unwrap_or(f64::NAN)
}

fn spell(number: f64) -> String {
    const DIGITS: usize = 15;
    let trimmed = |digits: &str| digits.trim_end_matches('0').trim_end_matches('.').to_owned();
    let size = number.abs();
    if !number.is_finite() {
        number.to_string().replace("inf", "Infinity")
    } else if number.fract() == 0.0 && size < f64::from(i32::MAX) {
        (number as i32).to_string()
    } else if (1e-5..=1e9).contains(&size) {
        let whole_digits = size.log10() as i32;
        let places = DIGITS as i32 - whole_digits - i32::from(whole_digits > 0);
        trimmed(&format!("{number:.0$}", places as usize))
    } else {
        let spelled = format!("{number:.0$e}", DIGITS - 1);
        let (digits, exponent) = spelled.split_once('e').unwrap_or_default();
        format!("{}e{:+03}", trimmed(digits), exponent.parse::<i32>().unwrap_or(0))
    }
}

impl Item {
    pub fn truth(&self) -> bool {
        match self {
            Self::Nodes(nodes) => !nodes.is_empty(),
            Self::Truth(truth) => *truth,
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::Text(text) => !text.is_empty(),
        }
    }

    pub fn number(&self) -> f64 {
        match self {
            Self::Truth(truth) => f64::from(*truth),
            Self::Number(number) => *number,
            Self::Text(text) => number_in(text),
            Self::Nodes(_) => number_in(&self.text()),
        }
    }

    pub fn text(&self) -> String {
        match self {
            Self::Nodes(nodes) => nodes.first().map(Node::string).unwrap_or_default(),
            Self::Truth(truth) => truth.to_string(),
            Self::Number(number) => spell(*number),
            Self::Text(text) => text.clone(),
        }
    }

    pub fn into_nodes(self) -> Result<Vec<Node>, Fault> {
        if let Self::Nodes(nodes) = self { Ok(nodes) } else { fault(1211, "Invalid type") }
    }
}
