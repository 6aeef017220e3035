//! References to another language's variables, attributes and containers, which cannot hold PHP's arrays.
//!
//! The contents of such a reference are sealed. An assignment breaks the seal, as does the end of the reference, and
//! the new value is then given back in the lender's form.

use crate::{arrays, local, member, throw, write};
use creole_heap::{Array, Cell, HashMap, Str, Tag, Value, WeakCell};
use creole_vm::{Cx, Result};

pub(crate) enum Lender {
    /// It holds the reference itself.
    Variable,
    Member(Value, Str),
    Item(Value, Value),
    /// Only the container was lent.
    Caller,
}

struct Loan {
    lender: Lender,
    reference: WeakCell,
    lent: Value,
}

/// By the address of the seal.
#[derive(Default)]
struct Loans(HashMap<usize, Loan>);

fn record(cx: &mut Cx, lender: Lender, reference: &Cell) {
    let loan = Loan { lender, reference: WeakCell::new(reference), lent: reference.get(cx).clone() };
    if let Some(seal) = reference.seal(cx) {
        local::<Loans>(cx).0.insert(seal, loan);
    }
}

/// Call this for any other new seal, since the collector frees seals without a report.
pub(crate) fn forget(cx: &mut Cx, seal: usize) {
    local::<Loans>(cx).0.remove(&seal);
}

pub(crate) fn of(cx: &mut Cx, lender: Lender, value: Value) -> Cell {
    let reference = Cell::aliasing(value);
    record(cx, lender, &reference);
    reference
}

pub fn from_caller(cx: &mut Cx, container: Value) -> Cell {
    of(cx, Lender::Caller, container)
}

/// The reference of a variable that a box reaches, unless the variable turns out to be PHP's own.
pub(crate) fn of_variable(cx: &mut Cx, variable: &Cell) -> Option<Cell> {
    let held = variable.raw(cx).clone();
    match held.tag() {
        Tag::Ref if variable.is_aliasing(cx) => held.as_cell().cloned().inspect(|it| record(cx, Lender::Variable, it)),
        Tag::Ref | Tag::Tie | Tag::Array => None,
        _ => {
            let reference = of(cx, Lender::Variable, held.if_set().into());
            *variable.raw_mut(cx) = Value::cell(Tag::Ref, reference.clone());
            Some(reference)
        }
    }
}

/// An empty array in the form that the other language's variables hold it in.
pub(crate) fn empty_view() -> Value {
    Value::cell(Tag::DictView, Cell::new(Array::new().into()))
}

/// Gives the null under a seal an array to write to, if a variable has lent it.
pub(crate) fn prepare_array(cx: &mut Cx, seal: &Cell) {
    if local::<Loans>(cx).0.get(&seal.address()).is_some_and(|loan| matches!(loan.lender, Lender::Variable)) {
        *seal.raw_mut(cx) = empty_view();
    }
}

/// Gives the lender a new value, and says what the reference holds from now on.
fn give_back(cx: &mut Cx, Loan { lender, lent, .. }: &Loan, new: Value) -> Result<Value> {
    if new.is(lent) || new.as_array().map_or(Ok(false), |array| arrays::refill(cx, lent, array))? {
        return Ok(lent.clone());
    }
    match lender {
        Lender::Variable if new.tag() == Tag::Array => Ok(Value::cell(Tag::DictView, Cell::new(new))),
        Lender::Variable => Ok(new),
        Lender::Member(holder, name) => member::set(cx, holder, name, 0, new.clone()).map(|()| new),
        Lender::Item(holder, key) => write::set_item(cx, holder, Some(key), new.clone()).map(|()| new),
        Lender::Caller => throw!(
            cx,
            "TypeError",
            "Cannot replace a list or a dict that was passed by reference with this value; pass a creole.Ref"
        ),
    }
}

/// Settles the loan whose seal is broken, or else has the seal judged as a typed property's.
pub(crate) fn on_broken_seal(cx: &mut Cx, seal: usize, held: Value) -> Result<()> {
    let Some(loan) = local::<Loans>(cx).0.remove(&seal) else { return crate::typed_reference::judge(cx, seal, held) };
    let reference = match loan.reference.upgrade() {
        Ok(reference) => reference,
        Err(last) => return give_back(cx, &loan, if last.is_unset() { held } else { last }).map(drop),
    };
    let outcome = give_back(cx, &loan, reference.get(cx).clone());
    reference.set(cx, outcome.as_ref().unwrap_or(&loan.lent).clone());
    // Once only the variable has the reference, PHP cannot write through it.
    let handle = Value::cell(Tag::Ref, reference);
    if let Some(reference) = handle.as_cell().filter(|_| !matches!(loan.lender, Lender::Variable) || handle.count() > 2)
    {
        record(cx, loan.lender, reference);
    }
    outcome.map(drop)
}
