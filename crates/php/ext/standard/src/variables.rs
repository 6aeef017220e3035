//! The types of values, and conversions between them.

use creole_heap::{Kind, Str, Value};
use creole_php_runtime::{arrays, callable, class, convert, iteration, names, resource, throw};
use creole_php_support::text::{Scanner, is_space};
use creole_php_support::{assign, resolved, value_error};
use creole_vm::{Bound, Cx, Function, Reference, Result, Type, builtins};

/// The class, or the class's name, and the method that an array names.
fn method_pair(cx: &mut Cx, value: &Value) -> Result<Option<(Str, Str)>> {
    let parts = arrays::as_array(cx, value)?.filter(|pair| pair.len() == 2);
    Ok(parts.and_then(|pair| {
        let (holder, method) = (resolved(cx, pair.get(0)?), resolved(cx, pair.get(1)?));
        let class = Type::of(&holder).map(class::shown_name).or(holder.as_str().cloned())?;
        Some((class, method.as_str()?.clone()))
    }))
}

pub fn callable_name(cx: &mut Cx, value: &Value) -> Result<Str> {
    let function = value.payload::<Bound>().map_or(value, |bound| &bound.function).payload::<Function>();
    Ok(match (method_pair(cx, value)?, function, Type::of(value)) {
        (Some((class, method)), ..) => [&class[..], &method].join(&b"::"[..]).into(),
        (_, Some(Function { code, .. }), _) if code.proto.name.starts_with('{') => (&code.proto.name).into(),
        (_, Some(function), _) => (&function.code.proto.qualified_name).into(),
        (.., Some(class)) if resource::of(value).is_none() => format!("{}::__invoke", class::name(class)).into(),
        _ if arrays::is_array(value) => "Array".into(),
        _ => convert::to_string(cx, value)?,
    })
}

fn parse_in_base(text: &[u8], base: i64) -> i64 {
    let mut scanner = Scanner::new(text);
    scanner.take_while(is_space);
    let is_negative = scanner.minus();
    let mut prefixes = [("0x", 16), ("0b", 2), ("0o", 8), ("0", 8), ("", 10)].into_iter();
    let base =
        prefixes.find(|&(prefix, own)| (base == 0 || base == own) && scanner.eat_word(prefix)).map_or(base, |it| it.1);
    if !(2..=36).contains(&base) {
        return 0;
    }
    let digits = scanner.rest.iter().map_while(|&byte| char::from(byte).to_digit(base as u32)).map(i64::from);
    digits.fold(0, |number, digit| number.saturating_mul(base).saturating_add(if is_negative { -digit } else { digit }))
}

#[builtins]
impl Functions {
    fn gettype(value: &Value) -> &'static str {
        match (value.kind(), resource::of(value)) {
            (Kind::Null | Kind::Unset, _) => "NULL",
            (Kind::Bool(_), _) => "boolean",
            (Kind::Int(_), _) => "integer",
            (Kind::Float(_), _) => "double",
            (Kind::Str(_) | Kind::Bytes(_), _) => "string",
            (_, Some(resource)) if resource.is_open() => "resource",
            (_, Some(_)) => "resource (closed)",
            (Kind::Object(_), _) => "object",
            _ => "array",
        }
    }

    fn get_debug_type(value: &Value) -> Str {
        match resource::of(value) {
            Some(resource) => {
                format!("resource ({})", if resource.is_open() { resource.kind() } else { "closed" }).into()
            }
            None => {
                creole_php_runtime::names::restored(convert::type_name(value).split('\0').next().unwrap_or_default())
            }
        }
    }

    fn settype(cx: &mut Cx, var: Reference, type_: Str) -> Result<bool> {
        let value = var.0.get(cx).clone();
        let target = type_.to_ascii_lowercase();
        if let Some(target) = ["array", "object", "null"].into_iter().find(|it| it.as_bytes() == target) {
            convert::report_nan(cx, &value, target)?;
        }
        let converted = match &target[..] {
            b"int" | b"integer" => convert::to_int(cx, &value)?.into(),
            b"float" | b"double" => convert::to_float(cx, &value)?.into(),
            b"bool" | b"boolean" => convert::cast_to_bool(cx, &value)?.into(),
            b"string" => convert::to_string(cx, &value)?.into(),
            b"array" => arrays::to_array(cx, &value)?.into(),
            b"object" => creole_php_runtime::instance::to_object(cx, &value)?.into(),
            b"null" => Value::NULL,
            b"resource" => throw!(cx, "ValueError", "Cannot convert to resource type"),
            _ => return Err(value_error(cx, 1, "must be a valid type")),
        };
        assign(cx, Some(&var), converted);
        Ok(true)
    }

    fn intval(cx: &mut Cx, value: &Value, #[default(10)] base: i64) -> Result<i64> {
        convert::string_of(value)
            .filter(|_| base != 10)
            .map_or_else(|| convert::to_int(cx, value), |text| Ok(parse_in_base(text, base)))
    }

    #[name("floatval")]
    #[name("doubleval")]
    fn floatval(cx: &mut Cx, value: &Value) -> Result<f64> {
        convert::to_float(cx, value)
    }

    fn boolval(cx: &mut Cx, value: &Value) -> Result<bool> {
        convert::cast_to_bool(cx, value)
    }

    fn strval(cx: &mut Cx, value: &Value) -> Result<Str> {
        convert::to_string(cx, value)
    }

    fn is_null(value: &Value) -> bool {
        value.is_null()
    }

    fn is_bool(value: &Value) -> bool {
        value.as_bool().is_some()
    }

    #[name("is_int")]
    #[name("is_integer")]
    #[name("is_long")]
    fn is_int(value: &Value) -> bool {
        value.as_int().is_some()
    }

    #[name("is_float")]
    #[name("is_double")]
    fn is_float(value: &Value) -> bool {
        value.as_float().is_some()
    }

    fn is_string(value: &Value) -> bool {
        convert::string_of(value).is_some()
    }

    fn is_array(value: &Value) -> bool {
        arrays::is_array(value)
    }

    fn is_object(value: &Value) -> bool {
        value.as_object().is_some() && resource::of(value).is_none()
    }

    fn is_resource(value: &Value) -> bool {
        resource::of(value).is_some_and(|resource| resource.is_open())
    }

    fn is_scalar(value: &Value) -> bool {
        matches!(value.kind(), Kind::Bool(_) | Kind::Int(_) | Kind::Float(_) | Kind::Str(_) | Kind::Bytes(_))
    }

    fn is_numeric(value: &Value) -> bool {
        Self::is_int(value)
            || Self::is_float(value)
            || convert::string_of(value).is_some_and(|text| convert::numeric(text).is_some())
    }

    fn is_iterable(cx: &mut Cx, value: &Value) -> bool {
        arrays::is_array(value) || iteration::is_iterable(cx, value)
    }

    fn is_countable(cx: &mut Cx, value: &Value) -> Result<bool> {
        match convert::foreign(value) {
            Some(language) => Ok(language.rules.length(cx, value)?.is_some()),
            None => Ok(arrays::is_array(value) || names::is_instance(value, "Countable")),
        }
    }

    fn is_callable(
        cx: &mut Cx,
        value: &Value,
        #[default(false)] syntax_only: bool,
        callable_name: Option<Reference>,
    ) -> Result<bool> {
        if callable_name.is_some() {
            self::callable_name(cx, value).map(|name| assign(cx, callable_name.as_ref(), name))?;
        }
        Ok((syntax_only && (Self::is_string(value) || method_pair(cx, value)?.is_some()))
            || callable::resolve(cx, value)?.is_ok())
    }

    fn array_is_list(cx: &mut Cx, array: &Value) -> Result<bool> {
        let is_sequence = matches!(array.tag(), creole_heap::Tag::List | creole_heap::Tag::Tuple);
        Ok(is_sequence || creole_php_support::array_argument(cx, 0, array)?.is_list())
    }
}
