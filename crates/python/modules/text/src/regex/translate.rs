//! Writing a tree as a PCRE2 pattern. Whatever PCRE2 might match differently is refused.

use super::class::{self, ByteSet};
use super::search::Anchor;
use super::tree::{Greed, Node, UNBOUNDED, width};
use creole_pcre2 as pcre2;
use rustpython_sre_engine::{SreAtCode, SreOpcode};
use std::collections::HashMap;

/// PCRE2 could not hold the code of a longer one.
const LONGEST_PATTERN: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Ascii,
    Bytes,
    Utf8,
}

/// What surrounds a node.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub is_repeated: bool,
    pub is_in_look: bool,
    is_in_negative_look: bool,
}

pub struct Translation {
    pub regex: pcre2::Regex,
    /// The groups, in the order of their closing parentheses.
    pub closings: Vec<(usize, Place)>,
    /// The bytes with which a match can start, if it is anchored and cannot be empty.
    pub first_bytes: Option<ByteSet>,
}

pub fn translate(nodes: &[Node], groups: usize, encoding: Encoding, anchor: Anchor) -> Option<Translation> {
    let mut writer = Writer { encoding, out: String::new(), opened: 0, closings: Vec::new(), bytes: HashMap::new() };
    writer.sequence(nodes, Place::default()).filter(|()| writer.opened == groups)?;
    if anchor == Anchor::Both {
        writer.out += r"\z";
    }
    let mut first_bytes = [false; 256];
    first_bytes[0x80..].fill(encoding == Encoding::Utf8);
    let is_filtered = anchor != Anchor::None && !writer.add_first_bytes(nodes, &mut first_bytes);
    let options = pcre2::DOT_ALL
        | pcre2::MULTILINE
        | pcre2::CIRCUMFLEX_AT_END
        | if encoding == Encoding::Utf8 { pcre2::UTF } else { 0 }
        // PCRE2 wrongly makes a repeat possessive before some optional atomic groups.
        | if writer.out.contains("(?>") { pcre2::NO_AUTO_POSSESS } else { 0 }
        // Before each anchored match, PCRE2 would scan the subject for a character that the pattern needs.
        | if anchor == Anchor::None { 0 } else { pcre2::ANCHORED | pcre2::NO_START_OPTIMIZE };
    let regex = pcre2::Regex::new(writer.out.as_bytes(), options, true).ok().filter(pcre2::Regex::is_machine_code)?;
    Some(Translation { regex, closings: writer.closings, first_bytes: is_filtered.then_some(first_bytes) })
}

struct Writer<'a> {
    encoding: Encoding,
    out: String,
    opened: usize,
    closings: Vec<(usize, Place)>,
    bytes: HashMap<&'a [u32], (ByteSet, String)>,
}

impl<'a> Writer<'a> {
    /// The bytes that an instruction takes, and their class.
    fn bytes_of(&mut self, instruction: &'a [u32]) -> &(ByteSet, String) {
        self.bytes.entry(instruction).or_insert_with(|| {
            let set = class::bytes_of(instruction, self.encoding != Encoding::Bytes);
            (set, class::for_bytes(&set))
        })
    }

    /// Says whether the nodes can match without taking a character.
    fn add_first_bytes(&mut self, nodes: &[Node<'a>], set: &mut ByteSet) -> bool {
        nodes.iter().all(|node| match node {
            Node::Character(instruction) => {
                set.iter_mut().zip(&self.bytes_of(instruction).0).for_each(|(all, one)| *all |= one);
                false
            }
            Node::At(_) | Node::Failure | Node::Look { .. } => true,
            Node::Reference(..) => {
                set.fill(true);
                true
            }
            Node::Group(_, body) | Node::Atomic(body) => self.add_first_bytes(body, set),
            Node::Branch(choices) => choices.iter().filter(|choice| self.add_first_bytes(choice, set)).count() > 0,
            Node::Repeat { least, body, .. } => self.add_first_bytes(body, set) || *least == 0,
        })
    }

    fn sequence(&mut self, nodes: &[Node<'a>], place: Place) -> Option<()> {
        nodes.iter().try_for_each(|node| self.node(node, place).filter(|()| self.out.len() < LONGEST_PATTERN))
    }

    fn enclose(&mut self, opening: &str, nodes: &[Node<'a>], place: Place) -> Option<()> {
        self.out += opening;
        self.sequence(nodes, place).map(|()| self.out.push(')'))
    }

    fn node(&mut self, node: &Node<'a>, place: Place) -> Option<()> {
        match *node {
            Node::Character(instruction) if self.encoding == Encoding::Utf8 => {
                self.out += &class::for_text(instruction)?
            }
            Node::Character(instruction) => {
                let class = self.bytes_of(instruction).1.clone();
                self.out += &class;
            }
            Node::At(position) => self.position(position)?,
            Node::Failure => self.out += "(?!)",
            Node::Group(number, ref body) => {
                self.opened += 1;
                (number == self.opened && !place.is_in_negative_look).then_some(())?;
                self.enclose("(", body, place)?;
                self.closings.push((number, place));
            }
            Node::Reference(number, operation) => match (operation, self.encoding) {
                (SreOpcode::GROUPREF, _) => self.out += &format!(r"\g{{{number}}}"),
                (SreOpcode::GROUPREF_IGNORE, Encoding::Bytes) | (_, Encoding::Ascii) => {
                    self.out += &format!(r"(?i:\g{{{number}}})")
                }
                _ => return None,
            },
            Node::Branch(ref choices) => {
                for (index, choice) in choices.iter().enumerate() {
                    self.out += if index == 0 { "(?:" } else { "|" };
                    self.sequence(choice, place)?;
                }
                self.out.push(')');
            }
            Node::Atomic(ref body) => self.enclose("(?>", body, place)?,
            Node::Look { back, is_negative, ref body } => {
                (back == 0 || width(body) == [back; 2]).then_some(())?;
                let opening = [["(?=", "(?!"], ["(?<=", "(?<!"]][usize::from(back > 0)][usize::from(is_negative)];
                let is_in_negative_look = place.is_in_negative_look || is_negative;
                self.enclose(opening, body, Place { is_in_look: true, is_in_negative_look, ..place })?;
            }
            Node::Repeat { least, most, greed, ref body } => self.repeat([least, most], greed, body, place)?,
        }
        Some(())
    }

    fn repeat(&mut self, [least, most]: [u32; 2], greed: Greed, body: &[Node<'a>], place: Place) -> Option<()> {
        // The engines differ in what follows a turn that took nothing, except in these loops.
        let allows_empty = most == 1 || (least, most, greed) == (0, UNBOUNDED, Greed::Greedy);
        (most > 0 && (allows_empty || width(body)[0] > 0)).then_some(())?;
        let place = Place { is_repeated: place.is_repeated || most > 1, ..place };
        let suffix = match (body, greed) {
            ([Node::Character(_)], _) => self.sequence(body, place).map(|()| ["", "?", "+"][greed as usize])?,
            // Python does not go back into an earlier turn either.
            (_, Greed::Possessive) => self.enclose("(?>(?>", body, place).map(|()| ")")?,
            _ => self.enclose("(?:", body, place).map(|()| if greed == Greed::Lazy { "?" } else { "" })?,
        };
        let most = if most == UNBOUNDED { String::new() } else { most.to_string() };
        self.out += &format!("{{{least},{most}}}{suffix}");
        Some(())
    }

    fn position(&mut self, position: SreAtCode) -> Option<()> {
        use SreAtCode::*;
        let between = |after_word: char, after_other: char| {
            let word = class::WORD.as_ref()?;
            Some(format!("(?:(?<=[{word}])(?{after_word}[{word}])|(?<![{word}])(?{after_other}[{word}]))"))
        };
        match (position, self.encoding) {
            (BEGINNING | BEGINNING_STRING, _) => self.out += r"\A",
            (BEGINNING_LINE, _) => self.out += "^",
            (END, _) => self.out += r"\Z",
            (END_LINE, _) => self.out += "$",
            (END_STRING, _) => self.out += r"\z",
            (BOUNDARY, _) | (UNI_BOUNDARY, Encoding::Ascii) => self.out += r"\b",
            (NON_BOUNDARY, _) | (UNI_NON_BOUNDARY, Encoding::Ascii) => self.out += r"\B",
            (UNI_BOUNDARY, Encoding::Utf8) => self.out += &between('!', '=')?,
            (UNI_NON_BOUNDARY, Encoding::Utf8) => self.out += &between('=', '!')?,
            _ => return None,
        }
        Some(())
    }
}
