//! What `keys`, `values` and `items` give.

use super::{cursor, dict, set};
use crate::{TypeDef, attribute, display, iteration, protocol};
use creole_bytecode::Comparison;
use creole_heap::{Native, Str, Trace, Untraced, Value};
use creole_vm::{Builtin, Cx, LoopStart, Part, Result, builtins};

#[derive(Trace)]
pub struct View {
    subject: Value,
    part: Untraced<Part>,
}

const fn view_type(name: &'static str, methods: &'static [&'static [Builtin]]) -> TypeDef {
    TypeDef {
        methods,
        is_unhashable: methods.len() > 1,
        is_final: true,
        getters: &[Getters::BUILTINS],
        loop_start: Some(|_, this| {
            this.payload::<View>().map(|view| LoopStart::Over(view.subject.clone(), *view.part))
        }),
        ..TypeDef::with_payload::<View>(name)
    }
}

const SET_LIKE: &[&[Builtin]] = &[Methods::BUILTINS, SetMethods::BUILTINS, Comparisons::BUILTINS];

/// By part.
static VIEWS: [TypeDef; 3] = [
    view_type("dict_keys", SET_LIKE),
    view_type("dict_values", &[Methods::BUILTINS]),
    view_type("dict_items", SET_LIKE),
];

pub fn new(cx: &mut Cx, subject: &Value, part: Part) -> Value {
    VIEWS[part as usize].make(cx, View { subject: subject.clone(), part: Untraced(part) }).into()
}

#[builtins]
impl Getters {
    fn mapping(cx: &mut Cx, this: Native<View>) -> Value {
        super::namespace::MAPPING_PROXY.make(cx, super::namespace::Proxy(this.subject.clone())).into()
    }
}

#[builtins]
impl Methods {
    fn __len__(cx: &mut Cx, this: Native<View>) -> usize {
        dict::length(cx, &this.subject)
    }

    fn __iter__(cx: &mut Cx, this: Native<View>) -> Value {
        cursor::over_dict(cx, &this.subject, *this.part, false)
    }

    fn __reversed__(cx: &mut Cx, this: Native<View>) -> Value {
        cursor::over_dict(cx, &this.subject, *this.part, true)
    }

    fn __repr__(cx: &mut Cx, this: Native<View>) -> Result<Str> {
        let (open, this) = (format!("{}([", VIEWS[*this.part as usize].name), this.into());
        let items = iteration::collect(cx, &this)?;
        display::guarded(cx, &this, "...", |cx| display::items(cx, &open, &items, "])"))
    }
}

/// Whether each item's presence in a container is as wanted.
fn all_are(cx: &mut Cx, items: &Value, container: &Value, present: bool) -> Result<bool> {
    let iterator = iteration::iterator(cx, items)?;
    while let Some(item) = iteration::next(cx, &iterator)? {
        if protocol::contains(cx, container, &item)? != present {
            return Ok(false);
        }
    }
    Ok(true)
}

fn compare(cx: &mut Cx, comparison: Comparison, this: &Native<View>, other: &Value) -> Result<Value> {
    if other.payload::<set::Set>().is_none() && other.payload::<View>().is_none_or(|view| *view.part == Part::Values) {
        return Ok(super::object::not_implemented(cx));
    }
    let (order, this) = (dict::length(cx, &this.subject).cmp(&protocol::length(cx, other)?), Value::from(this));
    let (smaller, larger) = if order.is_gt() { (other, &this) } else { (&this, other) };
    let is_nested = (order.is_eq() || comparison.is_ordering()) && all_are(cx, smaller, larger, true)?;
    Ok(comparison.holds(is_nested.then_some(order)).into())
}

crate::comparisons!(Comparisons, Native<View>, compare);

fn combine(cx: &mut Cx, left: &Value, method: &'static str, right: &Value) -> Result<Value> {
    let result = set::from_iterable(cx, left)?;
    attribute::call_method(cx, &result, method, std::slice::from_ref(right)).map(|_| result)
}

#[builtins]
impl SetMethods {
    fn __contains__(cx: &mut Cx, this: Native<View>, item: &Value) -> Result<bool> {
        match (*this.part, crate::unbox(item).as_tuple().map(|pair| &pair[..])) {
            (Part::Keys, _) => dict::contains(cx, &this.subject, item),
            (_, Some([key, value])) => {
                dict::get(cx, &this.subject, key)?.map_or(Ok(false), |found| protocol::equal(cx, &found, value))
            }
            _ => Ok(false),
        }
    }

    fn isdisjoint(cx: &mut Cx, this: &Value, other: &Value) -> Result<bool> {
        all_are(cx, other, this, false)
    }

    #[name("__and__")]
    #[name("__rand__")]
    fn intersect(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        let shared = creole_heap::List::new();
        iteration::for_each(cx, other, |cx, item| {
            protocol::contains(cx, this, &item).map(|is_shared| shared.items_mut(cx).extend(is_shared.then_some(item)))
        })?;
        set::from_iterable(cx, &shared.into())
    }

    fn __or__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        combine(cx, this, "update", other)
    }

    fn __ror__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        combine(cx, other, "update", this)
    }

    fn __sub__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        combine(cx, this, "difference_update", other)
    }

    fn __rsub__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        combine(cx, other, "difference_update", this)
    }

    #[name("__xor__")]
    #[name("__rxor__")]
    fn either_alone(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        combine(cx, this, "symmetric_difference_update", other)
    }
}
