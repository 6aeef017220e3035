//! `functools.partial`.

use creole_heap::{Dict, Locked, Native, Str, Trace, Tuple, Value};
use creole_python_runtime::types::{alias, class, dict, function};
use creole_python_runtime::{PYTHON, TypeDef, attribute, bail, display, protocol, reduce, type_of, unbox};
use creole_vm::{Arguments, Cx, Keywords, Result, Type, builtins};

pub static PARTIAL: TypeDef = TypeDef {
    module: "functools",
    methods: &[Methods::BUILTINS],
    class_methods: &[alias::Generic::BUILTINS],
    getters: &[Getters::BUILTINS],
    has_dict: true,
    ..TypeDef::with_payload::<Locked<Partial>>("partial")
};

pub static PLACEHOLDER: TypeDef = TypeDef {
    module: "functools",
    methods: &[Holding::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Placeholder>("_PlaceholderType")
};

#[derive(Trace)]
struct Placeholder;

#[derive(Default)]
struct Only(std::cell::OnceCell<Value>);

pub fn placeholder(cx: &mut Cx) -> Value {
    cx.state::<Only>().0.get_or_init(|| PLACEHOLDER.make(cx, Placeholder).into()).clone()
}

fn is_open(argument: &Value) -> bool {
    argument.payload::<Placeholder>().is_some()
}

#[builtins]
impl Holding {
    fn __new__(cx: &mut Cx, _class: &Value) -> Value {
        placeholder(cx)
    }

    #[name("__repr__")]
    #[name("__reduce__")]
    fn name(_this: &Value) -> &'static str {
        "Placeholder"
    }
}

#[derive(Clone, Trace)]
struct Partial {
    function: Value,
    arguments: Tuple,
    keywords: Dict,
}

type This = Native<Locked<Partial>>;

impl Partial {
    /// The stored arguments, with others in their open places and after them.
    fn merged(&self, more: &[Value]) -> Arguments {
        let (mut merged, mut more) = (Arguments::new(self.arguments.iter()), more.iter().cloned());
        merged.positional.iter_mut().filter(|it| is_open(it)).zip(&mut more).for_each(|(place, value)| *place = value);
        merged.positional.extend(more);
        merged
    }

    fn merged_keywords(&self, cx: &mut Cx, more: &Keywords) -> Dict {
        let merged = self.keywords.copy(cx);
        more.pairs(cx).into_iter().for_each(|(name, value)| merged.set(cx, name, value));
        merged
    }
}

fn refuse_trailing(cx: &mut Cx, arguments: &[Value]) -> Result<()> {
    if arguments.last().is_some_and(is_open) {
        bail!(cx, TYPE_ERROR, "trailing Placeholders are not allowed");
    }
    Ok(())
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, func: Value, keywords: Keywords, arguments: &[Value]) -> Result<This> {
        if !protocol::is_callable(cx, &func) {
            bail!(cx, TYPE_ERROR, "the first argument must be callable");
        } else if keywords.pairs(cx).iter().any(|(_, value)| is_open(value)) {
            bail!(cx, TYPE_ERROR, "Placeholder cannot be passed as a keyword argument");
        }
        refuse_trailing(cx, arguments)?;
        let [own, usual] = [type_of(cx, &func), PARTIAL.get(cx)].map(|class| attribute::lookup(cx, class, "__call__"));
        let is_plain = own.zip(usual).is_some_and(|(own, usual)| own.is(&usual))
            && func.as_object().is_some_and(|it| it.attributes(cx).is_empty());
        let inner = func.payload::<Locked<Partial>>().filter(|_| is_plain).map(|inner| inner.cloned(cx));
        let inner =
            inner.unwrap_or_else(|| Partial { function: func, arguments: Tuple::empty(), keywords: Dict::new() });
        let (arguments, keywords) =
            (Tuple::new(inner.merged(arguments).positional), inner.merged_keywords(cx, &keywords));
        PARTIAL.make_as(cx, class, Locked::new(Partial { arguments, keywords, ..inner }))
    }

    fn __call__(cx: &mut Cx, this: This, keywords: Keywords, arguments: &[Value]) -> Result<Value> {
        let own = this.cloned(cx);
        let (open, merged) = (own.arguments.iter().filter(|it| is_open(it)).count(), own.merged(arguments));
        if arguments.len() < open {
            bail!(
                cx,
                TYPE_ERROR,
                "missing positional arguments in 'partial' call; expected at least {open}, got {}",
                arguments.len()
            );
        } else if own.keywords.iter(cx).any(|(name, _)| name.as_str().is_none()) {
            bail!(cx, TYPE_ERROR, "keywords must be strings");
        }
        let named = if own.keywords.len(cx) == 0 { keywords.0 } else { Some(own.merged_keywords(cx, &keywords)) };
        cx.call_with_keywords(&PYTHON, &own.function, None, &merged.positional, named.as_ref())
    }

    fn __get__(cx: &mut Cx, this: Value, instance: Value, _owner: Option<&Value>) -> Value {
        if instance.is_null() { this } else { function::bound(cx, this, instance) }
    }

    fn __repr__(cx: &mut Cx, this: This) -> Result<Str> {
        let (own, name) = (this.cloned(cx), class::full_name(cx, Type::of_object(this.object())));
        display::guarded(cx, &this.into(), "...", |cx| {
            let named = own.keywords.pairs(cx).into_iter().map(|(name, value)| Ok((protocol::text(cx, &name)?, value)));
            let named = named.collect::<Result<Vec<_>>>()?;
            display::call(cx, &name, &[std::slice::from_ref(&own.function), &own.arguments].concat(), &named)
        })
    }

    fn __reduce__(cx: &mut Cx, this: This) -> Tuple {
        let (Partial { function, arguments, keywords }, attributes) = (this.cloned(cx), this.object().spill(cx));
        let attributes = Some(attributes).filter(|attributes| attributes.len(cx) > 0);
        let state = Tuple::new([function.clone(), arguments.into(), keywords.into(), attributes.into()]);
        reduce::by_class(this.object(), [function], Some(state.into()))
    }

    fn __setstate__(cx: &mut Cx, this: This, state: &Value) -> Result<()> {
        let is_dict = |value: &Value| value.is_null() || dict::subject(value).is_some();
        let parts = match unbox(state).as_tuple().map(|state| &state[..]) {
            Some([function, arguments, keywords, names])
                if protocol::is_callable(cx, function) && is_dict(keywords) && is_dict(names) =>
            {
                unbox(arguments).as_tuple().map(|arguments| (function.clone(), arguments.clone(), [keywords, names]))
            }
            _ => None,
        };
        let Some((function, arguments, dicts)) = parts else { bail!(cx, TYPE_ERROR, "invalid partial state") };
        refuse_trailing(cx, &arguments)?;
        let [keywords, names] = dicts.map(|dict| unbox(dict).as_dict().cloned().unwrap_or_default());
        this.set(cx, Partial { function, arguments, keywords });
        this.object().set_attributes(cx, names);
        Ok(())
    }
}

#[builtins]
impl Getters {
    fn func(cx: &mut Cx, this: This) -> Value {
        this.get(cx).function.clone()
    }

    fn args(cx: &mut Cx, this: This) -> Tuple {
        this.get(cx).arguments.clone()
    }

    fn keywords(cx: &mut Cx, this: This) -> Dict {
        this.get(cx).keywords.clone()
    }
}
