//! Hashing, and dict operations on any key.

use crate::native::type_name;
use crate::types::{dict, tuple};
use crate::{attribute, bail, errors, habits, iteration, protocol, unbox};
use creole_heap::{Dict, Kind, Lookup, Probe, Value};
use creole_vm::{Cx, Result};

/// Numbers hash to their remainder by this prime, so that equal numbers of any type hash alike.
pub const HASH_MODULUS: i64 = (1 << 61) - 1;

const NONE_HASH: i64 = 0xFCA8_6420;

#[inline]
pub fn hash_int(int: i64) -> i64 {
    valid_hash(if int.unsigned_abs() < HASH_MODULUS as u64 { int } else { int % HASH_MODULUS })
}

/// No hash is -1.
#[inline]
pub fn valid_hash(code: i64) -> i64 {
    if code == -1 { -2 } else { code }
}

pub fn hash_identity(value: &Value) -> i64 {
    (value.bits() >> 4) as i64
}

#[inline(always)]
pub(crate) fn scalar_hash(value: &Value) -> Option<i64> {
    match value.kind() {
        Kind::Str(text) => Some(text.hash_code() as i64),
        Kind::Int(int) => Some(hash_int(int)),
        Kind::Bool(truth) => Some(truth.into()),
        Kind::Null => Some(NONE_HASH),
        _ => None,
    }
}

#[inline]
pub fn hash(cx: &mut Cx, value: &Value) -> Result<i64> {
    scalar_hash(value).map_or_else(|| compound_hash(cx, value), Ok)
}

fn compound_hash(cx: &mut Cx, value: &Value) -> Result<i64> {
    match value.kind() {
        Kind::Tuple(items) => tuple::hash(cx, items),
        Kind::Object(object) if habits::has(cx, creole_vm::Type::of_object(object), habits::HASHED_BY_IDENTITY) => {
            Ok(hash_identity(value))
        }
        _ if protocol::foreign(value).is_some() => Ok(hash_identity(value)),
        _ => match protocol::call_special(cx, value, "__hash__", &[])? {
            None => bail!(cx, TYPE_ERROR, "unhashable type: '{}'", type_name(cx, value)),
            Some(result) => match unbox(&result).as_int() {
                Some(code) => Ok(valid_hash(code)),
                None if crate::types::int::INT.is_instance(cx, &result) => hash(cx, &result),
                None => bail!(cx, TYPE_ERROR, "__hash__ method should return an integer"),
            },
        },
    }
}

/// [`hash`], with an error that names the use: a "dict key" or a "set element".
#[inline]
pub fn hash_for(cx: &mut Cx, value: &Value, role: &str) -> Result<i64> {
    hash(cx, value).or_else(|raised| {
        if creole_vm::Type::of(cx.raised(&raised)) != Some(errors::TYPE_ERROR.get(cx)) {
            return Err(raised);
        }
        let (reason, class) =
            (cx.catch(raised).and_then(|error| protocol::text(cx, &error))?, crate::type_of(cx, value));
        let name = crate::types::class::full_name(cx, class);
        bail!(cx, TYPE_ERROR, "cannot use '{}' as a {role} ({reason})", name.trim_start_matches("__main__."))
    })
}

/// A key's position, or else its hash for [`Dict::add`].
pub fn find(cx: &mut Cx, dict: &Dict, key: &Value) -> Result<std::result::Result<usize, u64>> {
    let hash = match dict.lookup(cx, key) {
        Lookup::Found(position) => return Ok(Ok(position)),
        Lookup::Missing { hash } => return Ok(Err(hash)),
        Lookup::Undecided => hash_for(cx, key, "dict key")? as u64,
    };
    let mut probe = Probe::new(hash);
    while let Some((position, candidate)) =
        dict.next_candidate(cx, &mut probe).map(|(position, key)| (position, key.clone()))
    {
        if candidate.is(key) {
            return Ok(Ok(position));
        }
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
    if let Some(pairs) = dict::plain_pairs(cx, mapping)? {
        return Ok(Some(pairs));
    }
    let Some(keys) = attribute::find(cx, mapping, &"keys".into())? else { return Ok(None) };
    let keys = protocol::call(cx, &keys, &[])?;
    iteration::collect(cx, &keys)?
        .into_iter()
        .map(|key| protocol::item(cx, mapping, &key).map(|value| Some((key, value))))
        .collect()
}
