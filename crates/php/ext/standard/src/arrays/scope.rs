//! `compact` and `extract`.

use super::Trail;
use creole_heap::{Array, Dict, KeyRef, Str, Tag, Value};
use creole_php_runtime::{arrays, convert, errors, names, throw, throw_error};
use creole_php_support::{change_array, referenced_array, resolved, value_error, warning};
use creole_vm::{Cx, Reference, Result, builtins};

const SKIP: i64 = 1;
const PREFIX_SAME: i64 = 2;
const PREFIX_ALL: i64 = 3;
const PREFIX_INVALID: i64 = 4;
const PREFIX_IF_EXISTS: i64 = 5;
const IF_EXISTS: i64 = 6;
const REFS: i64 = 256;

fn variables(cx: &mut Cx) -> Result<Dict> {
    let is_direct = cx.frames().nth(1).is_some_and(|caller| caller.code().builtin.is_none());
    match creole_php_runtime::scope::variables(cx).filter(|_| is_direct) {
        Some(table) => Ok(table),
        None => throw!(cx, "Error", "Cannot call {}() dynamically", errors::current_function(cx)),
    }
}

fn is_identifier(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80)
}

fn gather(
    cx: &mut Cx,
    trail: &mut Trail,
    (table, number): (&Dict, usize),
    name: &Value,
    into: &mut Array,
) -> Result<()> {
    if let Some(names) = arrays::as_array(cx, name)? {
        let finished = trail.inside(cx, name, |cx, trail| {
            names.values().try_for_each(|name| gather(cx, trail, (table, number), &resolved(cx, name), into))
        })?;
        return finished.ok_or_else(|| throw_error(cx, "Error", "Recursion detected"));
    }
    let Some(name) = convert::string_of(name) else {
        return warning(
            cx,
            format!("Argument #{number} must be string or array of strings, {} given", convert::value_name(name)),
        );
    };
    match table.get(cx, name).and_then(Value::if_set) {
        Some(value) => into.insert(name, value),
        None if name == "this" => {
            creole_php_runtime::scope::this(cx).into_iter().for_each(|this| into.insert(name, this))
        }
        None => warning(cx, format!("Undefined variable ${name}"))?,
    }
    Ok(())
}

#[builtins]
impl Functions {
    fn compact(cx: &mut Cx, var_name: &Value, var_names: &[Value]) -> Result<Array> {
        let (table, mut array) = (variables(cx)?, Array::new());
        for (number, name) in (1..).zip(std::iter::once(var_name).chain(var_names)) {
            gather(cx, &mut Trail::default(), (&table, number), name, &mut array)?;
        }
        Ok(array)
    }

    fn extract(cx: &mut Cx, array: Reference, #[default(0)] flags: i64, prefix: Option<Str>) -> Result<usize> {
        let (binds, mode) = (flags & REFS != 0, flags & !REFS);
        referenced_array(cx, &array)?;
        match (mode, &prefix) {
            (..0 | 7.., _) => return Err(value_error(cx, 1, "must be a valid extract type")),
            (PREFIX_SAME..=PREFIX_IF_EXISTS, None) => {
                return Err(value_error(cx, 2, "is required when using this extract type"));
            }
            (_, Some(prefix)) if !prefix.is_empty() && !is_identifier(prefix) => {
                return Err(value_error(cx, 2, "must be a valid identifier"));
            }
            _ => {}
        }
        if binds {
            change_array(cx, &array, |_, array| {
                let positions: Vec<_> =
                    std::iter::successors(array.at(0), |it| array.at(it.0 + 1)).map(|it| it.0).collect();
                positions.into_iter().for_each(|position| drop(array.value_at_mut(position).make_reference()));
            })?;
        }
        let (table, source, prefix, mut count) =
            (variables(cx)?, referenced_array(cx, &array)?, prefix.unwrap_or_default(), 0);
        for (key, element) in source.iter() {
            let name = convert::to_string(cx, &key.into())?;
            let exists = name == "this" || table.get(cx, &name).is_some_and(|value| !value.is_unset());
            let takes_prefix = match mode {
                PREFIX_ALL if !name.is_empty() => true,
                PREFIX_INVALID => !is_identifier(&name) || name == "this",
                _ if matches!(key, KeyRef::Int(_)) => continue,
                SKIP if exists => continue,
                IF_EXISTS | PREFIX_IF_EXISTS if !exists || name == "this" => continue,
                _ => exists && matches!(mode, PREFIX_SAME | PREFIX_IF_EXISTS),
            };
            let name = if takes_prefix { [&prefix[..], &name].join(&b'_').into() } else { name };
            if name == "this" {
                throw!(cx, "Error", "Cannot re-assign $this");
            }
            if is_identifier(&name) && name != "GLOBALS" {
                let (variable, value) = (names::variable(cx, &table, &name), resolved(cx, element));
                if binds && element.tag() == Tag::Ref {
                    *variable.raw_mut(cx) = element.clone()
                } else {
                    variable.set(cx, value)
                }
                count += 1;
            }
        }
        Ok(count)
    }
}
