//! Functions, classes, constants and global variables, by name.
//!
//! Each name has one cell for the life of the worker. A program's declarations fill cells that the end of its
//! environment empties; the library's stay filled.

use crate::state::session;
use crate::{PHP, State, class, errors};
use creole_heap::{Cell, Dict, Str, Tag, Value};
use creole_vm::{Cx, Result, Space, Type};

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
        load: Some(|cx, name| load_foreign(cx, FUNCTIONS, name)),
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
    Space { name: STATICS, language: &PHP, cell: |cx, _, name| cell(cx, STATICS, name), load: None, bind: None },
    Space { name: VARIABLES, language: &PHP, cell: |cx, _, name| global(cx, name), load: None, bind: None },
];

pub fn lowercase(name: &Str) -> Str {
    if name.iter().any(u8::is_ascii_uppercase) { name.to_ascii_lowercase().into() } else { name.clone() }
}

fn from_library(cx: &mut Cx, space: &str, key: &str) -> Option<Value> {
    let state = cx.state::<State>();
    let libraries = &state.host().libraries;
    match space {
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

/// The cell of a function, class, constant or static variable. It is unset while the name is not declared.
pub fn cell(cx: &mut Cx, space: &'static str, name: &Str) -> Cell {
    let name = if name.starts_with(b"\\") { name.slice(1..name.len()) } else { name.clone() };
    let key = match (space, name.iter().rposition(|&byte| byte == b'\\')) {
        (FUNCTIONS | CLASSES, _) => lowercase(&name),
        (CONSTANTS, Some(last)) => [&name[..last].to_ascii_lowercase(), &name[last..]].concat().into(),
        _ => name,
    };
    let cells = &cx.state::<State>().cells;
    if let Some(known) = cells.borrow().get(&(space, key.clone())) {
        return known.clone();
    }
    let cell = from_library(cx, space, &key.lossy()).map_or_else(|| cx.environment_slot(), Cell::watchable);
    cells.borrow_mut().entry((space, key)).or_insert(cell).clone()
}

/// What a name is declared as, without autoloading.
pub fn declared(cx: &mut Cx, space: &'static str, name: &Str) -> Option<Value> {
    cell(cx, space, name).get(cx).if_set().cloned()
}

/// Declares a function, class or constant, and says whether the name was free.
pub fn declare(cx: &mut Cx, space: &'static str, name: &Str, value: Value) -> Result<bool> {
    let cell = cell(cx, space, name);
    match (cell.get(cx).is_unset(), space) {
        (true, _) => cell.set(cx, value),
        (false, CONSTANTS) => {
            return errors::warn(
                cx,
                errors::Level::Warning,
                format!("Constant {name} already defined, this will be an error in PHP 9"),
            )
            .map(|()| false);
        }
        (false, FUNCTIONS) => return Err(errors::fatal(cx, format!("Cannot redeclare function {name}()"))),
        (false, _) => return Err(errors::fatal(cx, format!("Cannot redeclare class {name}"))),
    }
    Ok(true)
}

fn load_foreign(cx: &mut Cx, space: &'static str, name: &Str) -> Result<()> {
    if let Some(found) = (cx.state::<State>().host().foreign_name)(cx, name.lossy().trim_start_matches('\\'))? {
        cell(cx, space, name).set(cx, found);
    }
    Ok(())
}

fn autoload(cx: &mut Cx, name: &Str) -> Result<()> {
    let (cell, key, name) =
        (cell(cx, CLASSES, name), lowercase(name), Str::from(name.lossy().trim_start_matches('\\')));
    if !cell.get(cx).is_unset() || !session(cx).autoloading.insert(key.clone()) {
        return Ok(());
    }
    let outcome = session(cx).autoloaders.clone().iter().try_for_each(|loader| match cell.get(cx).is_unset() {
        true => crate::callable::call(cx, loader, &[(&name).into()]).map(drop),
        false => Ok(()),
    });
    session(cx).autoloading.remove(&key);
    outcome.and_then(|()| if cell.get(cx).is_unset() { load_foreign(cx, CLASSES, &name) } else { Ok(()) })
}

/// A class by name, which is autoloaded if need be.
pub fn find_class(cx: &mut Cx, name: &Str) -> Result<Option<&'static Type>> {
    autoload(cx, name)?;
    Ok(declared(cx, CLASSES, name).as_ref().and_then(Type::from_value))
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

/// The table of the calling function's variables. Only a function that names `compact`, `extract` and their like has one.
pub fn caller_variables(cx: &Cx) -> Option<Dict> {
    let frame = cx.guest_frame()?;
    frame.registers(cx)[frame.code().proto.locals.iter().position(|name| name == ".variables")?].as_dict().cloned()
}
