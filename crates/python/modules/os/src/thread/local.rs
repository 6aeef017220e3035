//! `_thread._local`. Each access first makes the running thread's dict the object's own.

use super::scheduler;
use creole_heap::{Dict, HashMap, Native, Str, Trace, Tuple, Value, Weak};
use creole_python_runtime::native::type_name;
use creole_python_runtime::{PYTHON, TypeDef, attribute, bail, mapping};
use creole_vm::{Arguments, Cx, Keywords, Result, Type, builtins};
use std::cell::RefCell;

#[derive(Trace)]
struct Local {
    /// The attributes that each thread has set, by its identity.
    dicts: Dict,
    arguments: Tuple,
    keywords: Option<Dict>,
}

pub static LOCAL: TypeDef = TypeDef {
    module: "_thread",
    methods: &[Methods::BUILTINS],
    has_dict: true,
    ..TypeDef::with_payload::<Local>("_local")
};

/// The objects in which each thread but the main one has a dict.
#[derive(Default)]
struct Used(RefCell<HashMap<usize, Vec<Weak>>>);

/// Drops the attributes of the running thread, which is ending.
pub fn forget_thread(cx: &mut Cx) -> Result<()> {
    let identity = scheduler::identity(cx);
    let used = cx.state::<Used>().0.borrow_mut().remove(&identity);
    for local in used.iter().flatten().filter_map(|local| local.upgrade()?.native::<Local>()) {
        local.object().set_attributes(cx, Dict::new());
        mapping::remove(cx, &local.dicts, &identity.into())?;
    }
    cx.serve()
}

/// Says whether the thread had no dict yet.
fn choose_dict(cx: &mut Cx, this: &Native<Local>) -> Result<bool> {
    let identity = scheduler::identity(cx);
    let known = mapping::get(cx, &this.dicts, &identity.into())?;
    let dict = known.as_ref().and_then(Value::as_dict).cloned().unwrap_or_default();
    if known.is_none() {
        mapping::insert(cx, &this.dicts, identity.into(), (&dict).into())?;
        if identity != scheduler::main_identity(cx) {
            cx.state::<Used>().0.borrow_mut().entry(identity).or_default().push(Weak::new(this.object()));
        }
    }
    this.object().set_attributes(cx, dict);
    Ok(known.is_none())
}

fn enter(cx: &mut Cx, this: Native<Local>) -> Result<Value> {
    let class = Type::of_object(this.object());
    if choose_dict(cx, &this)?
        && let Some(initialiser) = attribute::overridden(cx, class, "__init__")
    {
        let (receiver, identity) = (Value::from(&this), scheduler::identity(cx));
        let arguments = Arguments::new(std::iter::once(&receiver).chain(this.arguments.iter()));
        let outcome =
            cx.call_from(&PYTHON, &initialiser, arguments.with_named(Keywords(this.keywords.clone()).pairs(cx)));
        if outcome.is_err() {
            mapping::remove(cx, &this.dicts, &identity.into())?;
        }
        outcome.and_then(|_| choose_dict(cx, &this))?;
    }
    Ok(this.into())
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, keywords: Keywords, arguments: &[Value]) -> Result<Native<Local>> {
        let own = LOCAL.subclass(cx, class)?;
        if (keywords.0.is_some() || !arguments.is_empty()) && attribute::overridden(cx, own, "__init__").is_none() {
            bail!(cx, TYPE_ERROR, "Initialization arguments are not supported");
        }
        let this = LOCAL.make_as(
            cx,
            class,
            Local { dicts: Dict::new(), arguments: Tuple::new(arguments), keywords: keywords.0 },
        )?;
        choose_dict(cx, &this).map(|_| this)
    }

    fn __getattribute__(cx: &mut Cx, this: Native<Local>, name: Str) -> Result<Value> {
        enter(cx, this).and_then(|this| attribute::generic_get(cx, &this, &name))
    }

    #[name("__setattr__")]
    #[name("__delattr__")]
    fn set(cx: &mut Cx, this: Native<Local>, name: Str, value: Option<Value>) -> Result<()> {
        let this = enter(cx, this)?;
        if name == "__dict__" {
            bail!(cx, ATTRIBUTE_ERROR, "'{}' object attribute '__dict__' is read-only", type_name(cx, &this));
        }
        attribute::generic_set(cx, &this, &name, value.unwrap_or_default()).map(drop)
    }
}
