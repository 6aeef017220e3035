//! How objects describe themselves to `copy`.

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

    fn __reduce__(cx: &mut Cx, this: &Value) -> Result<Tuple> {
        let (class, given) = (type_of(cx, this), protocol::call_special(cx, this, "__getnewargs__", &[])?);
        let payload = class.shape.plan().payload;
        if given.is_none() && !payload.is::<()>() && !payload.is::<Boxed>() {
            bail!(cx, TYPE_ERROR, "cannot pickle '{}' object", class.name);
        }
        let inner =
            this.payload::<Boxed>().map(|boxed| &boxed.0).filter(|it| it.as_list().is_none() && it.as_dict().is_none());
        let arguments =
            given.map_or_else(|| Ok(inner.into_iter().cloned().collect()), |it| iteration::collect(cx, &it))?;
        let arguments: Tuple = std::iter::once(class.value().clone()).chain(arguments).collect();
        let make =
            import::import(cx, "copyreg").and_then(|module| attribute::get(cx, &module, &"__newobj__".into()))?;
        let state = attribute::call_method(cx, this, "__getstate__", &[])?;
        let items = list::LIST.is_instance(cx, this).then(|| iteration::iterator(cx, this)).transpose()?;
        let pairs = dict::subject(this).map(|_| attribute::call_method(cx, this, "items", &[])).transpose()?;
        let pairs = pairs.map(|pairs| iteration::iterator(cx, &pairs)).transpose()?;
        Ok(Tuple::new([make, arguments.into(), state, items.into(), pairs.into()]))
    }

    fn __reduce_ex__(cx: &mut Cx, this: &Value, _protocol: i64) -> Result<Value> {
        attribute::call_method(cx, this, "__reduce__", &[])
    }
}
