//! `property`.

use super::class::qualified_name;
use crate::{TypeDef, attribute, bail, errors, protocol, type_of};
use creole_heap::{Locked, Native, Trace, Value};
use creole_vm::{Cx, Keywords, Result, Type, builtins};

/// Each part is null where there is none.
#[derive(Trace)]
pub struct Property {
    /// By [`Access`].
    functions: Locked<[Value; 3]>,
    documentation: Locked<Value>,
    /// Whether the documentation is the getter's.
    borrows_documentation: std::cell::Cell<bool>,
    name: Locked<Value>,
}

#[derive(Clone, Copy)]
pub enum Access {
    Get,
    Set,
    Delete,
}

pub static PROPERTY: TypeDef = TypeDef {
    methods: &[Methods::BUILTINS],
    getters: &[Getters::BUILTINS],
    setters: &[Setters::BUILTINS],
    ..TypeDef::with_payload::<Property>("property")
};

impl Property {
    pub(crate) fn function(&self, cx: &Cx, access: Access) -> Value {
        self.functions.get(cx)[access as usize].clone()
    }

    fn name(&self, cx: &mut Cx) -> Result<Option<Value>> {
        match self.name.cloned(cx) {
            name if name.is_unset() => attribute::find(cx, &self.function(cx, Access::Get), &"__name__".into()),
            name => Ok(Some(name)),
        }
    }

    pub fn run(&self, cx: &mut Cx, access: Access, instance: &Value, arguments: &[Value]) -> Result<Value> {
        let function = self.function(cx, access);
        if !function.is_null() {
            return protocol::call_with(cx, &function, instance, arguments);
        }
        let name = self.name(cx)?.map(|name| protocol::repr(cx, &name)).transpose()?;
        let (name, class) = (name.map(|name| format!(" {name}")).unwrap_or_default(), type_of(cx, instance));
        let role = ["getter", "setter", "deleter"][access as usize];
        bail!(cx, ATTRIBUTE_ERROR, "property{name} of '{}' object has no {role}", qualified_name(cx, class))
    }
}

fn copy_with(cx: &mut Cx, this: &Native<Property>, access: Access, function: Value) -> Result<Value> {
    let mut arguments = this.functions.get(cx).to_vec();
    arguments[access as usize] = function;
    arguments.push(if this.borrows_documentation.get() { Value::NULL } else { this.documentation.cloned(cx) });
    let (class, name) = (type_of(cx, &this.into()), this.name.cloned(cx));
    let copy = protocol::call(cx, class.value(), &arguments)?;
    copy.payload::<Property>().inspect(|copy| copy.name.set(cx, name));
    Ok(copy)
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<Native<Property>> {
        let [documentation, name] = [Value::NULL, Value::UNSET].map(Locked::new);
        let functions = Locked::new([Value::NULL; 3]);
        PROPERTY.make_as(cx, class, Property { functions, documentation, borrows_documentation: false.into(), name })
    }

    fn __init__(
        cx: &mut Cx,
        this: Native<Property>,
        #[default(Value::NULL)] fget: Value,
        #[default(Value::NULL)] fset: Value,
        #[default(Value::NULL)] fdel: Value,
        #[default(Value::NULL)] mut doc: Value,
    ) -> Result<()> {
        this.borrows_documentation.set(doc.is_null() && !fget.is_null());
        if this.borrows_documentation.get() {
            doc = attribute::find(cx, &fget, &"__doc__".into())?.into();
            this.borrows_documentation.set(!doc.is_null());
        }
        this.functions.set(cx, [fget, fset, fdel]);
        if Type::of_object(this.object()) == PROPERTY.get(cx) {
            this.documentation.set(cx, doc);
            return Ok(());
        }
        // A subclass has a `__doc__` of its own, which would hide ours. One with no room for another goes without.
        let is_needed = this.borrows_documentation.get() && !doc.is_null();
        this.documentation.set(cx, doc.clone());
        match attribute::set(cx, &this.into(), &"__doc__".into(), doc) {
            Err(raised) if !is_needed => errors::catch(cx, raised, &errors::ATTRIBUTE_ERROR).map(drop),
            outcome => outcome,
        }
    }

    fn __get__(cx: &mut Cx, this: Native<Property>, instance: &Value, _owner: Option<&Value>) -> Result<Value> {
        if instance.is_null() { Ok(this.into()) } else { this.run(cx, Access::Get, instance, &[]) }
    }

    fn __set__(cx: &mut Cx, this: Native<Property>, instance: &Value, value: Value) -> Result<()> {
        this.run(cx, Access::Set, instance, &[value]).map(drop)
    }

    fn __delete__(cx: &mut Cx, this: Native<Property>, instance: &Value) -> Result<()> {
        this.run(cx, Access::Delete, instance, &[]).map(drop)
    }

    fn __set_name__(cx: &mut Cx, this: Native<Property>, arguments: &[Value]) -> Result<()> {
        let [_, name] = arguments else {
            bail!(cx, TYPE_ERROR, "__set_name__() takes 2 positional arguments but {} were given", arguments.len())
        };
        this.name.set(cx, name.clone());
        Ok(())
    }

    fn getter(cx: &mut Cx, this: Native<Property>, function: Value) -> Result<Value> {
        copy_with(cx, &this, Access::Get, function)
    }

    fn setter(cx: &mut Cx, this: Native<Property>, function: Value) -> Result<Value> {
        copy_with(cx, &this, Access::Set, function)
    }

    fn deleter(cx: &mut Cx, this: Native<Property>, function: Value) -> Result<Value> {
        copy_with(cx, &this, Access::Delete, function)
    }
}

#[builtins]
impl Getters {
    fn fget(cx: &mut Cx, this: Native<Property>) -> Value {
        this.function(cx, Access::Get)
    }

    fn fset(cx: &mut Cx, this: Native<Property>) -> Value {
        this.function(cx, Access::Set)
    }

    fn fdel(cx: &mut Cx, this: Native<Property>) -> Value {
        this.function(cx, Access::Delete)
    }

    fn __doc__(cx: &mut Cx, this: Native<Property>) -> Value {
        this.documentation.cloned(cx)
    }

    fn __name__(cx: &mut Cx, this: Native<Property>) -> Result<Value> {
        this.name(cx)?.ok_or_else(|| attribute::missing(cx, &this.into(), &"__name__".into()))
    }

    fn __isabstractmethod__(cx: &mut Cx, this: Native<Property>) -> Result<bool> {
        this.functions.cloned(cx).iter().try_fold(false, |found, function| {
            let mark = attribute::find(cx, function, &"__isabstractmethod__".into())?;
            Ok(found || protocol::truth(cx, &mark.into())?)
        })
    }
}

#[builtins]
impl Setters {
    fn __doc__(cx: &mut Cx, this: Native<Property>, text: Option<Value>) {
        this.documentation.set(cx, text.into());
    }

    fn __name__(cx: &mut Cx, this: Native<Property>, name: Option<Value>) {
        this.name.set(cx, name.unwrap_or_default());
    }
}
