//! Casts, output, and the rarer operators.

use crate::errors::FATAL_LEVELS;
use crate::{arrays, convert, instance, iteration, settings, throw, trace};
use creole_heap::{Array, KeyRef, Object, Value};
use creole_vm::{Cx, Result, builtins};

#[builtins]
impl Extensions {
    #[name("php.echo")]
    #[quick(|cx, arguments| cx.output.write_quietly(arguments.first()?.as_str()?).then_some(Value::NULL))]
    fn echo(cx: &mut Cx, value: &Value) -> Result<()> {
        convert::to_string(cx, value).and_then(|text| cx.print(text))
    }

    /// Adds an iterable's elements as `...` does: integer keys are renumbered, and string keys kept.
    #[name("php.unpack_into")]
    fn unpack_into(cx: &mut Cx, mut array: Array, items: &Value) -> Result<Array> {
        if crate::scope::is_in_constant(cx) && !arrays::is_array(items) {
            throw!(cx, "Error", "Only arrays can be unpacked in constant expression");
        } else if !iteration::is_iterable(cx, items) {
            let (class, given) =
                (if items.as_object().is_some() { "TypeError" } else { "Error" }, convert::value_name(items));
            return Err(crate::throw_error(
                cx,
                class,
                format!("Only arrays and Traversables can be unpacked, {given} given"),
            ));
        }
        iteration::for_each(cx, items, |cx, key, value| {
            match KeyRef::of(&key) {
                Some(key @ KeyRef::Str(_)) => array.insert(key, value),
                Some(_) if array.push(value) => {}
                Some(_) => {
                    throw!(cx, "Error", "Cannot add element to the array as the next element is already occupied")
                }
                None => throw!(cx, "Error", "Keys must be of type int|string during array unpacking"),
            }
            Ok(())
        })?;
        Ok(array)
    }

    /// An array with the keys of another, and these values in turn.
    #[name("php.keyed")]
    fn keyed(mut array: Array, values: &[Value]) -> Array {
        (0..array.len()).zip(values).for_each(|(position, value)| *array.value_at_mut(position) = value.clone());
        array
    }

    #[name("php.xor")]
    fn xor(cx: &mut Cx, left: &Value, right: &Value) -> Result<bool> {
        Ok(convert::cast_to_bool(cx, left)? != convert::cast_to_bool(cx, right)?)
    }

    #[name("php.to_int")]
    #[quick(crate::quick::to_int)]
    fn to_int(cx: &mut Cx, value: &Value) -> Result<i64> {
        convert::to_int(cx, value)
    }

    #[name("php.to_float")]
    fn to_float(cx: &mut Cx, value: &Value) -> Result<f64> {
        convert::to_float(cx, value)
    }

    #[name("php.to_array")]
    fn to_array(cx: &mut Cx, value: &Value) -> Result<Array> {
        convert::report_nan(cx, value, "array").and_then(|()| arrays::to_array(cx, value))
    }

    #[name("php.to_object")]
    fn to_object(cx: &mut Cx, value: &Value) -> Result<Object> {
        convert::report_nan(cx, value, "object").and_then(|()| instance::to_object(cx, value))
    }

    #[name("php.unmatched")]
    fn unmatched(cx: &mut Cx, subject: &Value) -> Result<()> {
        let shown = trace::literal(cx, subject).filter(|_| !settings::of(cx).traces_ignore_arguments);
        throw!(
            cx,
            "UnhandledMatchError",
            "Unhandled match case {}",
            shown.unwrap_or_else(|| format!("of type {}", convert::type_name(subject)))
        )
    }

    /// Starts `@`, and gives what its end must restore.
    #[name("php.silence")]
    fn silence(cx: &mut Cx) -> i64 {
        let levels = &mut settings::of(cx).error_reporting;
        std::mem::replace(levels, *levels & FATAL_LEVELS)
    }

    /// Ends `@`, unless the program has chosen other levels meanwhile.
    #[name("php.unsilence")]
    fn unsilence(cx: &mut Cx, before: i64) {
        let levels = &mut settings::of(cx).error_reporting;
        if *levels & !FATAL_LEVELS == 0 && before & !FATAL_LEVELS != 0 {
            *levels = before;
        }
    }

    /// Counts a statement under `declare(ticks=…)`.
    #[name("php.tick")]
    fn tick(cx: &mut Cx, interval: i64) -> Result<()> {
        let session = crate::session(cx);
        session.ticks = (session.ticks + 1) % interval;
        let mut position = if session.ticks == 0 && session.running_tick.is_none() { 0 } else { usize::MAX };
        while let Some((function, arguments)) = crate::session(cx).tick_functions.get(position).cloned() {
            crate::session(cx).running_tick = Some(position);
            let outcome = crate::callable::call(cx, &function, &arguments);
            crate::session(cx).running_tick = None;
            position += outcome.map(|_| 1)?;
        }
        Ok(())
    }

    /// Refuses the objects that a constant expression may not look into.
    #[name("php.constant_holder")]
    fn constant_holder(cx: &mut Cx, holder: &Value, is_property: bool) -> Result<()> {
        match holder.as_object() {
            Some(_) if !is_property => throw!(cx, "Error", "Cannot use [] on objects in constant expression"),
            Some(_) if crate::enums::case_name(cx, holder).is_none() => {
                throw!(cx, "Error", "Fetching properties on non-enums in constant expressions is not allowed")
            }
            _ => Ok(()),
        }
    }

    #[name("php.working_folder")]
    fn working_folder() -> String {
        std::env::current_dir().unwrap_or_default().to_string_lossy().into()
    }
}
