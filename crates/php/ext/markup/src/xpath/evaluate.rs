//! Evaluating expressions.

use super::axes::{Axis, sort};
use super::syntax::{Expression, Step, Test};
use super::{Context, Fault, Item, fault, number_in};
use crate::{Kind, Node};
use creole_heap::HashSet;

#[derive(Clone, Copy)]
pub struct Focus<'a> {
    pub node: &'a Node,
    pub position: usize,
    pub size: usize,
}

pub struct Evaluator<'a>(pub &'a mut dyn Context);

impl Step {
    fn accepts(&self, node: &Node) -> bool {
        match &self.test {
            Test::Any => !matches!(node.kind, Kind::Doctype | Kind::Reference),
            Test::Kind(Kind::Text) => node.is_text(),
            Test::Kind(kind) => node.kind == *kind,
            Test::Instruction(target) => node.kind == Kind::Instruction && *node.name == **target,
            Test::Name(uri, name) => {
                node.kind == self.axis.principal_kind()
                    && name.as_ref().is_none_or(|name| *node.name == **name)
                    && uri.as_ref().is_none_or(|uri| node.is_in(uri))
            }
            Test::UnknownPrefix(_) => false,
        }
    }
}

fn compare_numbers(operator: &str, left: f64, right: f64) -> bool {
    match operator {
        "=" => left == right,
        "!=" => left != right,
        "<" => left < right,
        "<=" => left <= right,
        ">" => left > right,
        _ => left >= right,
    }
}

fn compare_sets(operator: &str, left: &[Node], right: &[Node]) -> bool {
    let texts = |nodes: &[Node]| nodes.iter().map(Node::string).collect::<HashSet<_>>();
    let (left, right) = (texts(left), texts(right));
    let extreme = |texts: &HashSet<String>, is_least| {
        texts.iter().map(|it| number_in(it)).fold(f64::NAN, if is_least { f64::min } else { f64::max })
    };
    match operator {
        "=" => !left.is_disjoint(&right),
        "!=" => !left.is_empty() && !right.is_empty() && left.union(&right).nth(1).is_some(),
        _ => compare_numbers(
            operator,
            extreme(&left, operator.starts_with('<')),
            extreme(&right, operator.starts_with('>')),
        ),
    }
}

fn compare(operator: &str, left: &Item, right: &Item) -> bool {
    let is_equality = matches!(operator, "=" | "!=");
    match (left, right) {
        (Item::Nodes(left), Item::Nodes(right)) => compare_sets(operator, left, right),
        (Item::Nodes(_), Item::Truth(_)) | (Item::Truth(_), Item::Nodes(_)) => {
            compare_numbers(operator, left.truth().into(), right.truth().into())
        }
        (Item::Nodes(nodes), _) => nodes.iter().any(|it| compare(operator, &Item::Text(it.string()), right)),
        (_, Item::Nodes(nodes)) => nodes.iter().any(|it| compare(operator, left, &Item::Text(it.string()))),
        (Item::Truth(_), _) | (_, Item::Truth(_)) if is_equality => {
            (left.truth() == right.truth()) == (operator == "=")
        }
        (Item::Text(left), Item::Text(right)) if is_equality => (left == right) == (operator == "="),
        _ => compare_numbers(operator, left.number(), right.number()),
    }
}

fn apply(operator: &str, left: &Item, right: &Item) -> Item {
    Item::Number(match operator {
        "or" | "and" => return Item::Truth(right.truth()),
        "+" => left.number() + right.number(),
        "-" => left.number() - right.number(),
        "*" => left.number() * right.number(),
        "div" => left.number() / right.number(),
        "mod" => left.number() % right.number(),
        _ => return Item::Truth(compare(operator, left, right)),
    })
}

impl Evaluator<'_> {
    fn poll(&mut self) -> Result<(), Fault> {
        if self.0.host().may_continue() { Ok(()) } else { Err(Fault::Stopped) }
    }

    fn filter(&mut self, mut nodes: Vec<Node>, predicates: &[Expression]) -> Result<Vec<Node>, Fault> {
        for predicate in predicates {
            let size = nodes.len();
            for (node, position) in std::mem::take(&mut nodes).into_iter().zip(1..) {
                let is_kept = match self.value(predicate, Focus { node: &node, position, size })? {
                    Item::Number(number) => number == position as f64,
                    other => other.truth(),
                };
                nodes.extend(is_kept.then_some(node));
            }
        }
        Ok(nodes)
    }

    fn step(&mut self, starts: &[Node], step: &Step) -> Result<Vec<Node>, Fault> {
        if let Test::UnknownPrefix(prefix) = &step.test {
            return fault(1219, format!("Undefined namespace prefix: {prefix}"));
        }
        let most = match step.predicates.first() {
            Some(Expression::Constant(Item::Number(position))) => *position as usize,
            _ => usize::MAX,
        };
        let may_repeat =
            starts.len() > 1 && !matches!(step.axis, Axis::Own | Axis::Child | Axis::Attribute | Axis::Namespace);
        let (mut found, mut seen) = (Vec::new(), HashSet::default());
        for start in starts {
            self.poll()?;
            let candidates = step.axis.from(start).filter(|it| step.accepts(it)).take(most).collect();
            let mut kept = self.filter(candidates, &step.predicates)?;
            step.axis.is_reverse().then(|| kept.reverse());
            found.extend(kept.into_iter().filter(|node| !may_repeat || seen.insert(node.address())));
        }
        let stays_in_order = match step.axis {
            Axis::Own | Axis::Attribute | Axis::Namespace => true,
            Axis::Child => starts.is_sorted_by(|left, right| left.parent() == right.parent()),
            _ => starts.len() <= 1,
        };
        (!stays_in_order).then(|| sort(&mut found));
        Ok(found)
    }

    fn call(&mut self, prefix: &str, name: &str, arguments: &[Expression], focus: Focus<'_>) -> Result<Item, Fault> {
        let arguments = arguments.iter().map(|it| self.value(it, focus)).collect::<Result<Vec<_>, _>>()?;
        let outcome = match prefix {
            "" => super::functions::call(name, arguments, focus),
            _ => match self.0.namespace(prefix) {
                Some(uri) => self.0.call(&uri, name, arguments),
                None => return fault(1219, format!("Undefined namespace prefix: {prefix}")),
            },
        };
        outcome.unwrap_or_else(|| fault(1209, format!("Unregistered function: {name}")))
    }

    pub fn value(&mut self, expression: &Expression, focus: Focus<'_>) -> Result<Item, Fault> {
        self.poll()?;
        Ok(match expression {
            Expression::Constant(item) => item.clone(),
            Expression::Variable(name) => return fault(1205, format!("Undefined variable: {name}")),
            Expression::Root => Item::Nodes(vec![focus.node.document().unwrap_or_else(|| focus.node.root())]),
            Expression::Current => Item::Nodes(vec![focus.node.clone()]),
            Expression::Signed(sign, operand) => Item::Number(sign * self.value(operand, focus)?.number()),
            Expression::Call { prefix, name, arguments } => self.call(prefix, name, arguments, focus)?,
            Expression::Chain(first, rest) => {
                let mut left = self.value(first, focus)?;
                for (operator, right) in rest {
                    if matches!(*operator, "or" | "and") && left.truth() == (*operator == "or") {
                        return Ok(Item::Truth(left.truth()));
                    }
                    left = apply(operator, &left, &self.value(right, focus)?);
                }
                left
            }
            Expression::Union(parts) => {
                let mut nodes = Vec::new();
                for part in parts {
                    nodes.extend(self.value(part, focus)?.into_nodes()?);
                }
                sort(&mut nodes);
                Item::Nodes(nodes)
            }
            Expression::Filter(subject, predicates) => {
                let nodes = self.value(subject, focus)?.into_nodes()?;
                Item::Nodes(self.filter(nodes, predicates)?)
            }
            Expression::Path(start, steps) => {
                let start = self.value(start, focus)?.into_nodes()?;
                Item::Nodes(steps.iter().try_fold(start, |nodes, step| self.step(&nodes, step))?)
            }
        })
    }
}
