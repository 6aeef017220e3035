//! A compiled pattern as a tree.

use super::program::{block, ended, opcode};
use rustpython_sre_engine::SreAtCode;
use rustpython_sre_engine::SreOpcode::{self, *};

const DEEPEST: usize = 100;
pub const UNBOUNDED: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq)]
pub enum Greed {
    Greedy,
    Lazy,
    Possessive,
}

pub enum Node<'a> {
    /// The code of an instruction that takes one character.
    Character(&'a [u32]),
    At(SreAtCode),
    Failure,
    Group(usize, Vec<Self>),
    Reference(usize, SreOpcode),
    Branch(Vec<Vec<Self>>),
    Atomic(Vec<Self>),
    Look {
        back: u32,
        is_negative: bool,
        body: Vec<Self>,
    },
    Repeat {
        least: u32,
        most: u32,
        greed: Greed,
        body: Vec<Self>,
    },
}

/// The tree of sound code, unless it has conditionals, follows the locale or is nested very deeply.
pub fn parse(code: &[u32]) -> Option<Vec<Node<'_>>> {
    sequence(ended(code, SUCCESS)?, 0)
}

fn repeat(code: &[u32], greed: Greed, depth: usize) -> Option<Node<'_>> {
    let &[least, most, ref body @ ..] = code else { return None };
    Some(Node::Repeat { least, most, greed, body: sequence(body, depth)? })
}

fn sequence(mut code: &[u32], outer_depth: usize) -> Option<Vec<Node<'_>>> {
    let (mut nodes, mut open) = (Vec::new(), Vec::new());
    while let [first, rest @ ..] = code {
        let depth = Some(outer_depth + open.len() + 1).filter(|&depth| depth < DEEPEST)?;
        let character = |length| code.split_at_checked(length).map(|(own, after)| (Node::Character(own), after));
        let operation = opcode(*first)?;
        let (node, after) = match operation {
            INFO => {
                code = block(rest)?.1;
                continue;
            }
            MARK if rest.first()? % 2 == 0 => {
                open.push((rest[0], std::mem::take(&mut nodes)));
                code = &rest[1..];
                continue;
            }
            MARK => {
                let (mark, outer) = open.pop().filter(|(mark, _)| mark + 1 == rest[0])?;
                (Node::Group(mark as usize / 2 + 1, std::mem::replace(&mut nodes, outer)), &rest[1..])
            }
            FAILURE => (Node::Failure, rest),
            ANY | ANY_ALL => character(1)?,
            LITERAL
            | NOT_LITERAL
            | LITERAL_IGNORE
            | NOT_LITERAL_IGNORE
            | LITERAL_UNI_IGNORE
            | NOT_LITERAL_UNI_IGNORE => character(2)?,
            IN | IN_IGNORE | IN_UNI_IGNORE => character(1 + *rest.first()? as usize)?,
            AT => (Node::At((*rest.first()?).try_into().ok()?), &rest[1..]),
            GROUPREF | GROUPREF_IGNORE | GROUPREF_UNI_IGNORE => {
                (Node::Reference(*rest.first()? as usize + 1, operation), &rest[1..])
            }
            ASSERT | ASSERT_NOT => {
                let (&[back, ref body @ .., _], after) = block(rest)? else { return None };
                (Node::Look { back, is_negative: operation == ASSERT_NOT, body: sequence(body, depth)? }, after)
            }
            ATOMIC_GROUP => {
                let (body, after) = block(rest)?;
                (Node::Atomic(sequence(ended(body, SUCCESS)?, depth)?), after)
            }
            REPEAT_ONE | MIN_REPEAT_ONE | POSSESSIVE_REPEAT_ONE => {
                let (body, after) = block(rest)?;
                let greed = match operation {
                    REPEAT_ONE => Greed::Greedy,
                    MIN_REPEAT_ONE => Greed::Lazy,
                    _ => Greed::Possessive,
                };
                (repeat(ended(body, SUCCESS)?, greed, depth)?, after)
            }
            REPEAT | POSSESSIVE_REPEAT => {
                let (body, [until, after @ ..]) = block(rest)? else { return None };
                let greed = match opcode(*until)? {
                    MAX_UNTIL => Greed::Greedy,
                    MIN_UNTIL => Greed::Lazy,
                    _ => Greed::Possessive,
                };
                (repeat(body, greed, depth)?, after)
            }
            BRANCH => {
                let (mut rest, mut choices) = (rest, Vec::new());
                while *rest.first()? != 0 {
                    let ([body @ .., _jump, _distance], after) = block(rest)? else { return None };
                    choices.push(sequence(body, depth)?);
                    rest = after;
                }
                (if choices.is_empty() { Node::Failure } else { Node::Branch(choices) }, &rest[1..])
            }
            _ => return None,
        };
        nodes.push(node);
        code = after;
    }
    open.is_empty().then_some(nodes)
}

/// The fewest and the most characters that nodes can take.
pub fn width(nodes: &[Node]) -> [u32; 2] {
    let own = |node: &Node| match node {
        Node::Character(_) => [1, 1],
        Node::At(_) | Node::Failure | Node::Look { .. } => [0, 0],
        Node::Reference(..) => [0, UNBOUNDED],
        Node::Group(_, body) | Node::Atomic(body) => width(body),
        Node::Branch(choices) => choices
            .iter()
            .map(|choice| width(choice))
            .fold([UNBOUNDED, 0], |all, one| [all[0].min(one[0]), all[1].max(one[1])]),
        Node::Repeat { least, most, body, .. } => {
            let [shortest, longest] = width(body);
            [shortest.saturating_mul(*least), longest.saturating_mul(*most)]
        }
    };
    nodes.iter().map(own).fold([0, 0], |all, one| [all[0].saturating_add(one[0]), all[1].saturating_add(one[1])])
}
