//! Hashing, and dict operations on any key.

use crate::native::type_name;
use crate::{attribute, bail, iteration, protocol, unbox};
use creole_heap::{Dict, Kind, Lookup, Probe, Value};
use creole_vm::{Cx, Result};

/// Numbers hash to their remainder by this prime, so that equal numbers of any type hash alike.
pub const HASH_MODULUS: i64 = (1 << 61) - 1;

#[inline]
pub fn hash_int(int: i64) -> i64 {
    match int % HASH_MODULUS {
        -1 => -2,
        hash => hash,
    }
}

pub fn hash_identity(value: &Value) -> i64 {
    (value.bits() >> 4) as i64
}

pub fn hash(cx: &mut Cx, value: &Value) -> Result<i64> {
    match value.kind() {
        Kind::Str(text) => Ok(text.hash_code() as i64),
        Kind::Int(int) => Ok(hash_int(int)),
        _ if protocol::foreign(value).is_some() => Ok(hash_identity(value)),
        _ => match protocol::call_special(cx, value, "__hash__", &[])? {
            None => bail!(cx, TYPE_ERROR, "unhashable type: '{}'", type_name(cx, value)),
            Some(result) => match unbox(&result).as_int() {
                Some(code) => Ok(if code == -1 { -2 } else { code }),
                None if crate::types::int::INT.is_instance(cx, &result) => hash(cx, &result),
                None => bail!(cx, TYPE_ERROR, "__hash__ method should return an integer"),
            },
        },
    }
}

/// A key's position, or else its hash for [`Dict::add`].
pub fn find(cx: &mut Cx, dict: &Dict, key: &Value) -> Result<std::result::Result<usize, u64>> {
    let hash = match dict.lookup(cx, key) {
        Lookup::Found(position) => return Ok(Ok(position)),
        Lookup::Missing { hash } => return Ok(Err(hash)),
        Lookup::Undecided => hash(cx, key)? as u64,
    };
    let mut probe = Probe::new(hash);
    while let Some((position, candidate)) =
        dict.next_candidate(cx, &mut probe).map(|(position, key)| (position, key.clone()))
    {
        let is_equal = protocol::equal(cx, &candidate, key)?;
        if !dict.at(cx, position).is_some_and(|(at, stored, _)| at == position && stored.is(&candidate)) {
            // The comparison changed the dict.
            probe = Probe::new(hash);
        } else if is_equal {
            return Ok(Ok(position));
        }
    }
    Ok(Err(hash))
}

pub fn get(cx: &mut Cx, dict: &Dict, key: &Value) -> Result<Option<Value>> {
    Ok(find(cx, dict, key)?.ok().map(|position| dict.value_at(cx, position).clone()))
}

pub fn insert(cx: &mut Cx, dict: &Dict, key: Value, value: Value) -> Result<()> {
    match find(cx, dict, &key)? {
        Ok(position) => dict.set_at(cx, position, value),
        Err(hash) => dict.add(cx, hash, key, value),
    }
    Ok(())
}

pub fn remove(cx: &mut Cx, dict: &Dict, key: &Value) -> Result<Option<Value>> {
    Ok(find(cx, dict, key)?.ok().map(|position| dict.remove_at(cx, position).1))
}

/// The keys and values of anything with `keys()`.
pub fn pairs(cx: &mut Cx, mapping: &Value) -> Result<Option<Vec<(Value, Value)>>> {
    if let Some(dict) = mapping.as_dict() {
        return Ok(Some(dict.pairs(cx)));
    }
    let Some(keys) = attribute::find(cx, mapping, &"keys".into())? else { return Ok(None) };
    let keys = protocol::call(cx, &keys, &[])?;
    iteration::collect(cx, &keys)?
        .into_iter()
        .map(|key| protocol::item(cx, mapping, &key).map(|value| Some((key, value))))
        .collect()
}
