//! The ops of `match`. Each gives the parts of the subject that the pattern names, or null if it has another form.

use crate::class::{self, ClassInfo, Collection};
use crate::types::{dict, namespace, range, set};
use crate::{Boxed, attribute, bail, iteration, mapping, protocol, type_of, unbox};
use creole_heap::{Dict, List, Tag, Tuple, Value};
use creole_vm::{Cx, Result, Type, builtins};

fn collection(cx: &mut Cx, subject: &Value) -> Option<Collection> {
    match unbox(subject).tag() {
        Tag::List | Tag::ListView | Tag::Tuple if subject.as_object().is_none() => Some(Collection::Sequence),
        Tag::Dict | Tag::DictView if subject.as_object().is_none() => Some(Collection::Mapping),
        tag => ClassInfo::collection(type_of(cx, subject)).or(match tag {
            Tag::List | Tag::Tuple => Some(Collection::Sequence),
            Tag::Dict => Some(Collection::Mapping),
            _ if subject.payload::<namespace::Proxy>().is_some() => Some(Collection::Mapping),
            _ if subject.payload::<range::Range>().is_some() || subject.payload::<crate::buffer::View>().is_some() => {
                Some(Collection::Sequence)
            }
            _ => None,
        }),
    }
}

/// Whether a class's one positional pattern takes the subject itself.
fn matches_itself(class: &Type) -> bool {
    let payload = class.shape.plan().payload;
    payload.is::<Boxed>() || payload.is::<set::Set>() || payload.is::<crate::types::bytes::ByteArray>()
}

#[builtins]
impl Extensions {
    #[name("py.match_sequence")]
    fn sequence(cx: &mut Cx, subject: &Value, skips: Tuple, star: Option<i64>) -> Result<Option<Value>> {
        let (count, star) = (skips.len(), star.map(|star| star as usize));
        if collection(cx, subject) != Some(Collection::Sequence) {
            return Ok(None);
        }
        let length = if count == 1 && star.is_some() { 0 } else { protocol::length(cx, subject)? };
        let is_skipped = |index: usize| skips[index].as_bool() == Some(true);
        Ok(Some(match star {
            None if length != count => return Ok(None),
            Some(_) if length + 1 < count => return Ok(None),
            None if subject.as_tuple().is_some() => subject.clone(),
            _ if star.is_some_and(is_skipped) || (0..count).all(is_skipped) => {
                let position =
                    |index| if star.is_some_and(|star| index > star) { length + index - count } else { index };
                let item = |index| {
                    if is_skipped(index) {
                        Ok(Value::NULL)
                    } else {
                        protocol::item(cx, subject, &position(index).into())
                    }
                };
                (0..count).map(item).collect::<Result<Tuple>>()?.into()
            }
            _ => Tuple::new(iteration::unpack(cx, subject, count, star)?).into(),
        }))
    }

    /// The rest, if it is wanted, follows the values.
    #[name("py.match_mapping")]
    fn mapping(cx: &mut Cx, subject: &Value, wants_rest: bool, keys: &[Value]) -> Result<Option<Tuple>> {
        if collection(cx, subject) != Some(Collection::Mapping)
            || (!keys.is_empty() && protocol::length(cx, subject)? < keys.len())
        {
            return Ok(None);
        }
        let (absent, seen, mut values) = (Value::from(List::new()), Dict::new(), Vec::new());
        for key in keys {
            if mapping::get(cx, &seen, key)?.is_some() {
                bail!(cx, VALUE_ERROR, "mapping pattern checks duplicate key ({})", protocol::repr(cx, key)?);
            }
            mapping::insert(cx, &seen, key.clone(), Value::NULL)?;
            match attribute::call_method(cx, subject, "get", &[key.clone(), absent.clone()])? {
                value if value.is(&absent) => return Ok(None),
                value => values.push(value),
            }
        }
        if wants_rest {
            let rest = Dict::new();
            dict::merge(cx, &(&rest).into(), subject)?;
            keys.iter().try_for_each(|key| mapping::remove(cx, &rest, key).map(drop))?;
            values.push(rest.into());
        }
        Ok(Some(Tuple::new(values)))
    }

    #[name("py.match_class")]
    fn class(cx: &mut Cx, subject: &Value, class: &Value, positional: i64, named: &[Value]) -> Result<Option<Tuple>> {
        let Some(pattern) = Type::from_value(class) else {
            bail!(cx, TYPE_ERROR, "called match pattern must be a class")
        };
        if !class::is_instance(cx, subject, class)? {
            return Ok(None);
        }
        let (name, positional, mut values, mut names) = (&pattern.name, positional as usize, Vec::new(), Vec::new());
        if positional > 0 {
            let declared = attribute::find(cx, class, &"__match_args__".into())?;
            let allowed = match declared.as_ref().map(|it| (it.as_tuple(), it)) {
                Some((Some(declared), _)) => declared.len(),
                Some((None, other)) => {
                    bail!(cx, TYPE_ERROR, "{name}.__match_args__ must be a tuple (got {})", type_of(cx, other).name)
                }
                None => matches_itself(pattern).into(),
            };
            if positional > allowed {
                bail!(
                    cx,
                    TYPE_ERROR,
                    "{name}() accepts {allowed} positional sub-pattern{} ({positional} given)",
                    if allowed == 1 { "" } else { "s" }
                );
            }
            match declared.as_ref().and_then(Value::as_tuple) {
                Some(declared) => names.extend_from_slice(&declared[..positional]),
                None => values.push(subject.clone()),
            }
        }
        names.extend_from_slice(named);
        for (index, key) in names.iter().enumerate() {
            let Some(key) = key.as_str() else {
                bail!(cx, TYPE_ERROR, "__match_args__ elements must be strings (got {})", type_of(cx, key).name)
            };
            if names[..index].iter().any(|earlier| earlier.as_str() == Some(key)) {
                bail!(cx, TYPE_ERROR, "{name}() got multiple sub-patterns for attribute '{key}'");
            }
            let Some(value) = attribute::find(cx, subject, key)? else { return Ok(None) };
            values.push(value);
        }
        Ok(Some(Tuple::new(values)))
    }
}
