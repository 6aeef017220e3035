//! The special methods that a class leaves as `object` and `type` have them.

use crate::PYTHON;
use crate::attribute::{lookup, overridden};
use creole_vm::{Cx, Habits, Type};

const KNOWN: Habits = Habits::own(0);
pub const EQUAL_BY_IDENTITY: Habits = Habits::own(1);
pub const HASHED_BY_IDENTITY: Habits = Habits::own(2);
/// No instance can claim another class.
pub const HONEST: Habits = Habits::own(3);
/// Of a metaclass: its classes judge their instances by descent alone.
pub const JUDGES_BY_DESCENT: Habits = Habits::own(4);

#[inline(always)]
pub fn has(cx: &mut Cx, class: &'static Type, wanted: Habits) -> bool {
    if !class.has_habits(KNOWN) {
        learn(cx, class);
    }
    class.has_habits(wanted)
}

#[cold]
fn learn(cx: &mut Cx, class: &'static Type) {
    if class.language != &PYTHON || class.is_mixed {
        return;
    }
    let inherited = [
        (EQUAL_BY_IDENTITY, &["__eq__", "__ne__"][..]),
        (HASHED_BY_IDENTITY, &["__hash__"]),
        (HONEST, &["__class__", "__getattribute__"]),
        (JUDGES_BY_DESCENT, &["__instancecheck__", "__subclasscheck__"]),
    ];
    for (habit, methods) in inherited {
        if methods.iter().all(|method| overridden(cx, class, method).is_none()) {
            class.add_habits(habit);
        }
    }
    if ["__bool__", "__len__"].iter().all(|method| lookup(cx, class, method).is_none()) {
        class.add_habits(Habits::TRUE);
    }
    class.add_habits(KNOWN);
}
