//! Declarations, as a program reaches them.

use crate::errors::{Level, fatal_at};
use crate::state::session;
use crate::{attributes, class, compose, names, scope, variance};
use creole_bytecode::Initial;
use creole_heap::{Str, Value};
use creole_vm::{Cx, Result, Type, builtins};

/// When a class is declared: before its file runs, or where it stands unless that has happened.
const EARLY: i64 = 0;
const UNLESS_EARLY: i64 = 1;

#[builtins]
impl Extensions {
    #[name("php.declare")]
    fn declare(cx: &mut Cx, space: Str, name: Str, value: Value) -> Result<()> {
        let space =
            [names::FUNCTIONS, names::CLASSES].into_iter().find(|known| space == *known).unwrap_or(names::CONSTANTS);
        Type::from_value(&value).map(|class| class.foreign_name.replace(Some(name.to_string())));
        names::declare(cx, space, &name, value).map(drop)
    }

    #[name("php.declare_function")]
    fn declare_function(cx: &mut Cx, index: i64) -> Result<()> {
        let code = scope::unit(cx).code(cx, index as u32, None)?;
        let function = cx.function(code, Vec::new());
        names::declare(cx, names::FUNCTIONS, &(&code.proto.name).into(), function).map(drop)
    }

    /// The attribute's arguments are an array, or the number of the function that gives one.
    #[name("php.declare_deprecated")]
    fn declare_deprecated(cx: &mut Cx, name: Str, value: Value, arguments: Value) -> Result<()> {
        if names::is_constant(cx, &name) {
            return names::declare(cx, names::CONSTANTS, &name, value).map(drop);
        }
        let arguments = match arguments.as_int() {
            Some(index) => class::evaluate(cx, scope::unit(cx), &Initial::Function(index as u32), None)?,
            None => arguments,
        };
        let warning = attributes::deprecation(cx, &format!("Constant {name}"), &arguments)?;
        session(cx).deprecated_constants.insert(name, (value, warning));
        Ok(())
    }

    #[name("php.declare_class")]
    fn declare_class(cx: &mut Cx, index: i64, moment: i64) -> Result<()> {
        let (unit, index) = (scope::unit(cx), index as usize);
        let (plan, name) = (&unit.unit.classes[index], Str::from(&unit.unit.classes[index].name));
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
