//! How objects describe themselves to `copy` and `pickle`.

use crate::class::ClassInfo;
use crate::types::{dict, list};
use crate::{Boxed, attribute, bail, import, iteration, protocol, type_of};
use creole_heap::{Dict, Tuple, Value};
use creole_vm::{Cx, Result, builtins};

/// The description of an object that is made by calling its class, and then given its attributes.
pub fn by_calling(cx: &mut Cx, this: &Value, arguments: Tuple) -> Result<Tuple> {
    let state = attribute::call_method(cx, this, "__getstate__", &[])?;
    Ok(Tuple::new([type_of(cx, this).value().clone(), arguments.into(), state]))
}

/// The description of an object that a builtin function makes.
pub fn by_builtin<const N: usize>(cx: &mut Cx, name: &str, arguments: [Value; N]) -> Tuple {
    Tuple::new([crate::builtins::get(cx, name), Tuple::new(arguments).into()])
}

/// The description of an iterator at an index of a sequence, which is unset once the iterator has ended.
pub fn iterator(cx: &mut Cx, maker: &str, sequence: Value, index: i64) -> Tuple {
    let rebuilt = by_builtin(cx, maker, [sequence.if_set().cloned().unwrap_or_else(|| Tuple::empty().into())]);
    rebuilt.iter().cloned().chain(sequence.if_set().map(|_| index.into())).collect()
}

/// The description of an object that is made by calling its class, and may then be given a state.
pub fn by_class(this: &creole_heap::Object, arguments: impl IntoIterator<Item = Value>, state: Option<Value>) -> Tuple {
    [creole_vm::Type::of_object(this).value().clone(), arguments.into_iter().collect::<Tuple>().into()]
        .into_iter()
        .chain(state)
        .collect()
}

/// The arguments for `__new__`, if the object states any.
fn new_arguments(cx: &mut Cx, this: &Value) -> Result<Option<(Tuple, Dict)>> {
    if let Some(given) = protocol::call_special(cx, this, "__getnewargs_ex__", &[])? {
        return match given.as_tuple().map(|pair| &pair[..]) {
            Some([arguments, named]) => match arguments.as_tuple().zip(named.as_dict()) {
                Some((arguments, named)) => Ok(Some((arguments.clone(), named.clone()))),
                None => bail!(cx, TYPE_ERROR, "__getnewargs_ex__ should return a tuple and a dict"),
            },
            Some(other) => {
                bail!(cx, VALUE_ERROR, "__getnewargs_ex__ should return a tuple of len 2, not {}", other.len())
            }
            None => {
                bail!(cx, TYPE_ERROR, "__getnewargs_ex__ should return a tuple, not '{}'", type_of(cx, &given).name)
            }
        };
    }
    let Some(given) = protocol::call_special(cx, this, "__getnewargs__", &[])? else { return Ok(None) };
    match crate::unbox(&given).as_tuple() {
        Some(arguments) => Ok(Some((arguments.clone(), Dict::new()))),
        None => bail!(cx, TYPE_ERROR, "__getnewargs__ should return a tuple, not '{}'", type_of(cx, &given).name),
    }
}

/// The description for protocol 2 and later.
fn by_new(cx: &mut Cx, this: &Value) -> Result<Value> {
    let (class, given) = (type_of(cx, this), new_arguments(cx, this)?);
    let payload = class.shape.plan().payload;
    let is_opaque = !payload.is::<()>() && !payload.is::<Boxed>() || crate::types::module::MODULE.is_instance(cx, this);
    if given.is_none() && is_opaque && attribute::overridden(cx, class, "__getstate__").is_none() {
        bail!(cx, TYPE_ERROR, "cannot pickle '{}' object", crate::types::class::full_name(cx, class));
    }
    let (arguments, named) = given.unwrap_or_default();
    let (maker, arguments) = match named.len(cx) {
        0 => ("__newobj__", std::iter::once(class.value()).chain(arguments.iter()).collect()),
        _ => ("__newobj_ex__", Tuple::new([class.value().clone(), arguments.into(), named.into()])),
    };
    let (make, state) = (import::member(cx, "copyreg", maker)?, attribute::call_method(cx, this, "__getstate__", &[])?);
    let items = list::LIST.is_instance(cx, this).then(|| iteration::iterator(cx, this)).transpose()?;
    let pairs = dict::subject(this).map(|_| attribute::call_method(cx, this, "items", &[])).transpose()?;
    let pairs = pairs.map(|pairs| iteration::iterator(cx, &pairs)).transpose()?;
    Ok(Tuple::new([make, arguments.into(), state, items.into(), pairs.into()]).into())
}

fn unless_empty(cx: &Cx, names: Dict) -> Option<Value> {
    (names.len(cx) > 0).then(|| names.into())
}

#[builtins]
impl Methods {
    fn __getstate__(cx: &mut Cx, this: &Value) -> Option<Value> {
        let (object, class, slots) = (this.as_object()?, type_of(cx, this), Dict::new());
        for (name, value) in class.slots.iter().zip(object.slots(cx).to_vec()).filter(|(_, value)| !value.is_unset()) {
            let value = value.resolve(cx).clone();
            slots.set(cx, name, value);
        }
        let attributes = ClassInfo::has_dict(class).then(|| object.spill(cx).copy(cx));
        let attributes = attributes.and_then(|attributes| unless_empty(cx, attributes));
        match unless_empty(cx, slots) {
            None => attributes,
            slots => Some(Tuple::new([attributes, slots]).into()),
        }
    }

    fn __reduce__(cx: &mut Cx, this: Value) -> Result<Value> {
        import::call(cx, "copyreg", "_reduce_ex", &[this, Value::int(0)])
    }

    fn __reduce_ex__(cx: &mut Cx, this: &Value, protocol: i64) -> Result<Value> {
        let class = type_of(cx, this);
        match attribute::overridden(cx, class, "__reduce__") {
            Some(_) => attribute::call_method(cx, this, "__reduce__", &[]),
            None if protocol >= 2 => by_new(cx, this),
            None => import::call(cx, "copyreg", "_reduce_ex", &[this.clone(), protocol.into()]),
        }
    }
}
