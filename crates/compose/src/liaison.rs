//! The VM's questions about values that cross, each passed to the file that answers it.

use crate::helpers::{call_glue, to_php, to_python};
use crate::{adapters, classes, generators, members, numbers};
use creole_bytecode::{BinaryOp, Constraint};
use creole_heap::{Dict, Tuple, Value};
use creole_php_runtime::{PHP, types};
use creole_python_runtime::types::descriptor::{CLASS_METHOD, Wrapped};
use creole_python_runtime::{PYTHON, attribute, class, import, iteration, mapping, protocol, type_of};
use creole_vm::{Cx, Found, Language, Liaison, LoopStart, Part, Recipe, Request, Result, Scalar, Type};
use std::cmp::Ordering;

pub struct Between;

impl Liaison for Between {
    fn member(&self, cx: &mut Cx, request: Request<'_>) -> Result<(Found, &'static Language)> {
        members::find(cx, request)
    }

    fn set_member(
        &self,
        cx: &mut Cx,
        request: Request<'_>,
        value: Value,
    ) -> Result<(Option<Recipe>, &'static Language)> {
        members::store(cx, request, value)
    }

    fn class_made(&self, cx: &mut Cx, class: &'static Type) -> Result<()> {
        if class.language == &PYTHON {
            return classes::adopt(cx, class);
        }
        adapters::add(cx, class);
        classes::heed_python_parents(cx, class)
    }

    fn instance_made(&self, cx: &mut Cx, instance: &Value) -> Result<()> {
        instance.as_object().map_or(Ok(()), |object| classes::complete(cx, object))
    }

    fn instantiator(&self, cx: &mut Cx, class: &'static Type) -> Option<Value> {
        classes::instantiator(cx, class)
    }

    fn is_instance(&self, cx: &mut Cx, value: &Value, wanted: &'static Type) -> Result<bool> {
        to_python(cx, value).and_then(|value| class::is_instance(cx, &value, wanted.value()))
    }

    fn counts_as(&self, cx: &mut Cx, own: &'static Type, wanted: &'static Type) -> bool {
        classes::counts_as(cx, own, wanted)
    }

    fn scalar(&self, cx: &mut Cx, object: &Value) -> Result<Option<Scalar>> {
        numbers::scalar(cx, object)
    }

    fn binary(&self, cx: &mut Cx, op: BinaryOp, in_place: bool, left: &Value, right: &Value) -> Result<Value> {
        numbers::binary(cx, op, in_place, left, right).and_then(|result| to_php(cx, result))
    }

    fn order(&self, cx: &mut Cx, left: &Value, right: &Value) -> Result<Option<Ordering>> {
        numbers::order(cx, left, right)
    }

    fn copy(&self, cx: &mut Cx, object: &Value) -> Result<Value> {
        import::call(cx, "copy", "copy", std::slice::from_ref(object)).and_then(|copy| to_php(cx, copy))
    }

    fn lend(&self, cx: &mut Cx, container: Value) -> creole_heap::Cell {
        creole_php_runtime::loan::from_caller(cx, container)
    }

    fn shared_method(&self, cx: &mut Cx, member: &Value) -> Option<(Value, bool)> {
        Some((member.payload::<Wrapped>()?.0.cloned(cx), CLASS_METHOD.is_instance(cx, member)))
    }

    fn iterate(&self, cx: &mut Cx, object: Value) -> Result<LoopStart> {
        let class = type_of(cx, &object);
        if let Some(current) = generators::take_current(cx, &object) {
            return call_glue(cx, "values", &[Tuple::new([current]).into(), object])
                .map(|rest| LoopStart::Over(rest, Part::Values));
        } else if ["keys", "__getitem__"].iter().any(|name| attribute::lookup(cx, class, name).is_none()) {
            return PYTHON.rules.iterate(cx, object);
        }
        let (keys, entries) = (attribute::call_method(cx, &object, "keys", &[])?, Dict::new());
        iteration::for_each(cx, &keys, |cx, key| {
            protocol::item(cx, &object, &key).and_then(|value| mapping::insert(cx, &entries, key, value))
        })?;
        Ok(LoopStart::Over(entries.into(), Part::Values))
    }

    fn check(&self, cx: &mut Cx, constraint: &Constraint, parameter: Option<usize>, value: Value) -> Result<Value> {
        let unit = creole_php_runtime::scope::unit(cx);
        for links in constraint.classes.iter().flatten() {
            // Only PHP's classes make declared types, and a name may turn out to be something else.
            let class = cx.resolve(unit, links, true)?.and_then(|(_, cell)| Type::from_value(cell.get(cx)));
            if class.is_none_or(|class| class.language != &PHP && class.foreign_name.borrow().is_none()) {
                return Ok(value);
            }
        }
        let given = to_php(cx, value.clone())?;
        let checked = types::check(cx, constraint, parameter, given.clone())?;
        if checked.is(&given) { Ok(value) } else { to_python(cx, &checked) }
    }
}
