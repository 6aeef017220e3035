//! The libraries' own state, which starts fresh in every environment.

use crate::state::session;
use creole_heap::Locked;
use creole_vm::Cx;

#[derive(Default)]
struct Local<T>(Locked<Option<T>>);

/// Drops the values that the libraries have asked for.
pub(crate) fn end_environment(cx: &mut Cx) {
    std::mem::take(&mut session(cx).locals).into_iter().for_each(|forget| forget(cx));
}

/// The environment's one value of a type.
#[inline]
pub fn local<T: Default + 'static>(cx: &mut Cx) -> &mut T {
    let place = &cx.state::<Local<T>>().0;
    cx.has_touched_environment = true;
    if place.get(cx).is_none() {
        session(cx).locals.push(|cx| cx.state::<Local<T>>().0.set(cx, None));
    }
    place.get_mut(cx).get_or_insert_default()
}
