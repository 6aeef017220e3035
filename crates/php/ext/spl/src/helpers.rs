//! What the classes need and PHP code cannot do.

use crate::arrays::Store;
use creole_heap::{Array, Object, Str, Value};
use creole_php_runtime::{Level, class, convert, member, names, restore, warn};
use creole_php_standard::serial;
use creole_php_support::{list, throw_with_code};
use creole_vm::{Cx, Result, builtins};

#[builtins]
impl Statics {
    /// The object's own properties, by mangled name.
    fn members(cx: &Cx, _class: &Value, object: Object) -> Array {
        let mut members = Array::new();
        member::properties(cx, &object).into_iter().for_each(|it| members.insert(&it.mangled_name(), it.value));
        members
    }

    fn restore(cx: &mut Cx, _class: &Value, object: Object, members: Array) -> Result<()> {
        members.iter().try_for_each(|(key, value)| {
            convert::to_string(cx, &key.into()).and_then(|key| restore::set_property(cx, &object, &key, value.clone()))
        })
    }

    /// The serialized value that follows a prefix at an offset, and the offset after it.
    fn read(cx: &mut Cx, _class: &Value, data: Str, offset: i64, prefix: Str) -> Result<Array> {
        let rest = data.get(offset as usize..).unwrap_or_default();
        let (value, left) = rest
            .strip_prefix(&prefix[..])
            .map_or(Ok((None, rest.len())), |rest| serial::read::read(cx, rest, &Array::new()))?;
        let (end, total) = (data.len() - left, data.len());
        value.map(|value| list![value, end]).ok_or_else(|| {
            throw_with_code(cx, "UnexpectedValueException", format!("Error at offset {end} of {total} bytes"), 0)
        })
    }

    /// The object that has the array of an `ArrayObject` or an `ArrayIterator`, unless the elements are properties.
    fn holder(cx: &mut Cx, _class: &Value, object: Object) -> Result<Option<Object>> {
        Ok(if let Store::Array(holder) = Store::of(cx, &object)? { Some(holder) } else { None })
    }

    /// An object whose constructor has not run.
    fn blank(cx: &mut Cx, _class: &Value, name: Str) -> Result<Option<Object>> {
        names::find_class(cx, &name)?.map(|class| class::blank_instance(cx, class)).transpose()
    }

    fn report(cx: &mut Cx, _class: &Value, level: i64, message: Str) -> Result<()> {
        let known = [Level::Notice, Level::Deprecated].into_iter().find(|&known| known as i64 == level);
        warn(cx, known.unwrap_or(Level::Warning), message)
    }

    /// Whether the object's class still has the library's form of every one of some methods.
    fn inherits(cx: &Cx, _class: &Value, object: Object, methods: &[Value]) -> bool {
        methods.iter().filter_map(Value::as_str).all(|method| crate::arrays::is_inherited(cx, &object, &method.lossy()))
    }

    /// Each value serialized, all with one numbering for what refers back.
    fn write(cx: &mut Cx, _class: &Value, values: &[Value]) -> Result<Array> {
        serial::write::in_turn(cx, values)
    }

    fn deprecate(cx: &mut Cx, _class: &Value, message: Str) -> Result<()> {
        warn(cx, Level::Deprecated, message)
    }
}
