//! `set` and `frozenset`.

mod algebra;
mod table;

use super::alias;
use super::cursor::{self, Cursor};
use super::object::not_implemented;
use crate::messages::at_most_one;
use crate::native::exact_payload;
use crate::{TypeDef, bail, display, errors, mapping, reduce, type_of};
use creole_bytecode::Comparison;
use creole_heap::{Heap, List, Native, Str, Trace, Tuple, Value};
use creole_vm::{Cx, FromArg, Keywords, Result, Type, builtins};
use std::cell::Cell;
use table::{Member, Table};

#[derive(Trace)]
pub struct Set {
    table: Table,
    is_frozen: bool,
    hash: Cell<Option<i64>>,
}

pub static SET: TypeDef = TypeDef {
    methods: &[Reading::BUILTINS, Operators::BUILTINS, Comparisons::BUILTINS, Writing::BUILTINS],
    class_methods: &[alias::Generic::BUILTINS],
    is_unhashable: true,
    ..TypeDef::with_payload::<Set>("set")
};

pub static FROZEN_SET: TypeDef = TypeDef {
    methods: &[Reading::BUILTINS, Operators::BUILTINS, Comparisons::BUILTINS, Frozen::BUILTINS],
    class_methods: &[alias::Generic::BUILTINS],
    ..TypeDef::with_payload::<Set>("frozenset")
};

static ITERATOR: TypeDef = cursor::iterator_type("set_iterator", |cx, this| {
    Cursor::advance(cx, this, |cx, cursor, subject| {
        let Some(set) = subject.payload::<Set>().filter(|set| set.len(cx) == cursor.size) else {
            bail!(cx, RUNTIME_ERROR, "Set changed size during iteration")
        };
        let found = set.table.at(cx, cursor.position.get());
        Ok(found.inspect(|(slot, _)| cursor.position.set(slot + 1)).map(|(_, member)| member.key.clone()))
    })
});

pub fn from_iterable(cx: &mut Cx, items: &Value) -> Result<Value> {
    algebra::collect(cx, items).map(|table| Set::new(table, false).into_value(cx))
}

/// A display of constants. CPython copies it from a frozen set, and the order shows that.
pub fn from_constants(cx: &mut Cx, items: &Value) -> Result<Value> {
    let frozen = algebra::collect(cx, items)?;
    algebra::copy(cx, &frozen).map(|table| Set::new(table, false).into_value(cx))
}

type Operation = fn(&mut Cx, &Table, &Value) -> Result<Table>;

impl Set {
    fn new(table: Table, is_frozen: bool) -> Self {
        Self { table, is_frozen, hash: Cell::new(None) }
    }

    fn into_value(self, cx: &mut Cx) -> Value {
        if self.is_frozen { &FROZEN_SET } else { &SET }.make(cx, self).into()
    }

    pub fn len(&self, heap: &Heap) -> usize {
        self.table.len(heap)
    }

    #[inline]
    pub fn contains(&self, cx: &mut Cx, item: &Value) -> Result<bool> {
        member_to_find(cx, item).and_then(|member| self.table.contains(cx, &member))
    }

    pub(crate) fn contains_quickly(&self, cx: &mut Cx, item: &Value) -> Option<bool> {
        crate::quick::values::hash(cx, item).and_then(|hash| self.table.contains_quickly(cx, item, hash))
    }

    pub(crate) fn hashed_members(&self, heap: &Heap) -> Vec<(i64, Value)> {
        self.table.members(heap).map(|member| (member.hash, member.key.clone())).collect()
    }

    /// Independent of the members' order, and equal to CPython's.
    fn hash_members(&self, heap: &Heap) -> i64 {
        let spread = |hash: u64| (hash ^ 89_869_747 ^ (hash << 16)).wrapping_mul(3_644_798_167);
        let seed = (self.len(heap) as u64 + 1).wrapping_mul(1_927_868_237);
        let mixed = self.table.members(heap).fold(seed, |mixed, member| mixed ^ spread(member.hash as u64));
        let mixed = mixed ^ (mixed >> 11) ^ (mixed >> 25);
        mapping::valid_hash(mixed.wrapping_mul(69_069).wrapping_add(907_133_923) as i64)
    }

    fn combined(&self, cx: &mut Cx, operation: Operation, others: &[Value]) -> Result<Table> {
        let [first, rest @ ..] = others else { return algebra::copy(cx, &self.table) };
        rest.iter().try_fold(operation(cx, &self.table, first)?, |table, other| operation(cx, &table, other))
    }

    fn method(&self, cx: &mut Cx, operation: Operation, others: &[Value]) -> Result<Value> {
        self.combined(cx, operation, others).map(|table| Self::new(table, self.is_frozen).into_value(cx))
    }
}

/// A set finds the frozen set that equals it.
#[inline]
fn member_to_find(cx: &mut Cx, item: &Value) -> Result<Member> {
    match item.payload::<Set>().filter(|set| !set.is_frozen) {
        Some(set) => Ok(Member { key: item.clone(), hash: set.hash_members(cx) }),
        None => Member::of(cx, item.clone()),
    }
}

fn operator(cx: &mut Cx, operation: Operation, left: &Value, right: &Value) -> Result<Value> {
    match (left.payload::<Set>(), right.payload::<Set>()) {
        (Some(left), Some(_)) => left.method(cx, operation, std::slice::from_ref(right)),
        _ => Ok(not_implemented(cx)),
    }
}

fn compare(cx: &mut Cx, comparison: Comparison, this: &Set, other: &Value) -> Result<Value> {
    let Some(other) = other.payload::<Set>() else { return Ok(not_implemented(cx)) };
    let order = this.len(cx).cmp(&other.len(cx));
    let (smaller, larger) = if order.is_gt() { (other, this) } else { (this, other) };
    let is_nested =
        (order.is_eq() || comparison.is_ordering()) && algebra::is_subset(cx, &smaller.table, &larger.table)?;
    Ok(comparison.holds(is_nested.then_some(order)).into())
}

crate::comparisons!(Comparisons, Native<Set>, compare);

macro_rules! operators {
    ($($forward:ident $reflected:ident $operation:ident),*) => {
        #[builtins]
        impl Operators {
            $(fn $forward(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
                operator(cx, algebra::$operation, this, other)
            }

            fn $reflected(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
                operator(cx, algebra::$operation, other, this)
            })*
        }
    };
}

operators!(
    __or__ __ror__ union, __and__ __rand__ intersection, __sub__ __rsub__ difference,
    __xor__ __rxor__ symmetric_difference
);

#[builtins]
impl Reading {
    fn __repr__(cx: &mut Cx, this: Native<Set>) -> Result<Str> {
        let keys: Vec<_> = this.table.members(cx).map(|member| member.key.clone()).collect();
        let (class, this) = (Type::of_object(this.object()), this.into());
        let (open, close) = match &class.name {
            name if keys.is_empty() => return Ok(format!("{name}()").into()),
            _ if class == SET.get(cx) => ("{".into(), "}"),
            name => (format!("{name}({{"), "})"),
        };
        display::guarded(cx, &this, &format!("{}(...)", class.name), |cx| display::items(cx, &open, &keys, close))
    }

    fn __len__(cx: &mut Cx, this: Native<Set>) -> usize {
        this.len(cx)
    }

    fn __iter__(cx: &mut Cx, this: Native<Set>) -> Value {
        let size = this.len(cx);
        cursor::start(cx, &ITERATOR, &this.into(), 0, size)
    }

    fn __contains__(cx: &mut Cx, this: Native<Set>, item: &Value) -> Result<bool> {
        this.contains(cx, item)
    }

    fn __reduce__(cx: &mut Cx, this: Native<Set>) -> Result<Tuple> {
        let keys: List = this.table.members(cx).map(|member| &member.key).collect();
        reduce::by_calling(cx, &this.into(), Tuple::new([keys]))
    }

    fn copy(cx: &mut Cx, this: Native<Set>) -> Result<Value> {
        if Type::of_object(this.object()) == FROZEN_SET.get(cx) {
            return Ok(this.into());
        }
        this.method(cx, algebra::union, &[])
    }

    fn union(cx: &mut Cx, this: Native<Set>, others: &[Value]) -> Result<Value> {
        let table = algebra::copy(cx, &this.table)?;
        others.iter().try_for_each(|other| algebra::add_all(cx, &table, other))?;
        Ok(Set::new(table, this.is_frozen).into_value(cx))
    }

    fn intersection(cx: &mut Cx, this: Native<Set>, others: &[Value]) -> Result<Value> {
        this.method(cx, algebra::intersection, others)
    }

    fn difference(cx: &mut Cx, this: Native<Set>, others: &[Value]) -> Result<Value> {
        let (first, rest) = others.split_at(others.len().min(1));
        let table = this.combined(cx, algebra::difference, first)?;
        rest.iter().try_for_each(|other| algebra::remove_all(cx, &table, other))?;
        Ok(Set::new(table, this.is_frozen).into_value(cx))
    }

    fn symmetric_difference(cx: &mut Cx, this: Native<Set>, other: Value) -> Result<Value> {
        this.method(cx, algebra::symmetric_difference, &[other])
    }

    fn issubset(cx: &mut Cx, this: Native<Set>, other: &Value) -> Result<bool> {
        Ok(algebra::intersection(cx, &this.table, other)?.len(cx) == this.len(cx))
    }

    fn issuperset(cx: &mut Cx, this: Native<Set>, other: &Value) -> Result<bool> {
        algebra::all(cx, other, |cx, member| this.table.contains(cx, &member))
    }

    fn isdisjoint(cx: &mut Cx, this: Native<Set>, other: &Value) -> Result<bool> {
        match exact_payload::<Set>(other).filter(|other| other.len(cx) > this.len(cx)) {
            Some(larger) => this.table.all(cx, |cx, member| Ok(!larger.table.contains(cx, &member)?)),
            None => algebra::all(cx, other, |cx, member| Ok(!this.table.contains(cx, &member)?)),
        }
    }
}

#[builtins]
impl Frozen {
    fn __new__(cx: &mut Cx, class: &Value, arguments: &[Value]) -> Result<Native<Set>> {
        if let [only] = arguments
            && class.is(&FROZEN_SET.value(cx))
            && class.is(type_of(cx, only).value())
        {
            return Native::from_arg(cx, only, 1);
        }
        let table = at_most_one(cx, "frozenset", arguments)?.map(|items| algebra::collect(cx, items)).transpose()?;
        FROZEN_SET.make_as(cx, class, Set::new(table.unwrap_or_default(), true))
    }

    fn __hash__(cx: &mut Cx, this: Native<Set>) -> i64 {
        let hash = this.hash.get().unwrap_or_else(|| this.hash_members(cx));
        this.hash.set(Some(hash));
        hash
    }
}

/// A parameter that is a set, and not a frozen one.
struct Mutable<'a>(&'a Set);

impl<'a> FromArg<'a> for Mutable<'a> {
    #[inline]
    fn from_arg(cx: &mut Cx, value: &'a Value, _: usize) -> Result<Self> {
        match value.payload::<Set>().filter(|set| !set.is_frozen) {
            Some(set) => Ok(Self(set)),
            None => {
                let (method, given) = (cx.frames().next().map_or("", |it| &it.code().proto.name), type_of(cx, value));
                bail!(
                    cx,
                    TYPE_ERROR,
                    "descriptor '{method}' for 'set' objects doesn't apply to a '{}' object",
                    given.name
                )
            }
        }
    }
}

type Update = fn(&mut Cx, Mutable<'_>, &[Value]) -> Result<()>;

fn in_place(cx: &mut Cx, update: Update, this: &Value, other: &Value) -> Result<Value> {
    if other.payload::<Set>().is_none() {
        return Ok(not_implemented(cx));
    }
    Mutable::from_arg(cx, this, 0).and_then(|set| update(cx, set, std::slice::from_ref(other))).map(|()| this.clone())
}

fn toggle(cx: &mut Cx, this: Mutable<'_>, others: &[Value]) -> Result<()> {
    others.iter().try_for_each(|other| algebra::toggle_all(cx, &this.0.table, other))
}

#[builtins]
impl Writing {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<Native<Set>> {
        SET.make_as(cx, class, Set::new(Table::default(), false))
    }

    fn __init__(cx: &mut Cx, this: Mutable, arguments: &[Value]) -> Result<()> {
        at_most_one(cx, "set", arguments)?;
        if this.0.len(cx) > 0 {
            this.0.table.replace(cx, Table::default());
        }
        Self::update(cx, this, arguments)
    }

    fn add(cx: &mut Cx, this: Mutable, item: Value) -> Result<()> {
        Member::of(cx, item).and_then(|member| this.0.table.add(cx, member))
    }

    fn discard(cx: &mut Cx, this: Mutable, item: &Value) -> Result<()> {
        member_to_find(cx, item).and_then(|member| this.0.table.discard(cx, &member)).map(drop)
    }

    fn remove(cx: &mut Cx, this: Mutable, item: &Value) -> Result<()> {
        let was_there = member_to_find(cx, item).and_then(|member| this.0.table.discard(cx, &member))?;
        if was_there { Ok(()) } else { Err(crate::raise(cx, &errors::KEY_ERROR, item)) }
    }

    fn pop(cx: &mut Cx, this: Mutable) -> Result<Value> {
        this.0.table.pop(cx).ok_or_else(|| crate::raise(cx, &errors::KEY_ERROR, "pop from an empty set"))
    }

    fn clear(cx: &mut Cx, this: Mutable) {
        this.0.table.replace(cx, Table::default());
    }

    fn update(cx: &mut Cx, this: Mutable, others: &[Value]) -> Result<()> {
        others.iter().try_for_each(|other| algebra::add_all(cx, &this.0.table, other))
    }

    fn intersection_update(cx: &mut Cx, this: Mutable, others: &[Value]) -> Result<()> {
        this.0.combined(cx, algebra::intersection, others).map(|table| this.0.table.replace(cx, table))
    }

    fn difference_update(cx: &mut Cx, this: Mutable, others: &[Value]) -> Result<()> {
        others.iter().try_for_each(|other| algebra::remove_all(cx, &this.0.table, other))
    }

    fn symmetric_difference_update(cx: &mut Cx, this: Mutable, other: Value) -> Result<()> {
        toggle(cx, this, &[other])
    }

    fn __ior__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        in_place(cx, Self::update, this, other)
    }

    fn __iand__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        in_place(cx, Self::intersection_update, this, other)
    }

    fn __isub__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        in_place(cx, Self::difference_update, this, other)
    }

    fn __ixor__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        in_place(cx, toggle, this, other)
    }
}
