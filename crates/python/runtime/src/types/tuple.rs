//! `tuple`.

use super::cursor;
use crate::sequence::{self, Subscript};
use crate::{Boxed, TypeDef, bail, display, errors, iteration, mapping, protocol, unbox};
use creole_bytecode::Comparison;
use creole_heap::{Str, Tuple, Value};
use creole_vm::{Cx, Result, builtins};

pub static TUPLE: TypeDef = TypeDef {
    methods: &[Methods::BUILTINS, Comparisons::BUILTINS],
    class_methods: &[super::alias::Generic::BUILTINS],
    ..TypeDef::with_payload::<Boxed>("tuple")
};

pub fn from_iterable(cx: &mut Cx, iterable: &Value) -> Result<Tuple> {
    iterable.as_tuple().map_or_else(|| iteration::collect(cx, iterable).map(Tuple::new), |tuple| Ok(tuple.clone()))
}

pub fn item(cx: &mut Cx, tuple: &Tuple, key: &Value) -> Result<Value> {
    match sequence::subscript(cx, key, "tuple")? {
        Subscript::Index(index) => match sequence::position(index, tuple.len()) {
            Some(position) => Ok(tuple[position].clone()),
            None => bail!(cx, INDEX_ERROR, "tuple index out of range"),
        },
        Subscript::Slice(bounds) if bounds.indices(tuple.len()) == (0, 1, tuple.len()) => Ok(tuple.into()),
        Subscript::Slice(bounds) => {
            Ok(Tuple::new(sequence::positions(bounds, tuple.len()).map(|position| &tuple[position])).into())
        }
    }
}

pub fn concatenate(cx: &mut Cx, left: &Tuple, right: &Tuple) -> Result<Tuple> {
    cx.reserve(left.len() + right.len(), size_of::<Value>()).map(|()| joined(left, right))
}

pub(crate) fn joined(left: &Tuple, right: &Tuple) -> Tuple {
    Tuple::new((0..left.len() + right.len()).map(|index| left.get(index).unwrap_or_else(|| &right[index - left.len()])))
}

pub fn hash(cx: &mut Cx, items: &[Value]) -> Result<i64> {
    cx.check_depth()?;
    combined_hash(items, |item| mapping::hash(cx, item))
}

/// Rounds of xxHash, as in CPython: the order of a set of tuples shows the hashes.
#[inline]
pub(crate) fn combined_hash<E>(
    items: &[Value],
    mut hash: impl FnMut(&Value) -> std::result::Result<i64, E>,
) -> std::result::Result<i64, E> {
    const PRIMES: [u64; 3] = [0x9E37_79B1_85EB_CA87, 0xC2B2_AE3D_27D4_EB4F, 0x27D4_EB2F_1656_67C5];
    let mut state = PRIMES[2];
    for item in items {
        let lane = (hash(item)? as u64).wrapping_mul(PRIMES[1]);
        state = state.wrapping_add(lane).rotate_left(31).wrapping_mul(PRIMES[0]);
    }
    Ok(mapping::valid_hash(state.wrapping_add(items.len() as u64 ^ PRIMES[2] ^ 3_527_539) as i64))
}

fn compare(cx: &mut Cx, comparison: Comparison, this: &Tuple, other: &Value) -> Result<Value> {
    let result = unbox(other).as_tuple().map(|other| sequence::compare(cx, comparison, this, other)).transpose()?;
    Ok(protocol::or_not_implemented(cx, result))
}

crate::comparisons!(Comparisons, Tuple, compare);

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, arguments: &[Value]) -> Result<Value> {
        let iterable = crate::messages::at_most_one(cx, "tuple", arguments)?;
        let tuple = iterable.map(|iterable| from_iterable(cx, iterable)).transpose()?.unwrap_or_default();
        TUPLE.box_as(cx, class, tuple.into())
    }

    fn __getnewargs__(this: Tuple) -> Tuple {
        Tuple::new([this])
    }

    fn __repr__(cx: &mut Cx, this: Tuple) -> Result<Str> {
        let close = if this.len() == 1 { ",)" } else { ")" };
        display::guarded(cx, &(&this).into(), "(...)", |cx| display::items(cx, "(", &this, close))
    }

    fn __hash__(cx: &mut Cx, this: Tuple) -> Result<i64> {
        hash(cx, &this)
    }

    fn __len__(this: Tuple) -> usize {
        this.len()
    }

    fn __iter__(cx: &mut Cx, this: Tuple) -> Value {
        cursor::start(cx, &cursor::TUPLE_ITERATOR, &this.into(), 0, 0)
    }

    fn __contains__(cx: &mut Cx, this: Tuple, item: &Value) -> Result<bool> {
        sequence::contains(cx, &this, item)
    }

    fn __getitem__(cx: &mut Cx, this: Tuple, key: &Value) -> Result<Value> {
        item(cx, &this, key)
    }

    fn __add__(cx: &mut Cx, this: Tuple, other: &Value) -> Result<Value> {
        let joined = unbox(other).as_tuple().map(|other| concatenate(cx, &this, other)).transpose()?;
        Ok(protocol::or_not_implemented(cx, joined))
    }

    #[name("__mul__")]
    #[name("__rmul__")]
    fn repeat(cx: &mut Cx, this: Tuple, count: &Value) -> Result<Value> {
        let repeated = sequence::repeats(cx, &this, count)?
            .map(|count| if count == 1 { this.clone() } else { Tuple::new(sequence::repeated(&this, count)) });
        Ok(protocol::or_not_implemented(cx, repeated))
    }

    fn index(cx: &mut Cx, this: Tuple, item: &Value, start: Option<&Value>, stop: Option<&Value>) -> Result<usize> {
        let found = sequence::index(cx, &this, item, [start, stop])?;
        found.ok_or_else(|| crate::raise(cx, &errors::VALUE_ERROR, "tuple.index(x): x not in tuple"))
    }

    fn count(cx: &mut Cx, this: Tuple, item: &Value) -> Result<usize> {
        sequence::count(cx, &this, item)
    }
}
