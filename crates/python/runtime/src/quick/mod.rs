//! Quick answers: the common cases of operators and builtins, which run no guest code and raise nothing. Each gives
//! `None` for a case that it leaves to the protocols.

pub mod classes;
pub mod containers;
pub mod values;

use crate::attribute::lookup;
use crate::{Boxed, type_of};
use creole_heap::Value;
use creole_vm::Cx;

/// Containers up to this length are copied without asking whether there is room.
const SHORT: usize = 4096;

/// A value, or the builtin one inside it if its class inherits that one's special method.
#[inline]
fn behind<'a>(cx: &mut Cx, value: &'a Value, special: &'static str) -> &'a Value {
    let Some(Boxed(inner)) = value.payload() else { return value };
    let [own, usual] = [value, inner].map(|it| {
        let class = type_of(cx, it);
        lookup(cx, class, special)
    });
    if own.zip(usual).is_some_and(|(own, usual)| own.is(&usual)) { inner } else { value }
}
