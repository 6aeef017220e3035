//! The types that annotations make: `list[int]` and `int | None`.

use super::{class, object};
use crate::{PYTHON, TypeDef, attribute, bail, mapping, protocol, sequence, type_of};
use creole_heap::{List, Native, Str, Trace, Tuple, Value};
use creole_vm::{Arguments, Cx, Keywords, Result, Type, builtins};

#[derive(Trace)]
pub struct Alias {
    origin: Value,
    arguments: Tuple,
    is_unpacked: bool,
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
    class_methods: &[UnionClassMethods::BUILTINS],
    getters: &[UnionGetters::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Union>("Union")
};

fn spelling(cx: &mut Cx, annotation: &Value) -> Result<String> {
    cx.check_depth()?;
    Ok(match (Type::from_value(annotation), annotation.as_list()) {
        (Some(class), _) if class == object::NONE.get(cx) => "None".into(),
        (Some(class), _) => class::full_name(cx, class),
        (_, Some(list)) => format!("[{}]", spellings(cx, &Tuple::new(list.items(cx)))?.join(", ")),
        _ if annotation.is(&object::ellipsis(cx)) => "...".into(),
        _ if annotation.payload::<creole_vm::Function>().is_some() || has(cx, annotation, "__supertype__")? => {
            let [module, name] = ["__module__", "__qualname__"]
                .map(|name| attribute::named(cx, annotation, name).and_then(|it| protocol::text(cx, &it)));
            format!("{}.{}", module?, name?).trim_start_matches("builtins.").into()
        }
        _ => protocol::repr(cx, annotation)?.to_string(),
    })
}

fn has(cx: &mut Cx, value: &Value, name: &str) -> Result<bool> {
    Ok(attribute::find(cx, value, &name.into())?.is_some())
}

/// Calls the part of `_typing` that finds and replaces type variables.
fn typing(cx: &mut Cx, function: &str, arguments: &[Value]) -> Result<Value> {
    crate::import::call(cx, "_typing", function, arguments)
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
        GENERIC_ALIAS.make_as(cx, class, Alias { origin, arguments, is_unpacked: false })
    }

    fn __repr__(cx: &mut Cx, this: Native<Alias>) -> Result<String> {
        let arguments =
            if this.arguments.is_empty() { "()".into() } else { spellings(cx, &this.arguments)?.join(", ") };
        Ok(format!("{}{}[{arguments}]", if this.is_unpacked { "*" } else { "" }, spelling(cx, &this.origin)?))
    }

    fn __call__(cx: &mut Cx, this: Native<Alias>, keywords: Keywords, arguments: &[Value]) -> Result<Value> {
        let made = cx.call_from(&PYTHON, &this.origin, Arguments::new(arguments).with_named(keywords.pairs(cx)))?;
        let marked = attribute::set(cx, &made, &"__orig_class__".into(), this.into());
        marked.or_else(|raised| crate::errors::catch(cx, raised, &crate::errors::EXCEPTION).map(drop)).map(|()| made)
    }

    fn __getitem__(cx: &mut Cx, this: Native<Alias>, key: Value) -> Result<Native<Alias>> {
        let arguments = typing(cx, "_substitute", &[(&this).into(), key])?.as_tuple().cloned().unwrap_or_default();
        Ok(GENERIC_ALIAS.make(cx, Alias { origin: this.origin.clone(), arguments, is_unpacked: this.is_unpacked }))
    }

    fn __iter__(cx: &mut Cx, this: Native<Alias>) -> Result<Value> {
        let unpacked = GENERIC_ALIAS
            .make(cx, Alias { origin: this.origin.clone(), arguments: this.arguments.clone(), is_unpacked: true });
        crate::iteration::iterator(cx, &Tuple::new([unpacked]).into())
    }

    fn __reduce__(cx: &mut Cx, this: Native<Alias>) -> Result<Tuple> {
        let (class, parts) =
            (Type::of_object(this.object()).value(), Tuple::new([this.origin.clone(), (&this.arguments).into()]));
        if !this.is_unpacked {
            return Ok(Tuple::new([class.clone(), parts.into()]));
        }
        let iterator = protocol::call(cx, class, &parts).and_then(|packed| crate::iteration::iterator(cx, &packed))?;
        Ok(crate::reduce::by_builtin(cx, "next", [iterator]))
    }

    fn __dir__(cx: &mut Cx, this: Native<Alias>) -> List {
        let own = ["__origin__", "__args__", "__parameters__", "__unpacked__"].map(Value::from);
        attribute::names(cx, &this.origin).items(cx).iter().cloned().chain(own).collect()
    }

    fn __getattribute__(cx: &mut Cx, this: Native<Alias>, name: Str) -> Result<Value> {
        const OWN: [&str; 12] = [
            "__class__",
            "__bases__",
            "__origin__",
            "__args__",
            "__unpacked__",
            "__parameters__",
            "__typing_unpacked_tuple_args__",
            "__mro_entries__",
            "__reduce_ex__",
            "__reduce__",
            "__copy__",
            "__deepcopy__",
        ];
        if !OWN.iter().any(|own| name == *own) {
            return attribute::get(cx, &this.origin, &name);
        }
        attribute::generic_get(cx, &this.into(), &name)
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
        Tuple::new([self.origin.clone(), (&self.arguments).into(), self.is_unpacked.into()]).into()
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

    fn __unpacked__(this: Native<Alias>) -> bool {
        this.is_unpacked
    }

    fn __parameters__(cx: &mut Cx, this: Native<Alias>) -> Result<Value> {
        typing(cx, "_parameters_in", &[(&this.arguments).into()])
    }

    fn __typing_unpacked_tuple_args__(cx: &mut Cx, this: Native<Alias>) -> Option<Tuple> {
        (this.is_unpacked && this.origin.is(&super::tuple::TUPLE.value(cx))).then(|| this.arguments.clone())
    }
}

fn unite<'a>(cx: &mut Cx, operands: impl IntoIterator<Item = &'a Value>, is_checked: bool) -> Result<Value> {
    let members = List::new();
    for operand in operands {
        let alternatives = match operand.payload::<Union>() {
            Some(union) => union.0.clone(),
            None if operand.is_null() => Tuple::new([type_of(cx, operand).value()]),
            None if Type::from_value(operand).is_some() || operand.payload::<Alias>().is_some() => {
                Tuple::new([operand])
            }
            None if is_checked => Tuple::new([crate::import::call(
                cx,
                "typing",
                "_type_check",
                &[operand.clone(), "Union[arg, ...]: each arg must be a type.".into()],
            )?]),
            None => return Ok(object::not_implemented(cx)),
        };
        for alternative in alternatives.iter() {
            if !sequence::contains(cx, &members, alternative)? {
                members.push(cx, alternative);
            }
        }
    }
    match Tuple::new(members.items(cx)) {
        members if members.is_empty() => bail!(cx, TYPE_ERROR, "Cannot take a Union of no types."),
        members if members.len() == 1 => Ok(members[0].clone()),
        members => Ok(UNION.make(cx, Union(members)).into()),
    }
}

#[builtins]
impl UnionClassMethods {
    fn __class_getitem__(cx: &mut Cx, _class: &Value, members: &Value) -> Result<Value> {
        unite(cx, members.as_tuple().map_or(std::slice::from_ref(members), |members| members), true)
    }
}

#[builtins]
impl Uniting {
    fn __or__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        unite(cx, [this, other], this.payload::<Union>().is_some())
    }

    fn __ror__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        unite(cx, [other, this], this.payload::<Union>().is_some())
    }
}

#[builtins]
impl UnionMethods {
    fn __repr__(cx: &mut Cx, this: Native<Union>) -> Result<String> {
        Ok(spellings(cx, &this.0)?.join(" | "))
    }

    fn __eq__(cx: &mut Cx, this: Native<Union>, other: &Value) -> Result<Value> {
        let Some(Union(other)) = other.payload() else { return Ok(object::not_implemented(cx)) };
        let shares = |so_far, member| Ok(so_far && sequence::contains(cx, other, member)?);
        this.0.iter().try_fold(this.0.len() == other.len(), shares).map(Value::from)
    }

    fn __hash__(cx: &mut Cx, this: Native<Union>) -> Result<i64> {
        this.0.iter().try_fold(0, |mixed, member| Ok(mixed ^ mapping::hash(cx, member)?))
    }

    fn __getitem__(cx: &mut Cx, this: Value, key: Value) -> Result<Value> {
        typing(cx, "_substitute", &[this.clone(), key])
            .and_then(|members| UnionClassMethods::__class_getitem__(cx, &this, &members))
    }

    fn __mro_entries__(cx: &mut Cx, this: &Value, _bases: &Value) -> Result<()> {
        bail!(cx, TYPE_ERROR, "Cannot subclass {}", protocol::repr(cx, this)?)
    }
}

#[builtins]
impl UnionGetters {
    fn __args__(this: Native<Union>) -> Tuple {
        this.0.clone()
    }

    fn __parameters__(cx: &mut Cx, this: Native<Union>) -> Result<Value> {
        typing(cx, "_parameters_in", &[(&this.0).into()])
    }

    fn __origin__(cx: &mut Cx, _this: &Value) -> Value {
        UNION.value(cx)
    }

    #[name("__name__")]
    #[name("__qualname__")]
    fn name(_this: &Value) -> &'static str {
        "Union"
    }
}
