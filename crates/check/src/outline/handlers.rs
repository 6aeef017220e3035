//! Whether a handler may catch the errors that the checker finds.

use super::last_word;
use creole_bytecode::{Handler, Instruction, Op, Proto, SitePlan, Unit, aux};

const CATCHERS: [&str; 9] = [
    "TypeError",
    "ArgumentCountError",
    "Error",
    "Throwable",
    "PyException",
    "NameError",
    "Exception",
    "BaseException",
    "ExceptionGroup",
];

pub enum Catching {
    No,
    Maybe,
    /// It is a `with` statement's, so its manager decides.
    AsManaged,
}

pub fn is_catcher(name: &str) -> bool {
    CATCHERS.iter().any(|catcher| catcher.eq_ignore_ascii_case(name))
}

/// A name that is not spelled like a class may be a variable that holds any.
fn may_catch(name: &str) -> bool {
    let is_class = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
    !is_class || is_catcher(name)
}

/// Follows an exception through the handler's tests, as long as it fails them.
pub fn catching(unit: &Unit, proto: &Proto, handler: &Handler) -> Catching {
    let mut pc = handler.target as usize;
    let extension = |it: Instruction<'_>| if it.op == Op::Extension { unit.extensions[it.index(1)] } else { "" };
    // A `finally` block follows what it guards, with no jump between them.
    if handler.target == handler.end {
        let second = Instruction::at(&proto.code, pc).and_then(|first| Instruction::at(&proto.code, first.next()));
        return if second.map(extension) == Some("py.exit") { Catching::AsManaged } else { Catching::No };
    }
    while let Some(it) = Instruction::at(&proto.code, pc) {
        pc = it.next();
        let name = match it.op {
            Op::Throw => return Catching::No,
            Op::Global if Instruction::at(&proto.code, pc).is_some_and(|next| next.op == Op::Member) => continue,
            Op::Global => &proto.sites[it.index(1)],
            Op::Member => &proto.sites[it.index(2)],
            Op::BranchTruth if !it.has(aux::WHEN) => {
                pc = it.target().unwrap_or(pc).max(pc);
                continue;
            }
            Op::Pack | Op::IsA | Op::BranchTruth | Op::Unbind => continue,
            _ if matches!(extension(it), "php.chain" | "php.unconstructed") => continue,
            _ => break,
        };
        match name {
            SitePlan::Global(links) if links.iter().all(|link| !may_catch(last_word(&link.name))) => {}
            SitePlan::Member(name) if !may_catch(name) => {}
            _ => break,
        }
    }
    Catching::Maybe
}
