//! Constants, functions, files and extensions, by name.

use creole_heap::{Array, Str, Tag, Value};
use creole_php_runtime::{Level, Library, State, class, member, names, scope, session, throw, warn};
use creole_php_support::{OrFalse, record, value_error, warning};
use creole_vm::{Cx, Result, Type, builtins};

fn libraries(cx: &mut Cx) -> impl Iterator<Item = &'static Library> + use<> {
    cx.state::<State>().host().libraries.iter().copied()
}

fn functions(library: &'static Library) -> impl Iterator<Item = &'static str> {
    library.functions.iter().copied().flatten().map(|builtin| builtin.name)
}

fn own_names(cx: &mut Cx, space: &str) -> Vec<Str> {
    session(cx).declared.iter().filter(|(own, _)| *own == space).map(|(_, name)| name.clone()).collect()
}

fn split(name: &Str) -> Option<(Str, Str)> {
    name.windows(2).rposition(|pair| pair == b"::").map(|at| (name.slice(0..at), name.slice(at + 2..name.len())))
}

fn class_named(cx: &mut Cx, name: &Str) -> Result<Option<&'static Type>> {
    let keyword = names::lowercase(name);
    let class = match &*keyword {
        b"self" => scope::class(cx),
        b"static" => scope::called_class(cx),
        b"parent" => scope::class(cx).and_then(class::parent),
        _ => return names::find_class(cx, name),
    };
    if class.is_none() {
        throw!(cx, "Error", "Cannot access \"{keyword}\" when no class scope is active")
    } else {
        Ok(class)
    }
}

fn literal(name: &Str) -> Option<Value> {
    match names::lowercase(name).lossy().trim_start_matches('\\') {
        "null" => Some(Value::NULL),
        word => word.parse().ok().map(Value::bool),
    }
}

/// An array without its references, so that a constant cannot change.
fn frozen(cx: &mut Cx, value: &Value, depth: usize) -> Result<Value> {
    const MAX_DEPTH: usize = 1000;
    let value = value.resolve(cx).clone();
    let Some(array) =
        value.as_array().filter(|array| array.values().any(|it| it.tag() == Tag::Array || it.tag().is_indirect()))
    else {
        return Ok(value);
    };
    if depth == MAX_DEPTH {
        return Err(value_error(cx, 1, "cannot be a recursive array"));
    }
    let mut copy = Array::new();
    array
        .iter()
        .try_for_each(|(key, element)| frozen(cx, element, depth + 1).map(|element| copy.insert(key, element)))?;
    Ok(copy.into())
}

#[builtins]
impl Functions {
    fn define(
        cx: &mut Cx,
        constant_name: Str,
        value: &Value,
        #[default(false)] case_insensitive: bool,
    ) -> Result<bool> {
        if split(&constant_name).is_some() {
            return Err(value_error(cx, 0, "cannot be a class constant"));
        } else if case_insensitive {
            warning(
                cx,
                "Argument #3 ($case_insensitive) is ignored since declaration of case-insensitive constants is no longer supported",
            )?;
        }
        if literal(&constant_name).is_some() {
            return warn(
                cx,
                Level::Warning,
                format!("Constant {constant_name} already defined, this will be an error in PHP 9"),
            )
            .map(|()| false);
        }
        frozen(cx, value, 0).and_then(|value| names::declare(cx, names::CONSTANTS, &constant_name, value))
    }

    fn defined(cx: &mut Cx, constant_name: Str) -> Result<bool> {
        let Some((class, name)) = split(&constant_name) else {
            return Ok(literal(&constant_name).is_some() || names::is_constant(cx, &constant_name));
        };
        Ok(class_named(cx, &class)?
            .filter(|class| class::kind_word(class::modifiers(class)) != "trait")
            .and_then(|class| class::constant(cx, class, &name))
            .is_some_and(|it| it.is_visible(scope::class(cx))))
    }

    fn constant(cx: &mut Cx, name: Str) -> Result<Value> {
        match split(&name) {
            Some((class, name)) if let Some(class) = class_named(cx, &class)? => {
                member::get(cx, class.value(), &name, creole_bytecode::aux::CONSTANT)
            }
            Some((class, _)) => throw!(cx, "Error", "Class \"{class}\" not found"),
            None if let Some(value) = names::constant(cx, &name)?.or(literal(&name)) => Ok(value),
            None => throw!(cx, "Error", "Undefined constant \"{name}\""),
        }
    }

    /// The libraries' constants are made on demand, and so are not listed.
    fn get_defined_constants(cx: &mut Cx, #[default(false)] categorize: bool) -> Array {
        let mut own = Array::new();
        own_names(cx, names::CONSTANTS)
            .iter()
            .for_each(|name| own.insert(name, names::declared(cx, names::CONSTANTS, name)));
        if categorize && !own.is_empty() {
            record! { "user" => own }
        } else {
            own
        }
    }

    fn function_exists(cx: &mut Cx, function: Str) -> bool {
        names::declared(cx, names::FUNCTIONS, &function).is_some()
    }

    fn get_defined_functions(cx: &mut Cx, exclude_disabled: Option<bool>) -> Result<Array> {
        if exclude_disabled.is_some() {
            creole_php_support::deprecated(cx, "The $exclude_disabled parameter has no effect since PHP 8.0")?;
        }
        let own: Array = own_names(cx, names::FUNCTIONS).iter().map(names::lowercase).collect();
        Ok(record! { "internal" => libraries(cx).flat_map(functions).collect::<Array>(), "user" => own })
    }

    #[name("get_included_files")]
    #[name("get_required_files")]
    fn get_included_files(cx: &mut Cx) -> Array {
        session(cx).included.iter().map(String::as_str).collect()
    }

    fn extension_loaded(cx: &mut Cx, extension: Str) -> bool {
        libraries(cx).any(|library| extension.eq_ignore_ascii_case(library.name.as_bytes()))
    }

    fn get_loaded_extensions(cx: &mut Cx, #[default(false)] zend_extensions: bool) -> Array {
        let mut seen = creole_heap::HashSet::default();
        libraries(cx).map(|library| library.name).filter(|name| !zend_extensions && seen.insert(*name)).collect()
    }

    fn get_extension_funcs(cx: &mut Cx, extension: Str) -> Value {
        let name = if extension.eq_ignore_ascii_case(b"zend") { "core".into() } else { extension };
        let all: Array = libraries(cx)
            .filter(|library| name.eq_ignore_ascii_case(library.name.as_bytes()))
            .flat_map(functions)
            .collect();
        Some(all).filter(|all| !all.is_empty()).or_false()
    }

    fn zend_version() -> &'static str {
        "4.5.0"
    }
}
