//! The runtime's own structures, as values that the classes can keep.

use creole_bytecode::Initial;
use creole_heap::{Native, Object, PayloadKind, Shape, Trace, Untraced, Value};
use creole_php_runtime::class::Property;
use creole_php_runtime::{PHP, throw};
use creole_vm::{Cx, FromArg, Linked, Result, Type, TypeBuilder};
use std::cell::OnceCell;

#[derive(Trace)]
pub struct Handle<T: 'static>(pub Untraced<T>);

/// A constant expression, with the class that it is evaluated in.
pub type Expression = (&'static Linked, &'static Initial, Option<&'static Type>);
pub type Member = Native<Handle<&'static Property>>;

struct HandleShape<T>(OnceCell<&'static Shape>, std::marker::PhantomData<T>);

impl<T> Default for HandleShape<T> {
    fn default() -> Self {
        Self(OnceCell::new(), std::marker::PhantomData)
    }
}

pub fn handle<T: 'static>(cx: &mut Cx, contents: T) -> Value {
    let shape = cx.state::<HandleShape<T>>().0.get_or_init(|| {
        let mut builder = TypeBuilder::new(&PHP, "handle");
        builder.payload = PayloadKind::of::<Handle<T>>();
        builder.compose(None).expect("it has no parents").shape
    });
    Object::with(shape, Handle(Untraced(contents))).into()
}

/// A parameter that takes a class as a value.
#[derive(Clone, Copy)]
pub struct Class(pub &'static Type);

impl FromArg<'_> for Class {
    fn from_arg(cx: &mut Cx, value: &Value, _: usize) -> Result<Self> {
        match Type::from_value(value) {
            Some(class) => Ok(Self(class)),
            None => throw!(cx, "Error", "Internal error: Failed to retrieve the reflection object"),
        }
    }
}
