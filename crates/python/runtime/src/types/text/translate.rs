//! `str.translate`, and its tables.

use crate::types::int::Integer;
use crate::{bail, errors, mapping, protocol, unbox};
use creole_heap::{Dict, Str, Value};
use creole_vm::{Cx, Result, builtins};

/// `None` keeps the character.
fn replacement(cx: &mut Cx, table: &Value, code: u32) -> Result<Option<Str>> {
    let found = match table.as_dict() {
        Some(dict) => mapping::get(cx, dict, &code.into())?,
        None => errors::unless(cx, &errors::LOOKUP_ERROR, |cx| protocol::item(cx, table, &code.into()))?,
    };
    let Some(found) = found else { return Ok(None) };
    match (unbox(&found).as_str(), Integer::of(&found)) {
        (Some(text), _) => Ok(Some(text.clone())),
        (_, Some(Integer::Small(code @ 0..0x11_0000))) => Ok(Some(Str::from_code_point(code as u32))),
        (_, Some(_)) => bail!(cx, VALUE_ERROR, "character mapping must be in range(0x110000)"),
        _ if found.is_null() => Ok(Some(Str::empty())),
        _ => bail!(cx, TYPE_ERROR, "character mapping must return integer, None or str"),
    }
}

fn numbered_keys(cx: &mut Cx, source: &Value) -> Result<Vec<(Value, Value)>> {
    let Some(source) = crate::types::dict::readable(cx, source)? else {
        bail!(cx, TYPE_ERROR, "if you give only one argument to maketrans it must be a dict")
    };
    let numbered = source.pairs(cx).into_iter().map(|(key, value)| match unbox(&key).as_str() {
        Some(text) if text.char_count() == 1 => Ok((text.code_points().next().into(), value)),
        Some(_) => bail!(cx, VALUE_ERROR, "string keys in translatetable must be of length 1"),
        None if Integer::of(&key).is_some() => Ok((key, value)),
        None => bail!(cx, TYPE_ERROR, "keys in translate table must be strings or integers"),
    });
    numbered.collect()
}

#[builtins]
impl Translate {
    fn translate(cx: &mut Cx, this: Str, table: &Value) -> Result<Str> {
        let mut result = Str::with_capacity(this.len());
        for code in this.code_points() {
            match replacement(cx, table, code)? {
                Some(text) => super::extend(cx, &mut result, &text)?,
                None => result.push_code_point(code),
            }
        }
        Ok(result)
    }
}

#[builtins]
impl Tables {
    fn maketrans(cx: &mut Cx, x: &Value, y: Option<Str>, z: Option<Str>) -> Result<Dict> {
        let pairs = match (unbox(x).as_str(), y) {
            (_, None) => numbered_keys(cx, x)?,
            (Some(from), Some(to)) if from.char_count() == to.char_count() => {
                from.code_points().zip(to.code_points()).map(|(from, to)| (from.into(), to.into())).collect()
            }
            (Some(_), _) => bail!(cx, VALUE_ERROR, "the first two maketrans arguments must have equal length"),
            _ => bail!(cx, TYPE_ERROR, "first maketrans argument must be a string if there is a second argument"),
        };
        let (table, deleted) = (Dict::new(), z.unwrap_or_default());
        for (key, value) in pairs.into_iter().chain(deleted.code_points().map(|code| (code.into(), Value::NULL))) {
            mapping::insert(cx, &table, key, value)?;
        }
        Ok(table)
    }
}
