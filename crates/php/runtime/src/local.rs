//! The libraries' own state, which starts fresh in every environment.

use crate::state::session;
use creole_vm::Cx;
use std::any::TypeId;

/// The environment's one value of a type.
pub fn local<T: Default + 'static>(cx: &mut Cx) -> &mut T {
    let state = session(cx).locals.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(T::default()));
    state.downcast_mut().expect("the key names the type")
}
