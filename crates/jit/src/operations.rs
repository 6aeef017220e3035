//! The quick answers for instructions, as machine code asks for them. The operands lie in the buffer as their
//! registers hold them, and stay their registers'. Each answer is owned, or unset if there is none.

use creole_bytecode::{Comparison, aux};
use creole_heap::Value;
use creole_vm::{Cx, Language, Reading, Site, quick};
use std::mem::ManuallyDrop as Lent;

type Operands = [Lent<Value>; 2];

#[inline(always)]
fn plain(cx: &Cx, stored: &Value) -> Option<Lent<Value>> {
    // SAFETY: the copy is never dropped, and nothing that gives a quick answer changes a register or a cell.
    stored.resolve(cx).if_set().map(|value| Lent::new(unsafe { value.duplicate() }))
}

#[inline(always)]
fn of_both(
    cx: &mut Cx,
    [left, right]: &Operands,
    work: impl FnOnce(&mut Cx, &Value, &Value) -> Option<Value>,
) -> Value {
    plain(cx, left).zip(plain(cx, right)).and_then(|(left, right)| work(cx, &left, &right)).unwrap_or_default()
}

pub extern "C" fn binary(cx: &mut Cx, language: &Language, flags: usize, operands: &Operands) -> Value {
    of_both(cx, operands, |cx, left, right| language.binary_quickly(cx, flags as u32, left, right))
}

pub extern "C" fn compare(cx: &mut Cx, language: &Language, flags: usize, operands: &Operands) -> Value {
    let comparison = Comparison::from_aux(flags as u32);
    of_both(cx, operands, |cx, left, right| language.compare_quickly(cx, comparison, left, right).map(Value::bool))
}

pub extern "C" fn truth(cx: &mut Cx, _: &Language, _: usize, operand: &Lent<Value>) -> Value {
    quick::truth(cx, operand.resolve(cx)).map_or(Value::UNSET, Value::bool)
}

pub extern "C" fn element(cx: &mut Cx, language: &Language, flags: usize, operands: &Operands) -> Value {
    let flags = flags as u32;
    of_both(cx, operands, |cx, container, key| {
        let shared =
            quick::element(cx, container, key).filter(|_| flags & aux::PAIRS == 0 || container.as_str().is_none());
        shared.or_else(|| language.rules.quick_item(cx, container, key, flags))
    })
}

pub extern "C" fn item(cx: &mut Cx, language: &Language, flags: usize, operands: &Operands) -> Value {
    of_both(cx, operands, |cx, container, key| {
        quick::item(cx, container, key).or_else(|| language.rules.quick_item(cx, container, key, flags as u32))
    })
}

pub extern "C" fn member(cx: &mut Cx, site: &Site, _: usize, receiver: &Lent<Value>) -> Value {
    if let Some(Reading::Value(value)) = site.read(cx, receiver.resolve(cx)) { value.clone() } else { Value::UNSET }
}

/// Also puts the callee's first argument, owned, or else unset, after the receiver.
pub extern "C" fn method(cx: &mut Cx, site: &Site, _: usize, [receiver, after]: &mut Operands) -> Value {
    let (callee, first) = match site.read(cx, receiver.resolve(cx)) {
        Some(Reading::Value(callee)) => (callee.clone(), Value::UNSET),
        Some(Reading::Method(function, first)) => (function.clone(), first.clone()),
        _ => return Value::UNSET,
    };
    *after = Lent::new(first);
    callee
}
