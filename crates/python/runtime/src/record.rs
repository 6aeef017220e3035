//! Tuples whose items also have names, such as `os.stat_result`. Fields past the items have only names.

use crate::class::ClassInfo;
use crate::{Boxed, TypeDef, attribute, bail, display, iteration};
use creole_heap::{Dict, Native, Object, Str, Tuple, Value};
use creole_vm::{ClassObject, Cx, Keywords, Result, Type, builtins};

/// The `TypeDef` of a record: `record!("module", "name", how many are items, [fields])`.
#[macro_export]
macro_rules! record {
    ($module:literal, $name:literal, $items:literal, [$($field:ident)*]) => {
        $crate::TypeDef {
            module: $module,
            bases: &[&$crate::types::tuple::TUPLE],
            slots: &[$(stringify!($field)),*],
            methods: &[$crate::record::Methods::BUILTINS],
            is_final: true,
            finish: Some(|cx, class| $crate::record::describe(cx, class, $items)),
            ..$crate::TypeDef::with_payload::<$crate::Boxed>($name)
        }
    };
}

pub fn describe(cx: &mut Cx, class: &'static Type, items: usize) {
    let unnamed = class.slots.iter().filter(|name| name.starts_with(b"_")).count();
    for (name, count) in [("n_sequence_fields", items), ("n_fields", class.slots.len()), ("n_unnamed_fields", unnamed)]
    {
        class.members.set(cx, name, count);
    }
    class.members.set(
        cx,
        "__match_args__",
        class.slots[..items].iter().filter(|name| !name.starts_with(b"_")).collect::<Tuple>(),
    );
}

fn item_count(cx: &Cx, class: &Type) -> usize {
    class.members.find(cx, "n_sequence_fields").and_then(Value::as_int).unwrap_or(0) as usize
}

/// Fields that are left out are null.
pub fn new(cx: &mut Cx, definition: &'static TypeDef, fields: impl IntoIterator<Item = Value>) -> Value {
    let class = definition.get(cx);
    let fields: Vec<_> = fields.into_iter().chain(std::iter::repeat(Value::NULL)).take(class.slots.len()).collect();
    let record = Object::with(class.shape, Boxed(Tuple::new(&fields[..item_count(cx, class)]).into()));
    record.object().slots_mut(cx).clone_from_slice(&fields);
    record.into()
}

fn named_fields(cx: &Cx, record: &Object) -> Vec<(Str, Value)> {
    Type::of_object(record).slots.iter().cloned().zip(record.slots(cx).iter().cloned()).collect()
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: Native<ClassObject>, sequence: &Value, dict: Option<Dict>) -> Result<Value> {
        let (mut fields, fewest, names) = (iteration::collect(cx, sequence)?, item_count(cx, class.0), &class.0.slots);
        match ClassInfo::definition(class.0).filter(|_| fewest > 0 && (fewest..=names.len()).contains(&fields.len())) {
            Some(definition) => {
                fields.extend(
                    names[fields.len()..].iter().map(|name| dict.as_ref().and_then(|dict| dict.get(cx, name)).into()),
                );
                Ok(new(cx, definition, fields))
            }
            None => {
                bail!(cx, TYPE_ERROR, "{}() takes a {fewest}-sequence ({}-sequence given)", class.0.name, fields.len())
            }
        }
    }

    fn __repr__(cx: &mut Cx, this: Object) -> Result<Str> {
        let (class, fields) = (Type::of_object(&this), named_fields(cx, &this));
        let shown: Vec<_> = fields
            .into_iter()
            .take(item_count(cx, class))
            .map(|(name, value)| (name.lossy().trim_start_matches('_').into(), value))
            .collect();
        display::call(cx, &crate::types::class::full_name(cx, class), &[], &shown)
    }

    fn __reduce__(cx: &mut Cx, this: Object) -> Tuple {
        let (class, others) = (Type::of_object(&this), Dict::new());
        named_fields(cx, &this)
            .into_iter()
            .skip(item_count(cx, class))
            .for_each(|(name, value)| others.set(cx, name, value));
        Tuple::new([class.value().clone(), Tuple::new([crate::unbox(&(&this).into()).clone(), others.into()]).into()])
    }

    fn __replace__(cx: &mut Cx, this: Object, keywords: Keywords) -> Result<Value> {
        let mut fields = named_fields(cx, &this);
        for (name, value) in keywords.pairs(cx) {
            let Some(field) = fields.iter_mut().find(|field| field.0 == name) else {
                bail!(cx, TYPE_ERROR, "got unexpected field name(s): ['{name}']")
            };
            field.1 = value;
        }
        crate::protocol::call(
            cx,
            Type::of_object(&this).value(),
            &[Tuple::new(fields.into_iter().map(|field| field.1)).into()],
        )
    }

    #[name("__setattr__")]
    #[name("__delattr__")]
    fn refuse(cx: &mut Cx, this: &Value, name: Str, _value: Option<&Value>) -> Result<()> {
        attribute::get(cx, this, &name)?;
        bail!(cx, ATTRIBUTE_ERROR, "readonly attribute")
    }
}
