//! Finding classes, and members whose names are computed.

use crate::class::{self, Hook};
use crate::convert::{self, string_of};
use crate::{PHP, arrays, callable, instance, member, names, scope, throw};
use creole_bytecode::{Modifiers, aux};
use creole_heap::{Str, Value};
use creole_vm::{Cx, Result, Type, builtins};

fn own_class(cx: &mut Cx, keyword: &str) -> Result<&'static Type> {
    match scope::class(cx) {
        Some(scope) => Ok(scope),
        None => throw!(cx, "Error", "Cannot access \"{keyword}\" when no class scope is active"),
    }
}

fn parent_class(cx: &mut Cx) -> Result<&'static Type> {
    match class::parent(own_class(cx, "parent")?) {
        Some(parent) => Ok(parent),
        None => throw!(cx, "Error", "Cannot access \"parent\" when current class scope has no parent"),
    }
}

/// What `parent::$property::get()` and `set()` do where the parent has no such hook.
#[builtins]
impl Accessors {
    fn get(cx: &mut Cx, name: Str, this: &Value) -> Result<Value> {
        member::get(cx, this, &name, 0)
    }

    fn set(cx: &mut Cx, name: Str, this: &Value, value: Value) -> Result<Value> {
        member::set(cx, this, &name, 0, value.clone()).map(|()| value)
    }
}

#[builtins]
impl Extensions {
    #[name("php.self")]
    fn own_class(cx: &mut Cx) -> Result<Value> {
        Ok(own_class(cx, "self")?.value().clone())
    }

    #[name("php.parent")]
    fn parent_class(cx: &mut Cx) -> Result<Value> {
        Ok(parent_class(cx)?.value().clone())
    }

    #[name("php.static")]
    fn called_class(cx: &mut Cx) -> Result<Value> {
        Ok(scope::called_class(cx).map_or_else(|| own_class(cx, "static"), Ok)?.value().clone())
    }

    #[name("php.take_number")]
    fn take_number() -> i64 {
        creole_heap::take_number().into()
    }

    #[name("php.return_number")]
    fn return_number(number: i64) {
        creole_heap::return_number(number as u32);
    }

    #[name("php.scope_name")]
    fn scope_name(cx: &mut Cx) -> Str {
        scope::class(cx).map(class::shown_name).unwrap_or_default()
    }

    #[name("php.class_or_null")]
    fn class_or_null(receiver: &Value) -> Option<Value> {
        scope::class_of(receiver).map(|class| class.value().clone())
    }

    #[name("php.class_of")]
    fn class_of(cx: &mut Cx, value: &Value, quiet: bool) -> Result<Option<Value>> {
        let class = match (scope::class_of(value).filter(|_| convert::is_object(value)), string_of(value)) {
            (Some(class), _) => crate::method::class_for(cx, value, class),
            (_, Some(name)) if name.eq_ignore_ascii_case(b"self") => own_class(cx, "self")?,
            (_, Some(name)) if name.eq_ignore_ascii_case(b"parent") => parent_class(cx)?,
            (_, Some(name)) if name.eq_ignore_ascii_case(b"static") => return Self::called_class(cx).map(Some),
            (_, Some(name)) if quiet => return names::loaded_class(cx, name),
            (_, Some(name)) if let Some(class) = names::find_class(cx, name)? => class,
            (_, Some(name)) => throw!(cx, "Error", "Class \"{name}\" not found"),
            _ => throw!(cx, "Error", "Class name must be a valid object or a string"),
        };
        Ok(Some(class.value().clone()))
    }

    #[name("php.class_name")]
    #[quick(crate::quick::class_name)]
    fn class_name(cx: &mut Cx, value: &Value) -> Result<Str> {
        match scope::class_of(value).filter(|_| convert::is_object(value)) {
            Some(class) => Ok(class::shown_name(class)),
            None => throw!(cx, "TypeError", "Cannot use \"::class\" on {}", convert::value_name(value)),
        }
    }

    /// `self::class` and its like.
    #[name("php.relative_name")]
    fn relative_name(cx: &mut Cx, keyword: Str) -> Result<Str> {
        let class = if keyword == "static" { scope::called_class(cx) } else { scope::class(cx) };
        match class.map(|class| if keyword == "parent" { class::parent(class) } else { Some(class) }) {
            Some(Some(class)) => Ok(class::shown_name(class)),
            Some(None) => throw!(cx, "Error", "Cannot use \"parent\" when current class scope has no parent"),
            None if scope::is_in_constant(cx) => {
                throw!(cx, "Error", "Cannot use \"{keyword}\" when no class scope is active")
            }
            None => throw!(cx, "Error", "Cannot use \"{keyword}\" in the global scope"),
        }
    }

    #[name("php.class_constant")]
    fn class_constant(cx: &mut Cx, class: &Value, name: &Value) -> Result<Value> {
        match string_of(name) {
            Some(name) if name.eq_ignore_ascii_case(b"class") => Self::class_name(cx, class).map(Value::from),
            Some(name) => member::get(cx, class, name, aux::CONSTANT),
            None => {
                throw!(cx, "TypeError", "Cannot use value of type {} as class constant name", convert::type_name(name))
            }
        }
    }

    #[name("php.member")]
    #[quick(crate::quick::member)]
    fn member(cx: &mut Cx, holder: &Value, name: &Value, flags: i64) -> Result<Value> {
        convert::to_string(cx, name).and_then(|name| member::get(cx, holder, &name, flags as u32))
    }

    /// `$container[]` on the way to something that changes.
    #[name("php.read_append")]
    fn read_append(cx: &mut Cx, container: &Value, flags: i64) -> Result<Value> {
        match string_of(container) {
            _ if flags as u32 & (aux::UPDATE | crate::purpose::HOLDER) == 0 => {
                throw!(cx, "Error", "Cannot use [] for reading")
            }
            Some(_) => throw!(cx, "Error", "[] operator not supported for strings"),
            None if convert::is_object(container) => {
                arrays::element(cx, container, &Value::NULL, flags as u32 & crate::purpose::HOLDER)
            }
            None => Ok(Value::NULL),
        }
    }

    #[name("php.parent_hook")]
    fn parent_hook(cx: &mut Cx, name: Str, hook: Str) -> Result<Value> {
        let Some(parent) = scope::class(cx).and_then(class::parent) else {
            throw!(cx, "Error", "Cannot use \"parent\" when current class scope has no parent")
        };
        let hook = if hook == "get" { Hook::Get } else { Hook::Set };
        let callee = match class::members(cx, parent).and_then(|members| members.properties.get(&name).copied()) {
            None => throw!(cx, "Error", "Undefined property {}::${name}", parent.name),
            Some(it) if it.modifiers.has(Modifiers::PRIVATE) => {
                throw!(cx, "Error", "Cannot access private property {}::${name}", parent.name)
            }
            Some(it) if let Some(method) = it.hook(hook) => method.function.clone(),
            Some(_) => {
                let accessor = cx.builtin(&PHP, &Accessors::BUILTINS[hook as usize], "");
                callable::bind(cx, accessor, name.into())
            }
        };
        let this = scope::this(cx).into();
        Ok(callable::bind(cx, callee, this))
    }

    #[name("php.clone")]
    fn clone_object(cx: &mut Cx, value: &Value) -> Result<Value> {
        instance::clone(cx, value, None)
    }
}
