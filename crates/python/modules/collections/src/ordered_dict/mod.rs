//! `collections.OrderedDict`.

mod order;
mod views;

pub use views::register_views;

use creole_bytecode::Comparison;
use creole_heap::{Dict, Heap, Native, Str, Trace, Tuple, Untraced, Value};
use creole_python_runtime::native::{exact_payload, type_name};
use creole_python_runtime::types::{dict, object};
use creole_python_runtime::{
    Boxed, TypeDef, attribute, bail, comparisons, display, errors, iteration, mapping, protocol, raise, reduce,
    type_of, unbox,
};
use creole_vm::{Cx, FromArg, Keywords, Part, Result, builtins};
use order::{ENDS, Order};
use std::cell::{RefCell, RefMut};
use views::Walk;

/// The slot that holds the [`Ledger`]. Programs do not see it.
const LEDGER_SLOT: &str = "order of keys";

pub static ORDERED_DICT: TypeDef = TypeDef {
    module: "collections",
    bases: &[&dict::DICT],
    slots: &[LEDGER_SLOT],
    methods: &[Operators::BUILTINS, Methods::BUILTINS, Comparisons::BUILTINS],
    has_dict: true,
    is_unhashable: true,
    finish: Some(|cx, class| drop(class.members.remove(cx, &LEDGER_SLOT.into()))),
    ..TypeDef::new("OrderedDict")
};

#[derive(Trace)]
struct Ledger {
    entries: Dict,
    order: Untraced<RefCell<Order>>,
}

static LEDGER: TypeDef = TypeDef { is_final: true, ..TypeDef::with_payload::<Ledger>("odict_order") };

impl Ledger {
    fn of(cx: &mut Cx, value: &Value) -> Option<Native<Self>> {
        let (object, entries) = (value.as_object()?, unbox(value).as_dict()?);
        let known = object.slots(cx).first()?.as_object().and_then(|it| it.native::<Self>());
        known.filter(|known| known.entries.address() == entries.address()).or_else(|| {
            ORDERED_DICT.is_instance(cx, value).then(|| {
                let ledger = LEDGER.make(cx, Self { entries: entries.clone(), order: Untraced(Order::new(0).into()) });
                object.assign(cx, 0, (&ledger).into());
                ledger
            })
        })
    }

    /// The order, up to date. No guest code may run while it is held.
    fn order(&self, heap: &Heap) -> RefMut<'_, Order> {
        let mut order = self.order.borrow_mut();
        order.catch_up(heap, &self.entries);
        order
    }

    fn remove_at(&self, cx: &mut Cx, position: usize) -> (Value, Value) {
        self.order(cx).remove(cx, &self.entries, position);
        self.entries.remove_at(cx, position)
    }

    fn find(&self, cx: &mut Cx, key: &Value) -> Result<Option<usize>> {
        Ok(mapping::find(cx, &self.entries, key)?.ok())
    }
}

/// A parameter that is an `OrderedDict`.
struct This<'a> {
    value: &'a Value,
    ledger: Native<Ledger>,
}

impl<'a> FromArg<'a> for This<'a> {
    fn from_arg(cx: &mut Cx, value: &'a Value, _: usize) -> Result<Self> {
        match Ledger::of(cx, value) {
            Some(ledger) => Ok(Self { value, ledger }),
            None => bail!(
                cx,
                TYPE_ERROR,
                "descriptor requires a 'collections.OrderedDict' object but received a '{}'",
                type_name(cx, value)
            ),
        }
    }
}

/// Stores a mapping's items or some pairs, through a subclass's `__setitem__`.
fn merge(cx: &mut Cx, this: &Value, source: &Value) -> Result<()> {
    if let Some(pairs) = mapping::pairs(cx, source)? {
        return pairs.into_iter().try_for_each(|(key, value)| protocol::set_item(cx, this, &key, value));
    }
    let items =
        attribute::find(cx, source, &"items".into())?.map(|items| protocol::call(cx, &items, &[])).transpose()?;
    iteration::for_each(cx, items.as_ref().unwrap_or(source), |cx, pair| {
        let parts = iteration::iterator(cx, &pair)?;
        let Some(key) = iteration::next(cx, &parts)? else {
            bail!(cx, VALUE_ERROR, "need more than 0 values to unpack")
        };
        let Some(value) = iteration::next(cx, &parts)? else {
            bail!(cx, VALUE_ERROR, "need more than 1 value to unpack")
        };
        if iteration::next(cx, &parts)?.is_some() {
            bail!(cx, VALUE_ERROR, "too many values to unpack (expected 2)");
        }
        protocol::set_item(cx, this, &key, value)
    })
}

fn union(cx: &mut Cx, this: &This, left: &Value, right: &Value) -> Result<Value> {
    if dict::subject(left).and(dict::subject(right)).is_none() {
        return Ok(object::not_implemented(cx));
    }
    let class = type_of(cx, this.value);
    let joined = protocol::call(cx, class.value(), std::slice::from_ref(left))?;
    merge(cx, &joined, right).map(|()| joined)
}

fn have_same_order(cx: &mut Cx, ledgers: [Native<Ledger>; 2]) -> Result<bool> {
    let [left, right] = ledgers.map(|ledger| Walk::new(cx, ledger, Part::Keys, true));
    loop {
        let is_same = match (left.next(cx)?, right.next(cx)?) {
            (Some(left), Some(right)) => protocol::equal(cx, &left, &right)?,
            (left, right) => return Ok(left.is_none() && right.is_none()),
        };
        left.check(cx).and_then(|()| right.check(cx))?;
        if !is_same {
            return Ok(false);
        }
    }
}

fn compare(cx: &mut Cx, comparison: Comparison, this: &This, other: &Value) -> Result<Value> {
    let Some(subject) = dict::subject(other) else { return Ok(object::not_implemented(cx)) };
    let is_equal = protocol::holds(cx, Comparison::Equal, unbox(this.value), subject)?
        && Ledger::of(cx, other).map_or(Ok(true), |other| have_same_order(cx, [this.ledger.clone(), other]))?;
    Ok((is_equal != comparison.is_negated()).into())
}

comparisons!(Comparisons, This, compare; __eq__ Equal, __ne__ NotEqual);

#[builtins]
impl Operators {
    fn __init__(cx: &mut Cx, this: This, keywords: Keywords, arguments: &[Value]) -> Result<()> {
        if arguments.len() > 1 {
            bail!(cx, TYPE_ERROR, "expected at most 1 argument, got {}", arguments.len());
        }
        Methods::update(cx, this, keywords, arguments)
    }

    fn __delitem__(cx: &mut Cx, this: This, key: &Value) -> Result<()> {
        Methods::pop(cx, this, key, None).map(drop)
    }

    fn __iter__(cx: &mut Cx, this: This) -> Value {
        Walk::new(cx, this.ledger, Part::Keys, true).into_value(cx)
    }

    fn __reversed__(cx: &mut Cx, this: This) -> Value {
        Walk::new(cx, this.ledger, Part::Keys, false).into_value(cx)
    }

    fn __repr__(cx: &mut Cx, this: This) -> Result<Str> {
        display::guarded(cx, this.value, "...", |cx| {
            let pairs = mapping::pairs(cx, this.value)?.filter(|pairs| !pairs.is_empty());
            let entries = pairs.map(|pairs| display::pairs(cx, &pairs)).transpose()?.unwrap_or_default();
            Ok(format!("{}({entries})", type_name(cx, this.value)).into())
        })
    }

    fn __or__(cx: &mut Cx, this: This, other: &Value) -> Result<Value> {
        union(cx, &this, this.value, other)
    }

    fn __ror__(cx: &mut Cx, this: This, other: &Value) -> Result<Value> {
        union(cx, &this, other, this.value)
    }

    fn __ior__(cx: &mut Cx, this: This, other: &Value) -> Result<Value> {
        merge(cx, this.value, other).map(|()| this.value.clone())
    }

    /// What any object gives, without the ledger.
    fn __getstate__(cx: &mut Cx, this: Value) -> Result<Value> {
        let root = object::OBJECT.value(cx);
        let state = attribute::call_method(cx, &root, "__getstate__", &[this])?;
        let Some([attributes, slots]) = state.as_tuple().map(|pair| &pair[..]) else { return Ok(state) };
        let has_others = slots.as_dict().is_some_and(|slots| {
            slots.remove(cx, &LEDGER_SLOT.into());
            slots.len(cx) > 0
        });
        Ok(if has_others { &state } else { attributes }.clone())
    }

    fn __reduce__(cx: &mut Cx, this: This) -> Result<Tuple> {
        let start = reduce::by_calling(cx, this.value, Tuple::empty())?;
        let pairs = attribute::call_method(cx, this.value, "items", &[])?;
        Ok(start.iter().cloned().chain([Value::NULL, iteration::iterator(cx, &pairs)?]).collect())
    }
}

#[builtins]
impl Methods {
    fn update(cx: &mut Cx, this: This, keywords: Keywords, arguments: &[Value]) -> Result<()> {
        if arguments.len() > 1 {
            bail!(cx, TYPE_ERROR, "update() takes at most 1 positional argument ({} given)", arguments.len());
        }
        arguments.iter().chain(&keywords.0.map(Value::from)).try_for_each(|source| merge(cx, this.value, source))
    }

    fn setdefault(cx: &mut Cx, this: This, key: &Value, #[default(Value::NULL)] default: Value) -> Result<Value> {
        if protocol::contains(cx, this.value, key)? {
            return protocol::item(cx, this.value, key);
        }
        protocol::set_item(cx, this.value, key, default.clone()).map(|()| default)
    }

    fn pop(cx: &mut Cx, this: This, key: &Value, default: Option<Value>) -> Result<Value> {
        let removed = this.ledger.find(cx, key)?.map(|position| this.ledger.remove_at(cx, position).1);
        removed.or(default).ok_or_else(|| raise(cx, &errors::KEY_ERROR, key))
    }

    fn popitem(cx: &mut Cx, this: This, #[default(true)] last: bool) -> Result<Tuple> {
        let (mut order, entries) = (this.ledger.order(cx), &this.ledger.entries);
        let position = loop {
            match order.neighbour(ENDS, !last) {
                ENDS => break None,
                link if let found @ Some(_) = order.position(cx, entries, link) => break found,
                _ => order.repair(cx, entries),
            }
        };
        drop(order);
        let Some(position) = position else { bail!(cx, KEY_ERROR, "dictionary is empty") };
        Ok(Tuple::new(<[Value; 2]>::from(this.ledger.remove_at(cx, position))))
    }

    fn move_to_end(cx: &mut Cx, this: This, key: &Value, #[default(true)] last: bool) -> Result<()> {
        let position = this.ledger.find(cx, key)?.ok_or_else(|| raise(cx, &errors::KEY_ERROR, key))?;
        this.ledger.order(cx).move_to_end(cx, &this.ledger.entries, position, last);
        Ok(())
    }

    fn clear(cx: &mut Cx, this: This) {
        this.ledger.order.borrow_mut().clear();
        this.ledger.entries.clear(cx);
    }

    fn copy(cx: &mut Cx, this: This) -> Result<Value> {
        let (class, is_plain) = (type_of(cx, this.value), exact_payload::<Boxed>(this.value).is_some());
        let copy = protocol::call(cx, class.value(), &[])?;
        let walk = Walk::new(cx, this.ledger, Part::Pairs, true);
        while let Some((key, stored)) = walk.entry(cx)? {
            let value = if is_plain { stored } else { protocol::item(cx, this.value, &key)? };
            protocol::set_item(cx, &copy, &key, value)?;
        }
        walk.check(cx).map(|()| copy)
    }

    fn keys(cx: &mut Cx, this: This) -> Value {
        views::new(cx, this, Part::Keys)
    }

    fn values(cx: &mut Cx, this: This) -> Value {
        views::new(cx, this, Part::Values)
    }

    fn items(cx: &mut Cx, this: This) -> Value {
        views::new(cx, this, Part::Pairs)
    }
}
