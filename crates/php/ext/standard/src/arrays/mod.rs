//! The array functions.

pub mod callbacks;
pub mod cursor;
pub mod joining;
pub mod making;
mod ordering;
pub mod scope;
pub mod searching;
pub mod sets;
pub mod sorting;

use creole_heap::{Key, KeyRef, Value};
use creole_php_runtime::{convert, throw_error};
use creole_php_support::resolved;
use creole_vm::{Cx, Raised, Result};

/// The most elements that an array may be asked to have.
const MAX_LENGTH: usize = 1 << 30;

fn keys_ran_out(cx: &mut Cx) -> Raised {
    throw_error(cx, "Error", "Cannot add element to the array as the next element is already occupied")
}

/// The key of a value that is first made a string, unless it is an integer.
fn key_by_text(cx: &mut Cx, value: &Value) -> Result<Key> {
    match KeyRef::of(value.resolve(cx)) {
        Some(key) => Ok(key.to_owned()),
        None => convert::to_string(cx, &resolved(cx, value)).map(Key::from),
    }
}

/// The arrays that a recursion is inside of.
#[derive(Default)]
struct Trail(Vec<u64>);

impl Trail {
    /// Gives `None` if the array contains itself. It is known by its value, since a list or a dict is copied to be read.
    fn inside<T>(
        &mut self,
        cx: &mut Cx,
        array: &Value,
        work: impl FnOnce(&mut Cx, &mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        cx.check_depth()?;
        if self.0.contains(&array.bits()) {
            return Ok(None);
        }
        self.0.push(array.bits());
        work(cx, self).map(|result| self.0.pop().map(|_| result))
    }
}
