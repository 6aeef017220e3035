//! Questions about classes and their instances.

use creole_bytecode::Modifiers;
use creole_heap::{Array, Object, Str, Value};
use creole_php_runtime::class::{self, Storage};
use creole_php_runtime::{
    Level, arrays, callable, convert, errors, foreign_classes, lazy, library_classes, member, names, property, restore,
    scope, session, throw, warn,
};
use creole_php_support::{FALSE, OrFalse, type_error, warning};
use creole_vm::{Cx, Result, Type, builtins};

fn named(cx: &mut Cx, name: &Str, autoload: bool) -> Result<Option<&'static Type>> {
    if autoload {
        names::find_class(cx, name)
    } else {
        Ok(names::loaded_class(cx, name)?.as_ref().and_then(Type::from_value))
    }
}

/// The class of an object, or the one that a string names.
fn class_of(cx: &mut Cx, value: &Value) -> Result<Option<&'static Type>> {
    match convert::string_of(value) {
        Some(name) => names::find_class(cx, name),
        None if callable::is_closure(value) => Ok(Some(names::builtin_class(cx, "Closure"))),
        None => Ok(scope::class_of(value).filter(|_| convert::is_object(value))),
    }
}

fn valid_class(cx: &mut Cx, value: &Value) -> Result<&'static Type> {
    class_of(cx, value)?.ok_or_else(|| type_complaint(cx, "an object or a valid class name", value))
}

fn type_complaint(cx: &mut Cx, wanted: &str, value: &Value) -> creole_vm::Raised {
    errors::argument_error(cx, "TypeError", 0, &format!("must be {wanted}, {} given", convert::value_name(value)))
}

fn require_object_or_string(cx: &mut Cx, value: &Value) -> Result<()> {
    if convert::is_object(value) || convert::string_of(value).is_some() {
        Ok(())
    } else {
        Err(type_error(cx, 0, "object|string", value))
    }
}

fn exists(cx: &mut Cx, name: &Str, autoload: bool, kinds: &[&str]) -> Result<bool> {
    Ok(named(cx, name, autoload)?.is_some_and(|class| kinds.contains(&class::kind_word(class::modifiers(class)))))
}

fn derives(cx: &mut Cx, value: &Value, name: &Str, allow_string: bool, or_same: bool) -> Result<bool> {
    let own = if allow_string || value.as_object().is_some() { class_of(cx, value)? } else { None };
    let Some((own, other)) = own.zip(named(cx, name, false)?) else { return Ok(false) };
    Ok((or_same || own != other) && (own.is_subtype(other) || class::is_instance(cx, value, other)?))
}

fn declared(cx: &mut Cx, kinds: &[&str]) -> Array {
    let libraries = &cx.state::<creole_php_runtime::State>().host().libraries;
    let plans: Vec<_> = libraries.iter().flat_map(|library| library_classes::all(cx, library)).collect();
    let mut all: Array =
        plans.iter().filter(|plan| kinds.contains(&class::kind_word(plan.modifiers))).map(|plan| &*plan.name).collect();
    for (_, name) in session(cx).declared.clone().into_iter().filter(|(space, _)| *space == names::CLASSES) {
        matches!(exists(cx, &name, false, kinds), Ok(true)).then(|| all.push(name));
    }
    all
}

/// The names of some relatives of a class, each under itself.
fn relatives(
    cx: &mut Cx,
    value: &Value,
    autoload: bool,
    choose: fn(&mut Cx, &'static Type) -> Vec<&'static Type>,
) -> Result<Value> {
    require_object_or_string(cx, value)?;
    let class = match convert::string_of(value) {
        Some(name) if named(cx, name, autoload)?.is_none() => {
            return warning(
                cx,
                format!("Class {name} does not exist{}", if autoload { " and could not be loaded" } else { "" }),
            )
            .map(|()| FALSE);
        }
        _ => valid_class(cx, value)?,
    };
    let mut all = Array::new();
    choose(cx, class).into_iter().map(class::shown_name).for_each(|name| all.insert(&name, &name));
    Ok(all.into())
}

#[builtins]
impl Functions {
    fn class_exists(cx: &mut Cx, class: Str, #[default(true)] autoload: bool) -> Result<bool> {
        exists(cx, &class, autoload, &["class", "enum"])
    }

    fn interface_exists(cx: &mut Cx, interface: Str, #[default(true)] autoload: bool) -> Result<bool> {
        exists(cx, &interface, autoload, &["interface"])
    }

    fn trait_exists(cx: &mut Cx, trait_: Str, #[default(true)] autoload: bool) -> Result<bool> {
        exists(cx, &trait_, autoload, &["trait"])
    }

    fn enum_exists(cx: &mut Cx, enum_: Str, #[default(true)] autoload: bool) -> Result<bool> {
        exists(cx, &enum_, autoload, &["enum"])
    }

    fn class_alias(cx: &mut Cx, class: Str, alias: Str, #[default(true)] autoload: bool) -> Result<bool> {
        const RESERVED: &str =
            "bool false float int null parent self static string true void never iterable object mixed array callable";
        let Some(found) = named(cx, &class, autoload)? else {
            return warn(cx, Level::Warning, format!("Class \"{class}\" not found")).map(|()| false);
        };
        if RESERVED.split(' ').any(|word| alias.eq_ignore_ascii_case(word.as_bytes())) {
            return Err(errors::fatal(cx, format!("Cannot use \"{alias}\" as a class alias as it is reserved")));
        }
        if alias == "_" {
            warn(cx, Level::Deprecated, "Using \"_\" as a class alias is deprecated since 8.4")?;
        }
        match names::declared(cx, names::CLASSES, &alias) {
            Some(known) => {
                warn(cx, Level::Warning, names::redeclaration(&alias, found.value(), &known)).map(|()| false)
            }
            None => names::declare(cx, names::CLASSES, &names::lowercase(&alias), found.value().clone()),
        }
    }

    #[quick(creole_php_runtime::quick::class_name)]
    fn get_class(cx: &mut Cx, object: Option<&Value>) -> Result<Str> {
        match (object, scope::class(cx)) {
            (Some(object), _) if convert::is_object(object) => {
                Ok(Type::of(object).map(class::shown_name).unwrap_or_default())
            }
            (Some(other), _) => Err(type_error(cx, 0, "object", other)),
            (None, Some(scope)) => warn(cx, Level::Deprecated, "Calling get_class() without arguments is deprecated")
                .map(|()| class::shown_name(scope)),
            (None, None) => throw!(cx, "Error", "get_class() without arguments must be called from within a class"),
        }
    }

    fn get_called_class(cx: &mut Cx) -> Result<Str> {
        let Some(called) = scope::called_class(cx) else {
            throw!(cx, "Error", "get_called_class() must be called from within a class")
        };
        Ok(class::shown_name(called))
    }

    fn get_parent_class(cx: &mut Cx, object_or_class: Option<&Value>) -> Result<Value> {
        let class = match object_or_class {
            Some(value) => Some(valid_class(cx, value)?),
            None => warn(cx, Level::Deprecated, "Calling get_parent_class() without arguments is deprecated")
                .map(|()| scope::class(cx))?,
        };
        Ok(class.and_then(class::parent).map(class::shown_name).or_false())
    }

    fn is_a(cx: &mut Cx, object_or_class: &Value, class: Str, #[default(false)] allow_string: bool) -> Result<bool> {
        derives(cx, object_or_class, &class, allow_string, true)
    }

    fn is_subclass_of(
        cx: &mut Cx,
        object_or_class: &Value,
        class: Str,
        #[default(true)] allow_string: bool,
    ) -> Result<bool> {
        derives(cx, object_or_class, &class, allow_string, false)
    }

    fn method_exists(cx: &mut Cx, object_or_class: &Value, method: Str) -> Result<bool> {
        require_object_or_string(cx, object_or_class)?;
        let Some(class) = class_of(cx, object_or_class)? else { return Ok(false) };
        let is_own = |it: &class::Method| {
            object_or_class.as_object().is_some() || it.owner == class || !it.modifiers.has(Modifiers::PRIVATE)
        };
        Ok(foreign_classes::listed_method(cx, class, &method).is_some_and(|found| is_own(&found)))
    }

    fn property_exists(cx: &mut Cx, object_or_class: &Value, property: Str) -> Result<bool> {
        require_object_or_string(cx, object_or_class)?;
        let Some(class) = class_of(cx, object_or_class)? else { return Ok(false) };
        let is_declared = property::declared(
            cx,
            class,
            &property,
            scope::class(cx).filter(|_| object_or_class.as_object().is_some()),
        )
        .is_some_and(|it| !restore::is_hidden(it));
        let object = object_or_class
            .as_object()
            .filter(|_| !is_declared)
            .map(|object| lazy::initialised(cx, object))
            .transpose()?;
        Ok(is_declared || object.is_some_and(|object| object.attribute(cx, &property).is_some()))
    }

    fn get_class_methods(cx: &mut Cx, object_or_class: &Value) -> Result<Array> {
        let (class, scope) = (valid_class(cx, object_or_class)?, scope::class(cx));
        Ok(foreign_classes::listed_methods(cx, class)
            .into_iter()
            .filter(|it| it.is_visible(scope))
            .map(|it| it.name)
            .collect())
    }

    fn get_class_vars(cx: &mut Cx, class: Str) -> Result<Array> {
        let Some(class) = names::find_class(cx, &class)? else {
            return Err(errors::argument_error(
                cx,
                "TypeError",
                0,
                &format!("must be a valid class name, {class} given"),
            ));
        };
        let (mut all, scope) = (Array::new(), scope::class(cx));
        let mut properties: Vec<_> =
            class::members(cx, class).into_iter().flat_map(|members| members.properties.values().copied()).collect();
        properties.sort_by_key(|it| matches!(it.storage, Storage::Cell(..)));
        properties.retain(|it| !restore::is_hidden(it));
        for property in
            properties.into_iter().filter(|it| it.is_visible(scope) && !it.modifiers.has(Modifiers::VIRTUAL))
        {
            all.insert(&property.name, Value::from(property.first_value(cx)?.if_set()));
        }
        Ok(all)
    }

    fn get_object_vars(cx: &mut Cx, object: Object) -> Result<Array> {
        match restore::ask_library(cx, &(&object).into(), "__variables", &[])? {
            Some(shown) => arrays::to_array(cx, &shown),
            None => member::variables(cx, &object, scope::class(cx)),
        }
    }

    fn get_mangled_object_vars(cx: &mut Cx, object: Object) -> Array {
        let (mut all, object) = (Array::new(), lazy::instance(cx, &object).unwrap_or(object));
        member::stored(cx, &object)
            .into_iter()
            .filter(|it| !it.value.is_unset())
            .for_each(|it| all.insert(&it.mangled_name(), it.value));
        all
    }

    fn get_declared_classes(cx: &mut Cx) -> Array {
        declared(cx, &["class", "enum"])
    }

    fn get_declared_interfaces(cx: &mut Cx) -> Array {
        declared(cx, &["interface"])
    }

    fn get_declared_traits(cx: &mut Cx) -> Array {
        declared(cx, &["trait"])
    }

    fn class_implements(cx: &mut Cx, object_or_class: &Value, #[default(true)] autoload: bool) -> Result<Value> {
        relatives(cx, object_or_class, autoload, foreign_classes::listed_interfaces)
    }

    fn class_parents(cx: &mut Cx, object_or_class: &Value, #[default(true)] autoload: bool) -> Result<Value> {
        relatives(cx, object_or_class, autoload, |_, class| {
            std::iter::successors(class::parent(class), |it| class::parent(it)).collect()
        })
    }

    fn class_uses(cx: &mut Cx, object_or_class: &Value, #[default(true)] autoload: bool) -> Result<Value> {
        relatives(cx, object_or_class, autoload, |_, class| class::traits(class).to_vec())
    }
}
