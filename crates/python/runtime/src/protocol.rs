//! The operations that apply to any value, by way of its type's special methods or its own language.

use crate::attribute::{self, lookup};
use crate::native::{exact_payload, type_name};
use crate::types::object::{is_not_implemented, not_implemented};
use crate::types::set::Set;
use crate::types::{alias::Generic, class::TYPE, dict, list, tuple};
use crate::{PYTHON, bail, iteration, sequence, type_of, unbox};
use creole_bytecode::{BinaryOp, Comparison, UnaryOp};
use creole_heap::{Kind, Str, Tag, Value};
use creole_vm::{Cx, Language, Result, Type, quick};

/// The language whose protocols an object follows, unless that is Python.
#[inline]
pub fn foreign(value: &Value) -> Option<&'static Language> {
    Type::of(value).map(|class| class.ruler).filter(|language| *language != &PYTHON)
}

#[inline]
pub fn call(cx: &mut Cx, callee: &Value, arguments: &[Value]) -> Result<Value> {
    cx.call_positional(&PYTHON, callee, None, arguments)
}

/// Calls with one more argument in front.
#[inline]
pub fn call_with(cx: &mut Cx, callee: &Value, first: &Value, arguments: &[Value]) -> Result<Value> {
    cx.call_positional(&PYTHON, callee, Some(first), arguments)
}

/// Calls a member of the receiver's type, as a method.
#[inline]
pub fn call_member(cx: &mut Cx, member: &Value, receiver: &Value, arguments: &[Value]) -> Result<Value> {
    if attribute::is_method(member) {
        return call_with(cx, member, receiver, arguments);
    }
    let class = type_of(cx, receiver);
    attribute::bind(cx, member, Some(receiver), class).and_then(|bound| call(cx, &bound, arguments))
}

/// Calls a special method, if the receiver's type has it.
pub fn call_special(
    cx: &mut Cx,
    receiver: &Value,
    special: &'static str,
    arguments: &[Value],
) -> Result<Option<Value>> {
    let class = type_of(cx, receiver);
    // Setting one of these to `None` says that the class lacks it. Any other is called, and so fails.
    let may_be_withdrawn = || ["__hash__", "__iter__", "__reversed__", "__aiter__", "__fspath__"].contains(&special);
    lookup(cx, class, special)
        .filter(|member| !member.is_null() || !may_be_withdrawn())
        .map(|member| call_member(cx, &member, receiver, arguments))
        .transpose()
}

/// The operator's symbol, and its forward, reflected and in-place methods.
fn spellings(op: BinaryOp) -> [&'static str; 4] {
    match op {
        BinaryOp::Add | BinaryOp::Increment | BinaryOp::Concat => ["+", "__add__", "__radd__", "__iadd__"],
        BinaryOp::Sub | BinaryOp::Decrement | BinaryOp::Order => ["-", "__sub__", "__rsub__", "__isub__"],
        BinaryOp::Mul => ["*", "__mul__", "__rmul__", "__imul__"],
        BinaryOp::Div => ["/", "__truediv__", "__rtruediv__", "__itruediv__"],
        BinaryOp::Mod | BinaryOp::Rem => ["%", "__mod__", "__rmod__", "__imod__"],
        BinaryOp::FloorDiv => ["//", "__floordiv__", "__rfloordiv__", "__ifloordiv__"],
        BinaryOp::Pow => ["**", "__pow__", "__rpow__", "__ipow__"],
        BinaryOp::And => ["&", "__and__", "__rand__", "__iand__"],
        BinaryOp::Or => ["|", "__or__", "__ror__", "__ior__"],
        BinaryOp::Xor => ["^", "__xor__", "__rxor__", "__ixor__"],
        BinaryOp::Shl => ["<<", "__lshift__", "__rlshift__", "__ilshift__"],
        BinaryOp::Shr => [">>", "__rshift__", "__rrshift__", "__irshift__"],
        BinaryOp::MatMul => ["@", "__matmul__", "__rmatmul__", "__imatmul__"],
    }
}

fn attempt(cx: &mut Cx, receiver: &Value, special: &'static str, other: &Value) -> Result<Option<Value>> {
    Ok(call_special(cx, receiver, special, std::slice::from_ref(other))?.filter(|result| !is_not_implemented(result)))
}

/// Tries the left operand's method and the right one's, a subclass's first. `always` tries both even for one type.
pub fn dispatch(
    cx: &mut Cx,
    left: &Value,
    right: &Value,
    [forward, reflected]: [&'static str; 2],
    always: bool,
) -> Result<Option<Value>> {
    let (left_type, right_type) = (type_of(cx, left), type_of(cx, right));
    let differ = left_type != right_type;
    let mut inherits_reflected = || {
        lookup(cx, left_type, reflected).zip(lookup(cx, right_type, reflected)).is_some_and(|(old, new)| old.is(&new))
    };
    let right_first = differ && right_type.is_subtype(left_type) && (always || !inherits_reflected());
    if right_first && let Some(result) = attempt(cx, right, reflected, left)? {
        return Ok(Some(result));
    }
    // A builtin sequence joins or repeats only once the other operand has declined.
    if differ
        && !right_first
        && !always
        && right.as_object().is_some()
        && matches!(forward, "__add__" | "__mul__")
        && matches!(left.tag(), Tag::Str | Tag::Bytes | Tag::List | Tag::Tuple)
    {
        return attempt(cx, right, reflected, left)?
            .map_or_else(|| attempt(cx, left, forward, right), |result| Ok(Some(result)));
    }
    match attempt(cx, left, forward, right)? {
        None if !right_first && (differ || always) => attempt(cx, right, reflected, left),
        result => Ok(result),
    }
}

pub fn binary(cx: &mut Cx, op: BinaryOp, in_place: bool, left: &Value, right: &Value) -> Result<Value> {
    let [symbol, forward, reflected, updating] = spellings(op);
    if let Some(result) = quick::binary(op, left, right) {
        return Ok(result);
    }
    if let (BinaryOp::Add, Kind::Tuple(left), Kind::Tuple(right)) = (op, left.kind(), right.kind()) {
        return tuple::concatenate(cx, left, right).map(Value::from);
    }
    if let (BinaryOp::Add, false, Kind::List(left), Kind::List(right)) = (op, in_place, left.kind(), right.kind()) {
        return list::concatenate(cx, left, right).map(Value::from);
    }
    if in_place && let Some(result) = attempt(cx, left, updating, right)? {
        return Ok(result);
    }
    if let Some(result) = dispatch(cx, left, right, [forward, reflected], false)? {
        return Ok(result);
    }
    // A foreign class makes unions as any other does.
    let (is_foreign_class, metatype) =
        (|it: &Value| foreign(it).is_some() && Type::from_value(it).is_some(), TYPE.get(cx));
    for (class, other, special) in [(left, right, forward), (right, left, reflected)] {
        if op == BinaryOp::Or
            && is_foreign_class(class)
            && let Some(unite) = lookup(cx, metatype, special)
            && let Some(union) =
                Some(call(cx, &unite, &[class.clone(), other.clone()])?).filter(|it| !is_not_implemented(it))
        {
            return Ok(union);
        }
    }
    let (left_name, right_name) = (type_name(cx, left), type_name(cx, right));
    let is_sequence = |value: &Value| {
        matches!(unbox(value).kind(), Kind::Str(_) | Kind::List(_) | Kind::ListView(_) | Kind::Tuple(_))
    };
    let suffix = if in_place {
        "="
    } else if op == BinaryOp::Pow {
        " or pow()"
    } else {
        ""
    };
    match op {
        BinaryOp::Add if is_sequence(left) => {
            bail!(cx, TYPE_ERROR, "can only concatenate {left_name} (not \"{right_name}\") to {left_name}")
        }
        BinaryOp::Mul if is_sequence(left) => {
            bail!(cx, TYPE_ERROR, "can't multiply sequence by non-int of type '{right_name}'")
        }
        BinaryOp::Mul if is_sequence(right) => {
            bail!(cx, TYPE_ERROR, "can't multiply sequence by non-int of type '{left_name}'")
        }
        _ => {
            bail!(cx, TYPE_ERROR, "unsupported operand type(s) for {symbol}{suffix}: '{left_name}' and '{right_name}'")
        }
    }
}

pub fn unary(cx: &mut Cx, op: UnaryOp, operand: &Value) -> Result<Value> {
    let (symbol, special) = match op {
        UnaryOp::Not | UnaryOp::Truth => return Ok((truth(cx, operand)? == (op == UnaryOp::Truth)).into()),
        UnaryOp::Negate => ("-", "__neg__"),
        UnaryOp::Plus => ("+", "__pos__"),
        UnaryOp::Invert => ("~", "__invert__"),
    };
    match call_special(cx, operand, special, &[])? {
        Some(result) => Ok(result),
        None => bail!(cx, TYPE_ERROR, "bad operand type for unary {symbol}: '{}'", type_name(cx, operand)),
    }
}

/// A rich comparison.
pub fn compare(cx: &mut Cx, comparison: Comparison, left: &Value, right: &Value) -> Result<Value> {
    if let Some(result) = quick::compare(comparison, left, right) {
        return Ok(result.into());
    }
    match (left.kind(), right.kind()) {
        (Kind::Tuple(left), Kind::Tuple(right)) => return sequence::compare(cx, comparison, left, right),
        (Kind::List(left), Kind::List(right)) => return sequence::compare(cx, comparison, left, right),
        (Kind::Str(left), Kind::Str(right)) => return Ok(comparison.holds(Some(left[..].cmp(right))).into()),
        (Kind::Object(_), _) | (_, Kind::Object(_)) => {}
        (Kind::Null, _) | (_, Kind::Null) if !comparison.is_ordering() => {
            return Ok((left.is(right) != comparison.is_negated()).into());
        }
        _ => {}
    }
    let (symbol, specials) = match comparison {
        Comparison::Less => ("<", ["__lt__", "__gt__"]),
        Comparison::LessOrEqual => ("<=", ["__le__", "__ge__"]),
        Comparison::Greater => (">", ["__gt__", "__lt__"]),
        Comparison::GreaterOrEqual => (">=", ["__ge__", "__le__"]),
        _ if comparison.is_negated() => ("!=", ["__ne__", "__ne__"]),
        _ => ("==", ["__eq__", "__eq__"]),
    };
    if let (Some(language), Some(_)) = (foreign(left), foreign(right)) {
        return language.rules.compare(cx, comparison, left, right);
    }
    match dispatch(cx, left, right, specials, true)? {
        Some(result) => Ok(result),
        None if !comparison.is_ordering() => Ok((left.is(right) != comparison.is_negated()).into()),
        None => bail!(
            cx,
            TYPE_ERROR,
            "'{symbol}' not supported between instances of '{}' and '{}'",
            type_name(cx, left),
            type_name(cx, right)
        ),
    }
}

/// The truth of a rich comparison.
#[inline]
pub fn holds(cx: &mut Cx, comparison: Comparison, left: &Value, right: &Value) -> Result<bool> {
    quick::compare(comparison, left, right)
        .or_else(|| crate::quick::values::compare(cx, comparison, left, right))
        .map_or_else(|| compare(cx, comparison, left, right).and_then(|result| truth(cx, &result)), Ok)
}

/// Identical or equal, as containers compare their items.
#[inline]
pub fn equal(cx: &mut Cx, left: &Value, right: &Value) -> Result<bool> {
    Ok(left.is(right) || holds(cx, Comparison::Equal, left, right)?)
}

/// For a special method that has no result for these operands.
pub fn or_not_implemented(cx: &mut Cx, result: Option<impl Into<Value>>) -> Value {
    result.map_or_else(|| not_implemented(cx), Into::into)
}

pub fn truth(cx: &mut Cx, value: &Value) -> Result<bool> {
    if let Some(truth) = quick::truth(cx, value) {
        return Ok(truth);
    }
    if let Some(language) = foreign(value) {
        return language.rules.truth(cx, value);
    }
    let class = type_of(cx, value);
    if crate::habits::has(cx, class, creole_vm::Habits::TRUE) {
        return Ok(true);
    }
    if lookup(cx, class, "__bool__").is_some_and(|member| member.is_null()) {
        bail!(cx, TYPE_ERROR, "'{}' cannot be interpreted as a boolean", class.name);
    }
    match call_special(cx, value, "__bool__", &[])? {
        None => Ok(try_length(cx, value)? != Some(0)),
        Some(result) => match result.as_bool() {
            Some(truth) => Ok(truth),
            None => bail!(cx, TYPE_ERROR, "__bool__ should return bool, returned {}", type_name(cx, &result)),
        },
    }
}

pub fn try_length(cx: &mut Cx, value: &Value) -> Result<Option<usize>> {
    if let Kind::Dict(_) | Kind::DictView(_) = value.kind() {
        return Ok(Some(dict::length(cx, value)));
    }
    if let Some(set) = exact_payload::<Set>(value) {
        return Ok(Some(set.len(cx)));
    }
    if let Some(language) = foreign(value) {
        return language.rules.length(cx, value);
    }
    let Some(length) = call_special(cx, value, "__len__", &[])? else { return Ok(None) };
    let length = integer(cx, &length)?;
    if crate::types::int::Integer::of(&length).is_some_and(|length| length.is_negative()) {
        bail!(cx, VALUE_ERROR, "__len__() should return >= 0");
    }
    sequence::sized_index(cx, &length, &crate::errors::OVERFLOW_ERROR).map(|length| Some(length as usize))
}

pub fn length(cx: &mut Cx, value: &Value) -> Result<usize> {
    match try_length(cx, value)? {
        Some(length) => Ok(length),
        None => bail!(cx, TYPE_ERROR, "object of type '{}' has no len()", type_name(cx, value)),
    }
}

/// Warns if a special method gave an instance of a subclass of the builtin type that it should give.
pub fn warn_of_subclass(cx: &mut Cx, special: &str, wanted: &str, result: &Value) -> Result<()> {
    let class = type_of(cx, result);
    if class.name == wanted && crate::class::ClassInfo::definition(class).is_some() {
        return Ok(());
    }
    let message = format!(
        "{special} returned non-{wanted} (type {}).  The ability to return an instance of a strict subclass of {wanted} \
         is deprecated, and may be removed in a future version of Python.",
        class.name
    );
    crate::errors::warn(cx, &crate::errors::DEPRECATION_WARNING, &message)
}

/// `operator.index`.
#[inline]
pub fn integer(cx: &mut Cx, value: &Value) -> Result<Value> {
    let exact = |value: &Value| match unbox(value).kind() {
        Kind::Int(int) => Some(Value::int(int)),
        Kind::Bool(truth) => Some(Value::int(truth.into())),
        _ => unbox(value).payload::<crate::types::int::Big>().map(|_| unbox(value).clone()),
    };
    if let Some(int) = exact(value) {
        return Ok(int);
    }
    let Some(converted) = call_special(cx, value, "__index__", &[])? else {
        bail!(cx, TYPE_ERROR, "'{}' object cannot be interpreted as an integer", type_name(cx, value))
    };
    match exact(&converted) {
        Some(int) => warn_of_subclass(cx, "__index__", "int", &converted).map(|()| int),
        None => bail!(cx, TYPE_ERROR, "__index__ returned non-int (type {})", type_name(cx, &converted)),
    }
}

/// [`integer`], for one of 64 bits.
pub fn index(cx: &mut Cx, value: &Value) -> Result<i64> {
    match integer(cx, value)?.as_int() {
        Some(index) => Ok(index),
        None => bail!(cx, OVERFLOW_ERROR, "Python int too large to convert to C ssize_t"),
    }
}

/// A real number, as `math` takes one.
pub fn real(cx: &mut Cx, value: &Value) -> Result<f64> {
    unbox(value).as_float().map_or_else(|| crate::types::float::real(cx, value), Ok)
}

/// The result of a special method that gives text, which may be an instance of a subclass.
fn textual(cx: &mut Cx, value: &Value, special: &'static str, arguments: &[Value]) -> Result<Value> {
    match call_special(cx, value, special, arguments)?.unwrap_or(Value::NULL) {
        result if unbox(&result).as_str().is_some() => Ok(result),
        result if special == "__format__" => {
            bail!(cx, TYPE_ERROR, "__format__ must return a str, not {}", type_name(cx, &result))
        }
        result => bail!(cx, TYPE_ERROR, "{special} returned non-string (type {})", type_name(cx, &result)),
    }
}

fn text_from(cx: &mut Cx, value: &Value, special: &'static str, arguments: &[Value]) -> Result<Str> {
    textual(cx, value, special, arguments).map(|text| unbox(&text).as_str().cloned().unwrap_or_default())
}

/// `str` or `repr`, as a program sees it: an object's method may give an instance of a subclass, which is kept.
pub(crate) fn shown(cx: &mut Cx, value: &Value, special: &'static str) -> Result<Value> {
    match Type::of(value) {
        Some(class) if class.ruler == &PYTHON => textual(cx, value, special, &[]),
        _ => if special == "__str__" { text(cx, value) } else { repr(cx, value) }.map(Value::from),
    }
}

/// `str`.
pub fn text(cx: &mut Cx, value: &Value) -> Result<Str> {
    match (value.kind(), foreign(value)) {
        (Kind::Str(text), _) => Ok(text.clone()),
        (Kind::Int(int), _) => Ok(Str::from_int(int)),
        (_, Some(language)) if lookup(cx, type_of_object(value), "__str__").is_some() => {
            let text = language.rules.text(cx, value)?;
            Ok(PYTHON.admit(cx, language, text.into())?.as_str().cloned().unwrap_or_default())
        }
        (_, Some(_)) => repr(cx, value),
        _ => text_from(cx, value, "__str__", &[]),
    }
}

fn type_of_object(value: &Value) -> &'static Type {
    Type::of(value).expect("a foreign value is an object")
}

pub fn repr(cx: &mut Cx, value: &Value) -> Result<Str> {
    if let Some(int) = value.as_int() {
        return Ok(Str::from_int(int));
    }
    match (foreign(value), Type::from_value(value)) {
        (Some(_), Some(class)) => Ok(format!("<class '{}'>", class.name).into()),
        (Some(_), None) => Ok(format!("<{} object at {:#x}>", type_of_object(value).name, value.bits()).into()),
        _ => text_from(cx, value, "__repr__", &[]),
    }
}

pub fn ascii(cx: &mut Cx, value: &Value) -> Result<Str> {
    repr(cx, value).map(|text| escape_wide(&text))
}

/// The text with an escape sequence for each character that is not ASCII.
pub(crate) fn escape_wide(text: &Str) -> Str {
    let escaped =
        |code| if code < 0x80 { char::from(code as u8).to_string() } else { crate::types::text::escape(code) };
    text.code_points().map(escaped).collect::<String>().into()
}

/// `format`.
pub fn format(cx: &mut Cx, value: &Value, specification: &Str) -> Result<Str> {
    if foreign(value).is_some() || (specification.is_empty() && value.as_object().is_none()) {
        return text(cx, value);
    }
    text_from(cx, value, "__format__", &[specification.into()])
}

pub fn item(cx: &mut Cx, container: &Value, key: &Value) -> Result<Value> {
    if let Some(item) = quick::item(cx, container, key) {
        return Ok(item);
    }
    match container.kind() {
        Kind::List(items) => return list::item(cx, items, key),
        Kind::Tuple(items) => return tuple::item(cx, items, key),
        Kind::Str(text) => {
            return crate::types::text::sequence::item(cx, &crate::types::text::Strand::Text(text.clone()), key);
        }
        _ if dict::builtin_subject(container).is_some() => return dict::item(cx, container, key),
        _ => {}
    }

    if let Some(item) = call_special(cx, container, "__getitem__", std::slice::from_ref(key))? {
        return Ok(item);
    }
    let Some(class) = Type::from_value(container) else {
        bail!(cx, TYPE_ERROR, "'{}' object is not subscriptable", type_name(cx, container))
    };
    match attribute::find(cx, container, &"__class_getitem__".into())?.filter(|hook| !hook.is_null()) {
        Some(hook) => call(cx, &hook, std::slice::from_ref(key)),
        None if class == TYPE.get(cx) => Generic::__class_getitem__(cx, container.clone(), key).map(Value::from),
        None => bail!(cx, TYPE_ERROR, "type '{}' is not subscriptable", class.name),
    }
}

/// Writes an item, or deletes it for an unset value.
pub fn set_item(cx: &mut Cx, container: &Value, key: &Value, value: Value) -> Result<()> {
    if let (true, Some(dict)) = (value.is_unset(), container.as_dict()) {
        return crate::mapping::remove(cx, dict, key)?
            .map(drop)
            .ok_or_else(|| crate::raise(cx, &crate::errors::KEY_ERROR, key));
    } else if value.is_unset() {
        if call_special(cx, container, "__delitem__", std::slice::from_ref(key))?.is_none() {
            bail!(cx, TYPE_ERROR, "'{}' object doesn't support item deletion", type_name(cx, container));
        }
    } else if let Some(subject) = dict::builtin_subject(container) {
        dict::insert(cx, subject, key.clone(), value)?;
    } else if let Some(value) = quick::set_item(cx, container, key, value)
        && call_special(cx, container, "__setitem__", &[key.clone(), value])?.is_none()
    {
        bail!(cx, TYPE_ERROR, "'{}' object does not support item assignment", type_name(cx, container));
    }
    Ok(())
}

/// `item in container`.
pub fn contains(cx: &mut Cx, container: &Value, item: &Value) -> Result<bool> {
    match container.kind() {
        Kind::List(items) => return sequence::contains(cx, items, item),
        Kind::Tuple(items) => return sequence::contains(cx, items, item),
        Kind::Str(text) if let Some(part) = item.as_str() => {
            return Ok(crate::types::text::search::find(text, part).is_some());
        }
        _ => {}
    }
    if let Some(subject) = dict::builtin_subject(container) {
        return dict::contains(cx, subject, item);
    }
    if let Some(set) = exact_payload::<Set>(container) {
        return set.contains(cx, item);
    }
    if let Some(result) = call_special(cx, container, "__contains__", std::slice::from_ref(item))? {
        return truth(cx, &result);
    }
    let Some(iterator) = iteration::try_iterator(cx, container)? else {
        bail!(cx, TYPE_ERROR, "argument of type '{}' is not a container or iterable", type_name(cx, container))
    };
    iteration::yields(cx, &iterator, item)
}

pub fn is_callable(cx: &mut Cx, value: &Value) -> bool {
    let class = type_of(cx, value);
    value.payload::<creole_vm::Function>().is_some()
        || value.payload::<creole_vm::Bound>().is_some()
        || Type::from_value(value).is_some()
        || lookup(cx, class, "__call__").is_some()
}
