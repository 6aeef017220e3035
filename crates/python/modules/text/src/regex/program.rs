//! Checking a compiled pattern, since the engine trusts it.

use rustpython_sre_engine::SreOpcode::{self, *};

const DEEPEST: usize = 1000;
const LAST_POSITION_CODE: u32 = 11;
const LAST_CATEGORY: u32 = 17;

pub fn opcode(word: u32) -> Option<SreOpcode> {
    word.try_into().ok()
}

/// A block whose first word is its length: its contents, and what follows it.
pub fn block(code: &[u32]) -> Option<(&[u32], &[u32])> {
    let (whole, rest) = code.split_at_checked(*code.first()? as usize)?;
    Some((whole.get(1..)?, rest))
}

pub fn ended(code: &[u32], last: SreOpcode) -> Option<&[u32]> {
    code.strip_suffix(&[last as u32])
}

fn set(code: &[u32]) -> Option<()> {
    let mut code = ended(code, FAILURE)?;
    while let [first, rest @ ..] = code {
        code = rest.get(
            match opcode(*first)? {
                NEGATE => 0,
                LITERAL => 1,
                CATEGORY if *rest.first()? <= LAST_CATEGORY => 1,
                RANGE | RANGE_UNI_IGNORE => 2,
                CHARSET => 8,
                BIGCHARSET
                    if rest
                        .get(1..65)?
                        .iter()
                        .flat_map(|word| word.to_ne_bytes())
                        .all(|index| u32::from(index) < rest[0]) =>
                {
                    65 + 8 * rest[0] as usize
                }
                _ => return None,
            }..,
        )?;
    }
    Some(())
}

fn information(code: &[u32]) -> Option<()> {
    match code {
        [flags, _, _, length, skip, tables @ ..] if flags & 1 != 0 => {
            let overlaps = tables.get(*length as usize..).filter(|it| it.len() == *length as usize)?;
            (*length > 0 && skip <= length && (0..).zip(overlaps).all(|(index, &overlap)| overlap <= index))
                .then_some(())
        }
        [flags, _, _, members @ ..] if flags & 5 == 4 => set(members),
        [0, _, _] => Some(()),
        _ => None,
    }
}

fn sequence(mut code: &[u32], groups: u32, depth: usize) -> Option<()> {
    let inner = |code| (depth < DEEPEST).then(|| sequence(code, groups, depth + 1))?;
    while let [first, rest @ ..] = code {
        let then =
            |check: &dyn Fn(&[u32]) -> Option<()>| block(rest).and_then(|(body, after)| check(body).map(|()| after));
        let nested = |code: &[u32]| (depth < DEEPEST).then(|| sequence(code, groups, depth + 1))?;
        code = match opcode(*first)? {
            FAILURE | SUCCESS | ANY | ANY_ALL => rest,
            LITERAL
            | NOT_LITERAL
            | LITERAL_IGNORE
            | NOT_LITERAL_IGNORE
            | LITERAL_LOC_IGNORE
            | NOT_LITERAL_LOC_IGNORE
            | LITERAL_UNI_IGNORE
            | NOT_LITERAL_UNI_IGNORE => rest.get(1..)?,
            AT if *rest.first()? <= LAST_POSITION_CODE => &rest[1..],
            MARK if *rest.first()? / 2 < groups => &rest[1..],
            GROUPREF | GROUPREF_IGNORE | GROUPREF_LOC_IGNORE | GROUPREF_UNI_IGNORE if *rest.first()? < groups => {
                &rest[1..]
            }
            IN | IN_IGNORE | IN_LOC_IGNORE | IN_UNI_IGNORE => then(&set)?,
            INFO => then(&information)?,
            ASSERT | ASSERT_NOT => then(&|body| nested(ended(body.get(1..)?, SUCCESS)?))?,
            ATOMIC_GROUP => then(&|body| nested(ended(body, SUCCESS)?))?,
            REPEAT_ONE | MIN_REPEAT_ONE | POSSESSIVE_REPEAT_ONE => {
                then(&|body| nested(ended(body.get(2..)?, SUCCESS)?))?
            }
            REPEAT => then(&|body| nested(body.get(2..)?)).and_then(|after| {
                after.strip_prefix(&[MAX_UNTIL as u32]).or(after.strip_prefix(&[MIN_UNTIL as u32]))
            })?,
            POSSESSIVE_REPEAT => then(&|body| nested(body.get(2..)?))?.strip_prefix(&[SUCCESS as u32])?,
            BRANCH => {
                let (mut rest, mut targets) = (rest, Vec::new());
                while *rest.first()? != 0 {
                    let ([body @ .., jump, distance], after) = block(rest)? else { return None };
                    inner(body).filter(|()| *jump == JUMP as u32)?;
                    targets.push((after.len() + 1).checked_sub(*distance as usize)?);
                    rest = after;
                }
                targets.iter().all(|&left| left == rest.len() - 1).then(|| &rest[1..])?
            }
            GROUPREF_EXISTS if *rest.first()? < groups => {
                let (whole, after) = rest.split_at_checked(*rest.get(1)? as usize)?;
                match whole.get(2..)? {
                    body if inner(body).is_some() => after,
                    [body @ .., jump, distance] if *jump == JUMP as u32 => {
                        let (otherwise, after) = after.split_at_checked((*distance as usize).checked_sub(1)?)?;
                        inner(body).and(inner(otherwise)).map(|()| after)?
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
    }
    Some(())
}

pub fn is_sound(code: &[u32], groups: u32) -> bool {
    ended(code, SUCCESS).and_then(|code| sequence(code, groups, 0)).is_some()
}
