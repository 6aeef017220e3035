//! The views and the iterator of an `OrderedDict`.

use super::order::ENDS;
use super::{Ledger, This};
use creole_heap::{Dict, List, Native, Str, Trace, Tuple, Untraced, Value};
use creole_python_runtime::native::type_name;
use creole_python_runtime::types::dict_view;
use creole_python_runtime::{
    TypeDef, attribute, bail, display, errors, import, iteration, iterator_type, protocol, raise, reduce,
};
use creole_vm::{Builtin, Cx, Part, Result, builtins};
use std::cell::Cell;

#[derive(Trace)]
pub(super) struct Walk {
    ledger: Native<Ledger>,
    part: Untraced<Part>,
    is_forward: bool,
    version: u64,
    upcoming: Cell<usize>,
}

static ITERATOR: TypeDef = iterator_type!(Walk, "odict_iterator", methods: &[WalkMethods::BUILTINS], is_final: true);

impl Walk {
    pub fn new(cx: &Cx, ledger: Native<Ledger>, part: Part, is_forward: bool) -> Self {
        let order = ledger.order(cx);
        let (version, upcoming) = (order.version, order.neighbour(ENDS, is_forward).into());
        drop(order);
        Self { ledger, part: Untraced(part), is_forward, version, upcoming }
    }

    pub fn into_value(self, cx: &mut Cx) -> Value {
        ITERATOR.make(cx, self).into()
    }

    pub fn check(&self, cx: &mut Cx) -> Result<()> {
        if self.ledger.order(cx).version != self.version {
            self.upcoming.set(ENDS);
            bail!(cx, RUNTIME_ERROR, "OrderedDict mutated during iteration");
        }
        Ok(())
    }

    pub fn entry(&self, cx: &mut Cx) -> Result<Option<(Value, Value)>> {
        let (link, entries) = (self.upcoming.get(), &self.ledger.entries);
        if link == ENDS {
            return Ok(None);
        }
        self.check(cx)?;
        let mut order = self.ledger.order.borrow_mut();
        self.upcoming.set(order.neighbour(link, self.is_forward));
        if let Some((_, key, value)) = order.position(cx, entries, link).and_then(|position| entries.at(cx, position)) {
            return Ok(Some((key.clone(), value.clone())));
        }
        order.repair(cx, entries);
        drop(order);
        Err(raise(cx, &errors::RUNTIME_ERROR, "OrderedDict mutated during iteration"))
    }

    pub fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        Ok(self.entry(cx)?.map(|(key, value)| match *self.part {
            Part::Keys => key,
            Part::Values => value,
            Part::Pairs => Tuple::new([key, value]).into(),
        }))
    }
}

#[builtins]
impl WalkMethods {
    fn __reduce__(cx: &mut Cx, this: Native<Walk>) -> Result<Tuple> {
        let twin =
            Walk { ledger: this.ledger.clone(), part: Untraced(*this.part), upcoming: this.upcoming.clone(), ..*this };
        let rest: List =
            std::iter::from_fn(|| twin.next(cx).transpose()).collect::<Result<Vec<_>>>()?.into_iter().collect();
        Ok(reduce::by_builtin(cx, "iter", [rest.into()]))
    }
}

#[derive(Trace)]
struct View {
    owner: Value,
    ledger: Native<Ledger>,
    part: Untraced<Part>,
}

const fn view_type(name: &'static str, methods: &'static [&'static [Builtin]]) -> TypeDef {
    TypeDef {
        methods,
        getters: &[Getters::BUILTINS],
        is_unhashable: methods.len() > 1,
        is_final: true,
        ..TypeDef::with_payload::<View>(name)
    }
}

const SET_LIKE: &[&[Builtin]] = &[Methods::BUILTINS, SetMethods::BUILTINS];

/// By part.
static VIEWS: [TypeDef; 3] = [
    view_type("odict_keys", SET_LIKE),
    view_type("odict_values", &[Methods::BUILTINS]),
    view_type("odict_items", SET_LIKE),
];

pub(super) fn new(cx: &mut Cx, this: This, part: Part) -> Value {
    VIEWS[part as usize].make(cx, View { owner: this.value.clone(), ledger: this.ledger, part: Untraced(part) }).into()
}

/// Makes the views count as those of `collections.abc`.
pub fn register_views(cx: &mut Cx, _: &Dict) -> Result<()> {
    VIEWS.iter().zip(["KeysView", "ValuesView", "ItemsView"]).try_for_each(|(view, name)| {
        let (base, view) = (import::member(cx, "_collections_abc", name)?, view.value(cx));
        attribute::call_method(cx, &base, "register", &[view]).map(drop)
    })
}

impl View {
    /// `dict`'s view of the same entries, for work to which their order does not matter.
    fn unordered(&self, cx: &mut Cx) -> Value {
        dict_view::new(cx, &(&self.ledger.entries).into(), *self.part)
    }
}

#[builtins]
impl Getters {
    fn mapping(cx: &mut Cx, this: Native<View>) -> Result<Value> {
        import::call(cx, "types", "MappingProxyType", std::slice::from_ref(&this.owner))
    }
}

#[builtins]
impl Methods {
    fn __len__(cx: &mut Cx, this: Native<View>) -> usize {
        this.ledger.entries.len(cx)
    }

    fn __iter__(cx: &mut Cx, this: Native<View>) -> Value {
        Walk::new(cx, this.ledger.clone(), *this.part, true).into_value(cx)
    }

    fn __reversed__(cx: &mut Cx, this: Native<View>) -> Value {
        Walk::new(cx, this.ledger.clone(), *this.part, false).into_value(cx)
    }

    fn __repr__(cx: &mut Cx, this: Native<View>) -> Result<Str> {
        let this = this.into();
        let (open, items) = (format!("{}([", type_name(cx, &this)), iteration::collect(cx, &this)?);
        display::guarded(cx, &this, "...", |cx| display::items(cx, &open, &items, "])"))
    }
}

macro_rules! as_unordered {
    ($($method:ident)*) => {
        #[builtins]
        impl SetMethods {
            fn __contains__(cx: &mut Cx, this: Native<View>, item: &Value) -> Result<bool> {
                let this = this.unordered(cx);
                protocol::contains(cx, &this, item)
            }

            $(fn $method(cx: &mut Cx, this: Native<View>, other: &Value) -> Result<Option<Value>> {
                let other = other.payload::<View>().map_or_else(|| other.clone(), |other| other.unordered(cx));
                let this = this.unordered(cx);
                protocol::call_special(cx, &this, stringify!($method), &[other])
            })*
        }
    };
}

as_unordered!(
    isdisjoint __eq__ __ne__ __lt__ __le__ __gt__ __ge__ __and__ __rand__ __or__ __ror__ __sub__ __rsub__ __xor__ __rxor__
);
