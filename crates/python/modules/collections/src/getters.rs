//! `itemgetter`, `attrgetter` and `methodcaller`.

use creole_heap::{Dict, Native, Str, Trace, Tuple, Value};
use creole_python_runtime::{PYTHON, TypeDef, attribute, bail, display, import, protocol, reduce, unbox};
use creole_vm::{Arguments, Cx, Keywords, Result, Type, builtins};

/// The arguments that one of the three was made with.
#[derive(Trace)]
struct Getter {
    arguments: Tuple,
    keywords: Option<Dict>,
}

type This = Native<Getter>;

const fn getter_type(name: &'static str, methods: &'static [&'static [creole_vm::Builtin]]) -> TypeDef {
    TypeDef { module: "operator", methods, is_final: true, ..TypeDef::with_payload::<Getter>(name) }
}

pub static ITEM_GETTER: TypeDef = getter_type("itemgetter", &[Shared::BUILTINS, Items::BUILTINS]);
pub static ATTRIBUTE_GETTER: TypeDef = getter_type("attrgetter", &[Shared::BUILTINS, Attributes::BUILTINS]);
pub static METHOD_CALLER: TypeDef = getter_type("methodcaller", &[Shared::BUILTINS, Calls::BUILTINS]);

impl Getter {
    fn make(cx: &mut Cx, class: &'static TypeDef, arguments: &[Value], keywords: Option<Dict>) -> Result<This> {
        if arguments.is_empty() {
            bail!(cx, TYPE_ERROR, "{} expected 1 argument, got 0", class.name);
        }
        Ok(class.make(cx, Self { arguments: Tuple::new(arguments), keywords }))
    }

    fn each(&self, mut get: impl FnMut(&Value) -> Result<Value>) -> Result<Value> {
        match &self.arguments[..] {
            [only] => get(only),
            all => all.iter().map(get).collect::<Result<Tuple>>().map(Value::from),
        }
    }
}

fn name(value: &Value) -> Str {
    unbox(value).as_str().cloned().unwrap_or_default()
}

#[builtins]
impl Shared {
    fn __repr__(cx: &mut Cx, this: This) -> Result<Str> {
        let (name, named) =
            (format!("operator.{}", Type::of_object(this.object()).name), Keywords(this.keywords.clone()).pairs(cx));
        display::guarded(cx, &(&this).into(), &format!("{name}(...)"), |cx| {
            display::call(cx, &name, &this.arguments, &named)
        })
    }

    fn __reduce__(cx: &mut Cx, this: This) -> Result<Tuple> {
        let mut parts = reduce::by_class(this.object(), this.arguments.to_vec(), None).to_vec();
        if this.keywords.is_some() {
            let (partial, named) =
                (import::member(cx, "functools", "partial")?, Keywords(this.keywords.clone()).pairs(cx));
            parts[0] = cx.call_from(&PYTHON, &partial, Arguments::new(&parts[..1]).with_named(named))?;
        }
        Ok(Tuple::new(parts))
    }
}

#[builtins]
impl Items {
    fn __new__(cx: &mut Cx, _class: &Value, items: &[Value]) -> Result<This> {
        Getter::make(cx, &ITEM_GETTER, items, None)
    }

    fn __call__(cx: &mut Cx, this: This, obj: &Value) -> Result<Value> {
        this.each(|key| protocol::item(cx, obj, key))
    }
}

#[builtins]
impl Attributes {
    fn __new__(cx: &mut Cx, _class: &Value, attrs: &[Value]) -> Result<This> {
        if attrs.iter().any(|path| unbox(path).as_str().is_none()) {
            bail!(cx, TYPE_ERROR, "attribute name must be a string");
        }
        Getter::make(cx, &ATTRIBUTE_GETTER, attrs, None)
    }

    fn __call__(cx: &mut Cx, this: This, obj: &Value) -> Result<Value> {
        this.each(|path| match name(path) {
            name if !name.contains(&b'.') => attribute::get(cx, obj, &name),
            path => path
                .split(|&byte| byte == b'.')
                .try_fold(obj.clone(), |holder, name| attribute::get(cx, &holder, &name.into())),
        })
    }
}

#[builtins]
impl Calls {
    fn __new__(cx: &mut Cx, _class: &Value, keywords: Keywords, arguments: &[Value]) -> Result<This> {
        if arguments.first().is_some_and(|name| unbox(name).as_str().is_none()) {
            bail!(cx, TYPE_ERROR, "method name must be a string");
        }
        Getter::make(cx, &METHOD_CALLER, arguments, keywords.0)
    }

    fn __call__(cx: &mut Cx, this: This, obj: &Value) -> Result<Value> {
        let (method, named) =
            (attribute::get(cx, obj, &name(&this.arguments[0]))?, Keywords(this.keywords.clone()).pairs(cx));
        cx.call_from(&PYTHON, &method, Arguments::new(&this.arguments[1..]).with_named(named))
    }
}
