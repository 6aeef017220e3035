//! The types that annotations make: `list[int]` and `int | None`.

use super::{class, object};
use crate::{PYTHON, TypeDef, attribute, bail, mapping, protocol, sequence, type_of};
use creole_heap::{List, Native, Str, Trace, Tuple, Value};
use creole_vm::{Arguments, Cx, Keywords, Result, Type, builtins};

#[derive(Trace)]
pub struct Alias {
    origin: Value,
    arguments: Tuple,
}

#[derive(Trace)]
pub struct Union(pub Tuple);

pub static GENERIC_ALIAS: TypeDef = TypeDef {
    module: "types",
    methods: &[AliasMethods::BUILTINS, Uniting::BUILTINS],
    getters: &[AliasGetters::BUILTINS],
    ..TypeDef::with_payload::<Alias>("GenericAlias")
};

pub static UNION: TypeDef = TypeDef {
    module: "typing",
    methods: &[UnionMethods::BUILTINS, Uniting::BUILTINS],
    getters: &[UnionGetters::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Union>("Union")
};

fn spelling(cx: &mut Cx, annotation: &Value) -> Result<String> {
    cx.check_depth()?;
    Ok(match (Type::from_value(annotation), annotation.as_list()) {
        (Some(class), _) => class::full_name(cx, class),
        (_, Some(list)) => format!("[{}]", spellings(cx, &Tuple::new(list.items(cx)))?.join(", ")),
        _ if annotation.is(&object::ellipsis(cx)) => "...".into(),
        _ => protocol::repr(cx, annotation)?.to_string(),
    })
}

fn spellings(cx: &mut Cx, annotations: &[Value]) -> Result<Vec<String>> {
    annotations.iter().map(|annotation| spelling(cx, annotation)).collect()
}

#[builtins]
impl Generic {
    pub fn __class_getitem__(cx: &mut Cx, class: Value, arguments: &Value) -> Result<Native<Alias>> {
        let alias = GENERIC_ALIAS.value(cx);
        AliasMethods::__new__(cx, &alias, class, arguments)
    }
}

#[builtins]
impl AliasMethods {
    fn __new__(cx: &mut Cx, class: &Value, origin: Value, arguments: &Value) -> Result<Native<Alias>> {
        let arguments = arguments.as_tuple().cloned().unwrap_or_else(|| Tuple::new([arguments]));
        GENERIC_ALIAS.make_as(cx, class, Alias { origin, arguments })
    }

    fn __repr__(cx: &mut Cx, this: Native<Alias>) -> Result<String> {
        let arguments =
            if this.arguments.is_empty() { "()".into() } else { spellings(cx, &this.arguments)?.join(", ") };
        Ok(format!("{}[{arguments}]", spelling(cx, &this.origin)?))
    }

    fn __call__(cx: &mut Cx, this: Native<Alias>, keywords: Keywords, arguments: &[Value]) -> Result<Value> {
        cx.call_from(&PYTHON, &this.origin, Arguments::new(arguments).with_named(keywords.pairs(cx)))
    }

    fn __getattr__(cx: &mut Cx, this: Native<Alias>, name: Str) -> Result<Value> {
        attribute::get(cx, &this.origin, &name)
    }

    fn __mro_entries__(this: Native<Alias>, _bases: &Value) -> Tuple {
        Tuple::new([&this.origin])
    }

    fn __eq__(cx: &mut Cx, this: Native<Alias>, other: &Value) -> Result<Value> {
        let equal = other.payload::<Alias>().map(|other| protocol::equal(cx, &this.parts(), &other.parts()));
        Ok(protocol::or_not_implemented(cx, equal.transpose()?))
    }

    fn __hash__(cx: &mut Cx, this: Native<Alias>) -> Result<i64> {
        mapping::hash(cx, &this.parts())
    }

    fn __instancecheck__(cx: &mut Cx, _this: &Value, _instance: &Value) -> Result<bool> {
        bail!(cx, TYPE_ERROR, "isinstance() argument 2 cannot be a parameterized generic")
    }

    fn __subclasscheck__(cx: &mut Cx, _this: &Value, _derived: &Value) -> Result<bool> {
        bail!(cx, TYPE_ERROR, "issubclass() argument 2 cannot be a parameterized generic")
    }
}

impl Alias {
    fn parts(&self) -> Value {
        Tuple::new([self.origin.clone(), (&self.arguments).into()]).into()
    }
}

#[builtins]
impl AliasGetters {
    fn __origin__(this: Native<Alias>) -> Value {
        this.origin.clone()
    }

    fn __args__(this: Native<Alias>) -> Tuple {
        this.arguments.clone()
    }
}

fn unite(cx: &mut Cx, operands: [&Value; 2]) -> Result<Value> {
    let members = List::new();
    for operand in operands {
        let alternatives = match operand.payload::<Union>() {
            Some(union) => union.0.clone(),
            None if operand.is_null() => Tuple::new([type_of(cx, operand).value()]),
            None if Type::from_value(operand).is_some() || operand.payload::<Alias>().is_some() => {
                Tuple::new([operand])
            }
            None => return Ok(object::not_implemented(cx)),
        };
        for alternative in alternatives.iter() {
            if !sequence::contains(cx, &members, alternative)? {
                members.push(cx, alternative);
            }
        }
    }
    let members = Tuple::new(members.items(cx));
    Ok(if let [only] = &members[..] { only.clone() } else { UNION.make(cx, Union(members)).into() })
}

#[builtins]
impl Uniting {
    fn __or__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        unite(cx, [this, other])
    }

    fn __ror__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        unite(cx, [other, this])
    }
}

#[builtins]
impl UnionMethods {
    fn __repr__(cx: &mut Cx, this: Native<Union>) -> Result<String> {
        let none = object::NONE.value(cx);
        let members: Tuple = this.0.iter().map(|member| Some(member).filter(|member| !member.is(&none))).collect();
        Ok(spellings(cx, &members)?.join(" | "))
    }

    fn __eq__(cx: &mut Cx, this: Native<Union>, other: &Value) -> Result<Value> {
        let Some(Union(other)) = other.payload() else { return Ok(object::not_implemented(cx)) };
        let shares = |so_far, member| Ok(so_far && sequence::contains(cx, other, member)?);
        this.0.iter().try_fold(this.0.len() == other.len(), shares).map(Value::from)
    }

    fn __hash__(cx: &mut Cx, this: Native<Union>) -> Result<i64> {
        this.0.iter().try_fold(0, |mixed, member| Ok(mixed ^ mapping::hash(cx, member)?))
    }
}

#[builtins]
impl UnionGetters {
    fn __args__(this: Native<Union>) -> Tuple {
        this.0.clone()
    }
}
