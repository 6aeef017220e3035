//! Each language's global names, as the other sees them.

use creole_bytecode::Link;
use creole_heap::{Cell, Str, Value};
use creole_php_runtime::names::{self as php, CLASSES, FUNCTIONS};
use creole_php_runtime::{PHP, class, deferred};
use creole_python_runtime::{PYTHON, attribute, errors, import, iteration, protocol};
use creole_vm::{Cx, Function, Result, Space, Type};

pub const PREFIX: &str = "Python\\";
pub const PYTHON_NAMES: &str = "compose.python";
/// PHP's functions and classes, under the spelling that declared them.
pub const EXACT_FUNCTIONS: &str = "php.function.exact";
pub const EXACT_CLASSES: &str = "php.class.exact";

pub static SPACES: [Space; 3] = [
    Space {
        name: PYTHON_NAMES,
        language: &PYTHON,
        cell: |cx, _, name| php::cell(cx, PYTHON_NAMES, name),
        load: Some(|cx, name| python_name(cx, &name.lossy()).map(|found| remember(cx, PYTHON_NAMES, name, found))),
        bind: None,
    },
    Space {
        name: EXACT_FUNCTIONS,
        language: &PHP,
        cell: |cx, _, name| exact_cell(cx, (FUNCTIONS, EXACT_FUNCTIONS), name),
        load: Some(|cx, name| php_function(cx, name).map(|found| remember(cx, EXACT_FUNCTIONS, name, found))),
        bind: None,
    },
    Space {
        name: EXACT_CLASSES,
        language: &PHP,
        cell: |cx, _, name| exact_cell(cx, (CLASSES, EXACT_CLASSES), name),
        load: Some(|cx, name| php_class(cx, name).map(|found| remember(cx, EXACT_CLASSES, name, found))),
        bind: None,
    },
];

fn remember(cx: &mut Cx, space: &'static str, name: &Str, found: Option<Value>) {
    found.into_iter().for_each(|found| php::cell(cx, space, name).set(cx, found));
}

fn last_part(name: &str) -> &str {
    name.rsplit('\\').next().unwrap_or(name)
}

/// How a function or a class was declared, if that differs from a name only in case.
fn other_spelling(declared: &Value, name: &str) -> Option<String> {
    let own = Type::from_value(declared)
        .map(class::name)
        .or_else(|| Some(declared.payload::<Function>()?.code.proto.name.clone()))?;
    let (own, name) = (last_part(&own), last_part(name));
    (own != name && own.eq_ignore_ascii_case(name)).then(|| own.into())
}

fn exactly(declared: Option<Value>, name: &Str) -> Option<Value> {
    declared.filter(|declared| other_spelling(declared, &name.lossy()).is_none())
}

fn exact_cell(cx: &mut Cx, (space, exact): (&'static str, &'static str), name: &Str) -> Cell {
    let is_declared = exactly(php::declared(cx, space, name), name).is_some();
    php::cell(cx, if is_declared { space } else { exact }, name)
}

pub fn php_function(cx: &mut Cx, name: &Str) -> Result<Option<Value>> {
    deferred::declare_now(cx, FUNCTIONS, name)?;
    Ok(exactly(php::declared(cx, FUNCTIONS, name), name))
}

pub fn php_class(cx: &mut Cx, name: &Str) -> Result<Option<Value>> {
    Ok(exactly(php::find_class(cx, name)?.map(|class| class.value().clone()), name))
}

/// Says how PHP spells a name that Python has in another case.
pub fn spelling_hint(cx: &mut Cx, name: &str) -> Option<String> {
    let declared = |space| other_spelling(&php::declared(cx, space, &name.into())?, name).map(|own| own.to_string());
    let own = [FUNCTIONS, CLASSES].into_iter().find_map(declared).or_else(|| variable_or_constant(cx, name))?;
    Some(format!("; PHP declares it as '{own}', and Python must spell it so"))
}

/// A global variable, or a constant in capitals, whose name differs only in case.
fn variable_or_constant(cx: &mut Cx, name: &str) -> Option<String> {
    let (variables, capitals) = (cx.state::<creole_php_runtime::State>().globals.pairs(cx), name.to_ascii_uppercase());
    let is_variable = |own: &&creole_heap::Str| own.eq_ignore_ascii_case(name.as_bytes());
    let set = variables.iter().filter(|(_, value)| !value.resolve(cx).is_unset());
    let variable = set.filter_map(|(own, _)| own.as_str()).find(is_variable).map(ToString::to_string);
    let constant = || php::declared(cx, php::CONSTANTS, &capitals.as_str().into()).map(|_| capitals.clone());
    variable.or_else(constant).filter(|own| own != name)
}

pub fn php_hint(cx: &mut Cx, links: &[Link]) -> String {
    links
        .iter()
        .filter(|link| link.space == EXACT_CLASSES)
        .find_map(|link| spelling_hint(cx, &link.name))
        .unwrap_or_default()
}

/// The module or class that a name in the `Python\` namespace is in, and its last part.
fn holder<'a>(cx: &mut Cx, name: &'a str) -> Result<Option<(Value, &'a str)>> {
    let Some(path) = name.strip_prefix(PREFIX) else { return Ok(None) };
    let (module, member) = path.rsplit_once('\\').unwrap_or(("builtins", path));
    if module.split('\\').any(|part| part.is_empty() || !part.chars().all(|it| it.is_alphanumeric() || it == '_')) {
        return Ok(None);
    }
    let imported =
        errors::unless(cx, &errors::MODULE_NOT_FOUND_ERROR, |cx| import::import(cx, &module.replace('\\', ".")))?;
    Ok(imported.map(|module| (module, member)))
}

/// What a name in PHP's `Python\` namespace stands for.
pub fn python_name(cx: &mut Cx, name: &str) -> Result<Option<Value>> {
    holder(cx, name)?.map_or(Ok(None), |(module, member)| attribute::find(cx, &module, &member.into()))
}

/// Says how Python spells a name that PHP has in another case.
pub fn python_hint(cx: &mut Cx, name: &str) -> Result<String> {
    let Some((module, member)) = holder(cx, name)? else { return Ok(String::new()) };
    let names = import::member(cx, "builtins", "dir").and_then(|list| protocol::call(cx, &list, &[module]))?;
    let names = iteration::collect(cx, &names)?;
    let own = names.iter().filter_map(Value::as_str).find(|own| own.eq_ignore_ascii_case(member.as_bytes()));
    Ok(own
        .map(|own| format!("; Python's names are case-sensitive, and it spells this one '{own}'"))
        .unwrap_or_default())
}
