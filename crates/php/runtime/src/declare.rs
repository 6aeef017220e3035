//! Declarations, as a program reaches them.

use crate::errors::{Level, fatal_at};
use crate::state::session;
use crate::{attributes, class, compose, names, scope, variance};
use creole_heap::{Cell, HashMap, Str, Value};
use creole_vm::{Cx, Fault, Result, Type, builtins};
use std::cell::RefCell;

/// When a class is declared: before its file runs, or where it stands unless that has happened.
const EARLY: i64 = 0;
const UNLESS_EARLY: i64 = 1;

/// The name, the cell and the value of each function that an environment has declared, by its unit and its number.
#[derive(Default)]
struct EarlierFunctions(RefCell<HashMap<(usize, u32), Declared>>);

type Declared = (Str, Cell, Value);

/// Declares what a box or a constant's expression has made.
pub(crate) fn declare_foreign(cx: &mut Cx, space: &Str, name: &Str, value: Value) -> Result<()> {
    let space =
        [names::FUNCTIONS, names::CLASSES].into_iter().find(|known| space == *known).unwrap_or(names::CONSTANTS);
    Type::from_value(&value)
        .filter(|_| space == names::CLASSES)
        .map(|class| class.foreign_name.replace(Some(names::as_in_unit(name))));
    names::declare(cx, space, name, value).map(drop)
}

#[builtins]
impl Extensions {
    #[name("php.declare")]
    fn declare(cx: &mut Cx, space: Str, name: Str, value: Value) -> Result<()> {
        declare_foreign(cx, &space, &name, value)
    }

    #[name("php.declare_function")]
    fn declare_function(cx: &mut Cx, index: i64) -> Result<()> {
        let (unit, index) = (scope::unit(cx), index as u32);
        let (earlier, key) = (&cx.state::<EarlierFunctions>().0, (std::ptr::from_ref(unit).addr(), index));
        if let Some((name, cell, function)) = earlier.borrow().get(&key).filter(|(_, cell, _)| cell.get(cx).is_unset())
        {
            cell.set(cx, function.clone());
            session(cx).declared.push((names::FUNCTIONS, name.clone()));
            return Ok(());
        }
        if !unit.unit.has_detached(index) {
            return Err(cx.fault(Fault::BadCode));
        }
        let code = unit.code(cx, index, None)?;
        let (name, function) = (Str::from(&code.proto.name), cx.function(code, Vec::new()));
        names::declare(cx, names::FUNCTIONS, &name, function.clone())?;
        if cx.is_reused {
            let cell = names::cell(cx, names::FUNCTIONS, &name);
            earlier.borrow_mut().insert(key, (names::restored(&name), cell, function));
        }
        Ok(())
    }

    /// Declares a constant, whose attributes are those of a function of the unit.
    #[name("php.declare_with_attributes")]
    fn declare_with_attributes(cx: &mut Cx, name: Str, value: Value, bearer: i64) -> Result<()> {
        if names::is_constant(cx, &name) {
            return names::declare(cx, names::CONSTANTS, &name, value).map(drop);
        }
        let (unit, key) = (scope::unit(cx), names::key_of(names::CONSTANTS, &name));
        let notes =
            &unit.unit.functions.get(bearer as usize).ok_or_else(|| cx.fault(Fault::BadCode))?.declaration.notes;
        session(cx).constant_notes.insert(key.clone(), (unit, notes));
        let Some(attribute) = notes.attribute("Deprecated") else {
            return names::declare(cx, names::CONSTANTS, &name, value).map(drop);
        };
        let arguments = class::evaluate(cx, unit, &attribute.arguments, None)?;
        let warning = attributes::deprecation(cx, &format!("Constant {name}"), &arguments)?;
        session(cx).deprecated_constants.insert(key, (value, warning));
        Ok(())
    }

    #[name("php.declare_class")]
    fn declare_class(cx: &mut Cx, index: i64, moment: i64) -> Result<()> {
        let (unit, index) = (scope::unit(cx), index as usize);
        let plan = compose::plan_at(cx, unit, index)?;
        let name = names::restored(&plan.name);
        if let Some(known) = names::declared(cx, names::CLASSES, &name) {
            let is_this =
                |class: &&Type| class.meta::<class::Class>().is_some_and(|meta| std::ptr::eq(meta.plan, plan));
            return match (Type::from_value(&known).filter(is_this), moment) {
                (Some(class), UNLESS_EARLY) => variance::verify(cx, class, true),
                (None, EARLY) => Ok(()),
                _ => Err(fatal_at(
                    cx,
                    Level::CompileError,
                    &names::redeclaration(&name, &known, &known),
                    (&unit.unit.path, plan.line),
                )),
            };
        }
        session(cx).linking.0.push(names::lowercase(&name));
        let class = compose::class_of(cx, unit, index, moment == EARLY);
        session(cx).linking.0.pop();
        let Some(class) = class? else { return Ok(()) };
        names::declare(cx, names::CLASSES, &name, class.value().clone())?;
        let waiting = std::mem::take(&mut session(cx).linking.1);
        waiting.into_iter().try_for_each(|other| variance::verify(cx, other, true))?;
        variance::verify(cx, class, moment != EARLY)
    }

    /// A class that gets no name in PHP's table from this.
    #[name("php.compose")]
    fn compose(cx: &mut Cx, index: i64) -> Result<Value> {
        let class = compose::class_of(cx, scope::unit(cx), index as usize, false)?.expect("its relatives are loaded");
        if let Some(unique) = class.foreign_name.borrow().as_ref().filter(|name| name.contains('\0')) {
            let is_new = names::declared(cx, names::CLASSES, &unique.into()).is_none();
            names::cell(cx, names::CLASSES, &unique.into()).set(cx, class.value().clone());
            is_new.then(|| session(cx).declared.push((names::CLASSES, unique.into())));
        }
        variance::verify(cx, class, true).map(|()| class.value().clone())
    }
}
