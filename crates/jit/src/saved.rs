//! What earlier runs have learned: which places were hot, and what the instructions of their functions met.
//!
//! It only fills the gaps in what this run observes, and guards check all that rests on it.

use crate::profile::{LEVELS, Profile, Record, Seen};
use creole_bytecode::{Instruction, Op, Proto, Role, Tag, Tags};
use creole_heap::HashMap;
use creole_vm::{Code, Linked};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// Keeps each unit's profile from run to run, by the unit's path.
pub trait Archive {
    fn read(&self, path: &str) -> Option<Vec<u8>>;
    fn write(&self, path: &str, profile: &[u8]);
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Facts {
    operands: Vec<([Tags; LEVELS], Tags)>,
    irregular: bool,
    shared: bool,
    parts: u8,
    answered: bool,
    refused: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Function {
    hot: BTreeSet<u32>,
    instructions: BTreeMap<u32, Facts>,
}

/// By each function's fingerprint.
type Functions = BTreeMap<u64, Function>;

/// One function's saved profile, in the form that the builder reads.
pub struct Recalled {
    pub hot: BTreeSet<u32>,
    profile: Profile,
}

/// Changes whenever a function's instructions do.
fn fingerprint(proto: &Proto) -> u64 {
    let words = proto.code.iter().flat_map(|word| word.to_le_bytes());
    twox_hash::XxHash3_128::oneshot(&proto.qualified_name.bytes().chain(words).collect::<Vec<_>>()) as u64
}

impl Recalled {
    fn new(code: &Code, saved: &Function) -> Self {
        let mut profile = Profile::new(code);
        for it in Instruction::all(&code.proto.code) {
            let Some(facts) = saved.instructions.get(&(it.pc as u32)) else { continue };
            let Facts { irregular, shared, parts, answered, refused, .. } = *facts;
            *profile.records.of(it.pc) =
                Record { ran: true, irregular, shared, parts, answered, refused, ..Record::NEW };
            for (seen, &(levels, results)) in profile.operands[it.pc + 1..it.next()].iter_mut().zip(&facts.operands) {
                *seen = Seen { levels: levels.map(|tags| tags & Tags::ALL), results: results & Tags::ALL };
            }
        }
        Self { hot: saved.hot.clone(), profile }
    }

    /// The profile, if it knows an instruction and this run has found out what no profile keeps: its callees or recipes.
    pub fn knowing(&self, code: &Code, pc: usize) -> Option<&Profile> {
        self.profile.records.get(pc)?;
        let it = Instruction::at(&code.proto.code, pc)?;
        let meets_objects =
            |index: usize| self.profile.operands[pc + 1 + index].levels.iter().any(|it| it.has(Tag::Object));
        let site =
            it.operands().find(|(role, _)| *role == Role::Site).and_then(|(_, it)| code.sites().get(it.0 as usize));
        let is_ready = match it.op {
            Op::Call | Op::BranchPlace | Op::Count => false,
            Op::Next | Op::NextPair => !meets_objects(1),
            Op::Check => !meets_objects(0),
            _ => site.is_none_or(|site| site.entries().next().is_some()),
        };
        is_ready.then_some(&self.profile)
    }
}

#[derive(Default)]
pub struct Saved {
    pub archive: Option<Box<dyn Archive>>,
    units: HashMap<&'static str, Functions>,
    codes: HashMap<*const Code, Option<Rc<Recalled>>>,
}

impl Saved {
    fn functions(&mut self, unit: &'static Linked) -> Option<&mut Functions> {
        let (archive, path) = (self.archive.as_ref()?, unit.unit.path.as_str());
        let read = || archive.read(path).and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default();
        path.starts_with('/').then(|| self.units.entry(path).or_insert_with(read))
    }

    pub fn recall(&mut self, code: &'static Code) -> Option<Rc<Recalled>> {
        self.archive.as_ref()?;
        if let Some(known) = self.codes.get(&std::ptr::from_ref(code)) {
            return known.clone();
        }
        let functions = self.functions(code.linked?).filter(|functions| !functions.is_empty());
        let saved = functions.and_then(|functions| functions.get(&fingerprint(code.proto)));
        let recalled = saved.map(|saved| Rc::new(Recalled::new(code, saved)));
        self.codes.entry(code).or_insert(recalled).clone()
    }

    /// Adds this run's hot places, and the instructions that it is the first to have seen. Writes only where a place is new.
    pub fn save<'a>(
        &mut self,
        hot: impl Iterator<Item = (&'static Code, usize)>,
        profiles: impl Iterator<Item = (&'static Code, &'a Profile)>,
    ) {
        let mut changed = HashMap::default();
        for (code, pc) in hot {
            let Some(functions) = self.functions(code.unit()) else { continue };
            if functions.entry(fingerprint(code.proto)).or_default().hot.insert(pc as u32) {
                changed.insert(code.unit().unit.path.as_str(), code.unit());
            }
        }
        for (code, profile) in profiles.filter(|(code, _)| code.path().is_some_and(|path| changed.contains_key(path))) {
            let Some(functions) = self.functions(code.unit()) else { continue };
            let instructions = &mut functions.entry(fingerprint(code.proto)).or_default().instructions;
            for it in Instruction::all(&code.proto.code) {
                if let Some(&Record { ran: true, irregular, shared, parts, answered, refused, .. }) =
                    profile.records.get(it.pc)
                {
                    let operands =
                        profile.operands[it.pc + 1..it.next()].iter().map(|it| (it.levels, it.results)).collect();
                    instructions.insert(it.pc as u32, Facts { operands, irregular, shared, parts, answered, refused });
                }
            }
        }
        for (path, unit) in changed {
            let Some(functions) = self.functions(unit) else { continue };
            // Edits leave behind the profiles of functions that are gone.
            if functions.len() > 2 * unit.unit.functions.len() {
                functions.clear();
            }
            let bytes = postcard::to_allocvec(functions).expect("a map has a length");
            self.archive.iter().for_each(|archive| archive.write(path, &bytes));
        }
    }
}
