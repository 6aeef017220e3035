//! Ending connections, and what they hold on a server. Destructors would not do: a program's own may need them later.

use creole_heap::{Object, PayloadKind, Shape, Trace, Untraced, Value};
use creole_php_runtime::{PHP, local};
use creole_vm::{Cx, TypeBuilder};
use std::cell::OnceCell;
use std::rc::{Rc, Weak};

/// Closes its connection when it is dropped.
trait Ending {
    fn is_needed(&self) -> bool;
}

struct Closer<T>(Weak<T>, fn(&T));

impl<T> Ending for Closer<T> {
    fn is_needed(&self) -> bool {
        self.0.strong_count() > 0
    }
}

impl<T> Drop for Closer<T> {
    fn drop(&mut self) {
        self.0.upgrade().inspect(|connection| self.1(connection));
    }
}

#[derive(Default)]
struct Endings(Vec<Box<dyn Ending>>);

/// Closes a connection when the environment ends, even if something that outlives the environment holds it.
pub fn close_at_end<T: 'static>(cx: &mut Cx, connection: &Rc<T>, close: fn(&T)) {
    let Endings(endings) = local(cx);
    endings.retain(|ending| ending.is_needed());
    endings.push(Box::new(Closer(Rc::downgrade(connection), close)));
}

struct Chore(Option<Box<dyn FnOnce()>>);

impl Drop for Chore {
    fn drop(&mut self) {
        if let Some(work) = self.0.take() {
            work();
        }
    }
}

#[derive(Trace)]
struct Guard(Untraced<Chore>);

#[derive(Default)]
struct GuardShape(OnceCell<&'static Shape>);

/// A value that does something once nothing holds it.
pub fn guard(cx: &mut Cx, work: impl FnOnce() + 'static) -> Value {
    let shape = cx.state::<GuardShape>().0.get_or_init(|| {
        let mut builder = TypeBuilder::new(&PHP, "guard");
        builder.payload = PayloadKind::of::<Guard>();
        builder.compose(None).expect("it has no parents").shape
    });
    Object::with(shape, Guard(Untraced(Chore(Some(Box::new(work)))))).into()
}
