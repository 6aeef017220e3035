//! Functions, classes, constants and global variables, by name.
//!
//! Each name has one cell for the life of the worker. A program's declarations fill cells that the end of its
//! environment empties; the library's stay filled.

mod strays;

pub use strays::{as_in_unit, restored};

use crate::state::{DeprecatedConstant, session};
use crate::{PHP, State, class, errors};
use creole_heap::{Cell, Dict, HashMap, Str, Tag, Value};
use creole_vm::{Cx, Function, Linked, Result, Space, Type};

pub const FUNCTIONS: &str = "php.function";
pub const CLASSES: &str = "php.class";
pub const CONSTANTS: &str = "php.constant";
pub const VARIABLES: &str = "php.variable";
const STATICS: &str = "php.static";

pub(crate) static SPACES: [Space; 5] = [
    Space {
        name: FUNCTIONS,
        language: &PHP,
        cell: |cx, _, name| cell(cx, FUNCTIONS, name),
        load: Some(|cx, name| crate::deferred::declare_now(cx, FUNCTIONS, name)),
        bind: None,
    },
    Space {
        name: CLASSES,
        language: &PHP,
        cell: |cx, _, name| cell(cx, CLASSES, name),
        load: Some(autoload),
        bind: None,
    },
    Space { name: CONSTANTS, language: &PHP, cell: |cx, _, name| cell(cx, CONSTANTS, name), load: None, bind: None },
    Space {
        name: STATICS,
        language: &PHP,
        cell: |cx, unit, name| static_cell(cx, unit, name, None),
        load: None,
        bind: None,
    },
    Space { name: VARIABLES, language: &PHP, cell: |cx, _, name| global(cx, &restored(name)), load: None, bind: None },
];

pub fn lowercase(name: &Str) -> Str {
    let mut lowered = name.clone();
    if name.iter().any(u8::is_ascii_uppercase) {
        lowered.make_mut().make_ascii_lowercase();
    }
    lowered
}

fn from_library(cx: &mut Cx, space: &str, key: &str) -> Option<Value> {
    let state = cx.state::<State>();
    let libraries = &state.host().libraries;
    match space {
        FUNCTIONS
            if !matches!(key, "exit" | "die")
                && session(cx).settings.disabled_functions.iter().any(|name| name == key) =>
        {
            None
        }
        FUNCTIONS => {
            let all = || {
                libraries
                    .iter()
                    .flat_map(|library| library.functions.iter().copied().flatten())
                    .map(|it| (it.name, it))
                    .collect()
            };
            Some(cx.builtin(&PHP, state.builtin_functions.get_or_init(all).get(key)?, ""))
        }
        CLASSES => {
            let (unit, index) = crate::library_classes::find(cx, key)?;
            Some(
                crate::compose::class_of(cx, unit, index, false)
                    .expect("the library's classes compose")?
                    .value()
                    .clone(),
            )
        }
        CONSTANTS => libraries.iter().find_map(|library| (library.constant)(cx, key)),
        _ => None,
    }
}

/// What all the spellings of a name have in common.
pub fn key_of(space: &'static str, name: &Str) -> Str {
    let name = restored(if name.starts_with(b"\\") { name.slice(1..name.len()) } else { name.clone() });
    match (space, name.iter().rposition(|&byte| byte == b'\\')) {
        (FUNCTIONS | CLASSES, _) => lowercase(&name),
        (CONSTANTS, Some(last)) => [&name[..last].to_ascii_lowercase(), &name[last..]].concat().into(),
        _ => name,
    }
}

/// The cell of a function, class, constant or static variable. It is unset while the name is not declared.
pub fn cell(cx: &mut Cx, space: &'static str, name: &Str) -> Cell {
    let Some(index) = [FUNCTIONS, CLASSES, CONSTANTS].iter().position(|own| *own == space) else {
        return cell_by_key(cx, space, name);
    };
    let spelled = &cx.state::<State>().spelled_cells;
    if let Some(known) = spelled.borrow()[index].get(name) {
        return known.clone();
    }
    let cell = cell_by_key(cx, space, name);
    // A program that runs once would only pay for the memory.
    if cx.is_reused {
        spelled.borrow_mut()[index].insert(name.clone(), cell.clone());
    }
    cell
}

fn cell_by_key(cx: &mut Cx, space: &'static str, name: &Str) -> Cell {
    let (key, cells) = (key_of(space, name), &cx.state::<State>().cells);
    if let Some(known) = cells.borrow().get(&(space, key.clone())) {
        return known.clone();
    }
    let cell = from_library(cx, space, &key.lossy()).map_or_else(|| cx.environment_slot(), Cell::watchable);
    cells.borrow_mut().entry((space, key)).or_insert(cell).clone()
}

/// The cell of a function's static variable. A method of a trait has one in each class.
pub(crate) fn static_cell(cx: &mut Cx, unit: &Linked, key: &Str, scope: Option<&Type>) -> Cell {
    cell(cx, STATICS, &format!("{unit:p} {:x} {key}", scope.map_or(0, |scope| scope.shape.address())).into())
}

/// The value of a constant. Using one that is deprecated is reported.
pub fn constant(cx: &mut Cx, name: &Str) -> Result<Option<Value>> {
    match session(cx).deprecated_constants.get(&key_of(CONSTANTS, name)).cloned() {
        Some((value, warning)) => errors::warn(cx, errors::Level::UserDeprecated, warning).map(|()| Some(value)),
        None if let Some(value) = declared(cx, CONSTANTS, name) => Ok(Some(value)),
        None if let Some((name, value, since)) = deprecated_in_library(cx, name) => {
            errors::warn(cx, errors::Level::Deprecated, format!("Constant {name} is deprecated since {since}"))
                .map(|()| Some(value()))
        }
        None => Ok(None),
    }
}

pub fn deprecated_in_library(cx: &mut Cx, name: &Str) -> Option<DeprecatedConstant> {
    #[derive(Default)]
    struct All(std::cell::OnceCell<HashMap<Str, DeprecatedConstant>>);
    let constants = cx.state::<State>().host().libraries.iter().flat_map(|library| library.deprecated_constants);
    cx.state::<All>().0.get_or_init(|| constants.map(|it| (it.0.into(), *it)).collect()).get(name).copied()
}

pub fn is_constant(cx: &mut Cx, name: &Str) -> bool {
    session(cx).deprecated_constants.contains_key(&key_of(CONSTANTS, name))
        || declared(cx, CONSTANTS, name).is_some()
        || deprecated_in_library(cx, name).is_some()
}

/// What a name is declared as, without autoloading.
pub fn declared(cx: &mut Cx, space: &'static str, name: &Str) -> Option<Value> {
    cell(cx, space, name).get(cx).if_set().cloned()
}

/// The words for where a function or a class of the program is declared.
fn previously(known: &Value) -> String {
    let function = known.payload::<Function>().and_then(|it| Some((it.code.linked?, it.code.proto.line)));
    let class = Type::from_value(known).and_then(Type::meta::<class::Class>).map(|meta| (meta.unit, meta.plan.line));
    let place = function.or(class).filter(|(unit, _)| !class::is_library(unit));
    place.map(|(unit, line)| format!(" (previously declared in {}:{line})", unit.unit.path)).unwrap_or_default()
}

/// The complaint about declaring a name that is taken.
pub fn redeclaration(name: &Str, new: &Value, known: &Value) -> String {
    let subject = Type::from_value(new)
        .map_or(format!("function {name}()"), |class| format!("{} {name}", class::kind_word(class::modifiers(class))));
    format!("Cannot redeclare {subject}{}", previously(known))
}

/// Declares a function, class or constant, and says whether the name was free.
pub fn declare(cx: &mut Cx, space: &'static str, name: &Str, value: Value) -> Result<bool> {
    let cell = cell(cx, space, name);
    if space == CONSTANTS && (is_constant(cx, name) || *name == "__COMPILER_HALT_OFFSET__") {
        let message = format!("Constant {name} already defined, this will be an error in PHP 9");
        return errors::warn(cx, errors::Level::Warning, message).map(|()| false);
    } else if let Some(message) = cell.get(cx).if_set().map(|known| redeclaration(name, &value, known)) {
        return Err(errors::fatal_at(cx, errors::Level::CompileError, &message, errors::location(cx)));
    }
    cell.set(cx, value);
    session(cx).declared.push((space, restored(name)));
    Ok(true)
}

fn foreign(cx: &mut Cx, name: &Str) -> Result<Option<Value>> {
    (cx.state::<State>().host().foreign_name)(cx, name.lossy().trim_start_matches('\\'))
}

/// A function by name, which may be another language's.
pub fn find_function(cx: &mut Cx, name: &Str) -> Result<Option<Value>> {
    if let Some(function) = declared(cx, FUNCTIONS, name) {
        return Ok(Some(function));
    }
    crate::deferred::declare_now(cx, FUNCTIONS, name)?;
    declared(cx, FUNCTIONS, name).map_or_else(|| foreign(cx, name), |function| Ok(Some(function)))
}

/// Asks the autoloaders in turn until one has declared a class. They may add or remove others meanwhile.
pub fn call_autoloaders(cx: &mut Cx, name: &Str) -> Result<()> {
    let (cell, mut next) = (cell(cx, CLASSES, name), 0);
    while let Some(loader) = session(cx).autoloaders.get(next).map(|loader| loader.callee.clone()) {
        crate::callable::call(cx, &loader, &[name.into()])?;
        next = session(cx).autoloaders.iter().position(|other| other.callee.is(&loader)).map_or(next, |at| at + 1);
        if !cell.get(cx).is_unset() {
            break;
        }
    }
    Ok(())
}

fn autoload(cx: &mut Cx, name: &Str) -> Result<()> {
    crate::deferred::declare_now(cx, CLASSES, name)?;
    let (cell, name) =
        (cell(cx, CLASSES, name), restored(name.slice(usize::from(name.starts_with(b"\\"))..name.len())));
    let is_name = !name.is_empty()
        && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'\\' | 0x80..));
    if !cell.get(cx).is_unset() || !is_name || !session(cx).autoloading.insert(lowercase(&name)) {
        return Ok(());
    }
    let outcome = call_autoloaders(cx, &name);
    session(cx).autoloading.remove(&lowercase(&name));
    outcome
}

/// A class by name, without asking the autoloaders.
pub fn loaded_class(cx: &mut Cx, name: &Str) -> Result<Option<Value>> {
    match declared(cx, CLASSES, name) {
        None => Ok(foreign(cx, name)?.filter(|found| Type::from_value(found).is_some())),
        class => Ok(class),
    }
}

/// A class by name, which is autoloaded if need be.
pub fn find_class(cx: &mut Cx, name: &Str) -> Result<Option<&'static Type>> {
    let cell = cell(cx, CLASSES, name);
    if cell.get(cx).is_unset() {
        autoload(cx, name)?;
    }
    match cell.get(cx).if_set() {
        Some(class) => Ok(Type::from_value(class)),
        None => Ok(foreign(cx, name)?.as_ref().and_then(Type::from_value)),
    }
}

/// A class of the library.
pub fn builtin_class(cx: &mut Cx, name: &str) -> &'static Type {
    declared(cx, CLASSES, &name.into()).as_ref().and_then(Type::from_value).expect("the library has this class")
}

/// Whether a value is an instance of a class or an interface of the library.
pub fn is_instance(value: &Value, name: &str) -> bool {
    Type::of(value).is_some_and(|own| class::derives_from(own, name))
}

/// A variable's cell in a table of variables, which gets the name if it lacks it.
pub fn variable(cx: &mut Cx, table: &Dict, name: &Str) -> Cell {
    let known = table.position_of(cx, name).and_then(|position| table.place_at(cx, position).as_cell().cloned());
    known.unwrap_or_else(|| {
        let cell = Cell::new(Value::UNSET);
        table.add(cx, name.hash_code(), name.into(), Value::cell(Tag::Var, cell.clone()));
        cell
    })
}

pub fn global(cx: &mut Cx, name: &Str) -> Cell {
    let globals = &cx.state::<State>().globals;
    variable(cx, globals, name)
}
