//! Types that are written in Rust: static tables, which become types on first use.

use crate::class::ClassInfo;
use crate::types::descriptor::{self, Getter, SlotMember, Wrapped};
use crate::types::{self, object};
use crate::{PYTHON, State};
use creole_heap::{Dict, HashMap, Locked, Native, Object, Payload, PayloadKind, Str, Tag, Trace, Value};
use creole_vm::{Builtin, Cx, LoopStart, Result, Type, TypeBuilder};

use std::cell::Cell;

const RECENT_TYPES: usize = 1024;

struct Recent([Cell<Option<(&'static TypeDef, &'static Type)>>; RECENT_TYPES]);

impl Default for Recent {
    fn default() -> Self {
        Self([const { Cell::new(None) }; RECENT_TYPES])
    }
}

type Tables = &'static [&'static [Builtin]];

/// An iterator's step.
pub type Next = fn(&mut Cx, &Value) -> Result<Option<Value>>;

/// Write one as `static FOO: TypeDef = TypeDef { methods: &[FooMethods::BUILTINS], ..TypeDef::new("foo") }`.
pub struct TypeDef {
    pub name: &'static str,
    pub module: &'static str,
    /// Empty means `object`.
    pub bases: &'static [&'static TypeDef],
    pub payload: PayloadKind,
    /// Attributes that each instance has room for, as `__slots__` declares them.
    pub slots: &'static [&'static str],
    /// Each takes the instance first. `__new__` stands here too, and takes the class.
    pub methods: Tables,
    pub class_methods: Tables,
    pub static_methods: Tables,
    /// Computed attributes. A setter has its getter's name, and takes an `Option<Value>` that is `None` for `del`.
    pub getters: Tables,
    pub setters: Tables,
    /// Whether instances take new attributes.
    pub has_dict: bool,
    pub is_final: bool,
    pub is_unhashable: bool,
    /// Makes the type an iterator, with `__iter__` and `__next__`, that needs no `StopIteration` to end.
    pub next: Option<Next>,
    /// Lets a loop go over an instance without an iterator.
    pub loop_start: Option<fn(&mut Cx, &Value) -> Option<LoopStart>>,
    /// Adds any other members.
    pub finish: Option<fn(&mut Cx, &'static Type)>,
}

impl TypeDef {
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            module: "builtins",
            bases: &[],
            payload: PayloadKind::NONE,
            slots: &[],
            methods: &[],
            class_methods: &[],
            static_methods: &[],
            getters: &[],
            setters: &[],
            has_dict: false,
            is_final: false,
            is_unhashable: false,
            next: None,
            loop_start: None,
            finish: None,
        }
    }

    pub const fn with_payload<T: Payload>(name: &'static str) -> Self {
        Self { payload: PayloadKind::of::<T>(), ..Self::new(name) }
    }

    /// Where the worker keeps the type at hand, unless another has taken the place.
    #[inline(always)]
    fn place(&'static self, cx: &mut Cx) -> &'static Cell<Option<(&'static TypeDef, &'static Type)>> {
        &cx.state::<Recent>().0
            [(std::ptr::from_ref(self).addr() / 8).wrapping_mul(0x9E37_79B9) >> 20 & (RECENT_TYPES - 1)]
    }

    fn known(&'static self, cx: &mut Cx) -> Option<&'static Type> {
        cx.state::<State>().native_types.borrow().get(&(std::ptr::from_ref(self) as usize)).copied()
    }

    #[inline]
    pub fn get(&'static self, cx: &mut Cx) -> &'static Type {
        match self.place(cx).get() {
            Some((definition, class)) if std::ptr::eq(definition, self) => class,
            _ => self.recall(cx),
        }
    }

    #[cold]
    fn recall(&'static self, cx: &mut Cx) -> &'static Type {
        let class = self.known(cx).unwrap_or_else(|| self.materialise(cx));
        self.place(cx).set(Some((self, class)));
        class
    }

    /// The class object.
    pub fn value(&'static self, cx: &mut Cx) -> Value {
        self.get(cx).value().clone()
    }

    /// An instance. The payload must be the type's.
    #[inline]
    pub fn make<T: Payload>(&'static self, cx: &mut Cx, payload: T) -> Native<T> {
        Object::with(self.get(cx).shape, payload)
    }

    pub fn is_instance(&'static self, cx: &mut Cx, value: &Value) -> bool {
        type_of(cx, value).is_subtype(self.get(cx))
    }

    /// The class that `__new__` was given, if it is this type or a subclass.
    pub fn subclass(&'static self, cx: &mut Cx, class: &Value) -> Result<&'static Type> {
        let name = self.name;
        match Type::from_value(class) {
            Some(class) if class.is_subtype(self.get(cx)) => match ClassInfo::definition(class) {
                Some(own) if own.is_final && !std::ptr::eq(own, self) => {
                    crate::bail!(cx, TYPE_ERROR, "{name}.__new__({0}) is not safe, use {0}.__new__()", own.name)
                }
                _ if ![self.payload, class.shape.plan().payload].contains(&PayloadKind::NONE)
                    && self.payload != class.shape.plan().payload =>
                {
                    crate::bail!(cx, TYPE_ERROR, "{name}.__new__({0}) is not safe, use {0}.__new__()", class.name)
                }
                _ => Ok(class),
            },
            Some(Type { name: other, .. }) => {
                crate::bail!(cx, TYPE_ERROR, "{name}.__new__({other}): {other} is not a subtype of {name}")
            }
            None => crate::bail!(cx, TYPE_ERROR, "{name}.__new__(X): X is not a type object"),
        }
    }

    /// For `__new__`: an instance of the class, which may be a subclass.
    pub fn make_as<T: Payload>(&'static self, cx: &mut Cx, class: &Value, payload: T) -> Result<Native<T>> {
        let class = self.subclass(cx, class)?;
        if !class.shape.plan().payload.is::<T>() {
            crate::bail!(cx, TYPE_ERROR, "{}.__new__({1}) is not safe, use {1}.__new__()", self.name, class.name);
        }
        Ok(Object::with(class.shape, payload))
    }

    /// For `__new__` of a type whose payload is [`Boxed`]: the value itself, or a subclass's instance around it.
    pub fn box_as(&'static self, cx: &mut Cx, class: &Value, value: Value) -> Result<Value> {
        let class = self.subclass(cx, class)?;
        Ok(if class == self.get(cx) { value } else { Object::with(class.shape, Boxed(value)).into() })
    }

    /// Makes and registers the type, with no members and no class object yet.
    fn compose(&'static self, cx: &mut Cx, bases: Vec<&'static Type>) -> &'static Type {
        let mut builder = TypeBuilder::new(&PYTHON, self.name);
        builder.payload = self.payload;
        builder.order = crate::class::linearise(&bases);
        let has_dict = self.has_dict || bases.iter().any(|base| ClassInfo::has_dict(base));
        bases.into_iter().for_each(|base| builder.add_parent(base));
        self.slots.iter().for_each(|&slot| builder.add_attribute(slot.into()));
        let class = builder.compose(None).expect("builtin bases agree on their layout");
        class.set_meta(ClassInfo {
            definition: Some(self),
            has_dict,
            allows_weak_references: !self.payload.is::<Boxed>() && !std::ptr::eq(self, &object::OBJECT),
            ..ClassInfo::named(self.name.into())
        });
        cx.state::<State>().native_types.borrow_mut().insert(std::ptr::from_ref(self) as usize, class);
        class
    }

    #[inline(never)]
    fn materialise(&'static self, cx: &mut Cx) -> &'static Type {
        if object::OBJECT.known(cx).is_none() {
            bootstrap(cx);
        }
        let bases = if self.bases.is_empty() { &[&object::OBJECT][..] } else { self.bases };
        let bases = bases.iter().map(|base| base.get(cx)).collect();
        self.known(cx).unwrap_or_else(|| {
            let class = self.compose(cx, bases);
            class.instantiate_as(types::class::TYPE.get(cx));
            self.add_members(cx, class);
            class
        })
    }

    fn add_members(&'static self, cx: &mut Cx, class: &'static Type) {
        let (prefix, members): (_, &Dict) = (format!("{}.", self.name), &class.members);
        let functions = |cx: &mut Cx, tables: Tables| -> Vec<_> {
            tables
                .iter()
                .copied()
                .flatten()
                .map(|builtin| (builtin.name, cx.builtin(&PYTHON, builtin, &prefix)))
                .collect()
        };
        let iterates: Tables = if self.next.is_some() { &[crate::iteration::NativeIterator::BUILTINS] } else { &[] };
        for (tables, wrapper) in [
            (iterates, None),
            (self.methods, None),
            (self.class_methods, Some(&descriptor::CLASS_METHOD)),
            (self.static_methods, Some(&descriptor::STATIC_METHOD)),
        ] {
            for (name, function) in functions(cx, tables) {
                let member =
                    wrapper.map_or(function.clone(), |wrapper| wrapper.make(cx, Wrapped(Locked::new(function))).into());
                members.set(cx, name, member);
            }
        }
        let mut setters: HashMap<_, _> = functions(cx, self.setters).into_iter().collect();
        for (name, get) in functions(cx, self.getters) {
            let getter = descriptor::GETTER.make(cx, Getter { owner: class, name, get, set: setters.remove(name) });
            members.set(cx, name, getter);
        }
        for (index, &name) in (class.slots.len() - self.slots.len()..).zip(self.slots) {
            let member = descriptor::SLOT_MEMBER.make(cx, SlotMember { owner: class, index });
            members.set(cx, name, member);
        }
        if self.is_unhashable {
            members.set(cx, "__hash__", Value::NULL);
        }
        if self.has_dict {
            object::add_dict_member(cx, class);
        }
        let module = (self.module != "builtins").then(|| ("__module__", self.module.into()));
        for (name, default) in module.into_iter().chain([("__doc__", Value::NULL)]) {
            if members.find(cx, name).is_none() {
                members.set(cx, name, default);
            }
        }
        if members.find(cx, "__del__").is_some() {
            class.shape.finalized.set(true);
        }
        self.finish.inspect(|finish| finish(cx, class));
        ClassInfo::forget_lookups(class);
    }
}

/// `object` and `type` need each other, so both exist before either has a class object or members.
fn bootstrap(cx: &mut Cx) {
    let root = object::OBJECT.compose(cx, Vec::new());
    let metatype = types::class::TYPE.compose(cx, vec![root]);
    root.instantiate_as(metatype);
    metatype.instantiate_as(metatype);
    object::OBJECT.add_members(cx, root);
    types::class::TYPE.add_members(cx, metatype);
}

/// The payload of an instance of a subclass of `int`, `float`, `str`, `bytes`, `list`, `tuple` or `dict`.
#[derive(Trace)]
pub struct Boxed(pub Value);

/// The builtin value inside an instance of a subclass; any other value as it is.
#[inline]
pub fn unbox(value: &Value) -> &Value {
    value.payload::<Boxed>().map_or(value, |boxed| &boxed.0)
}

/// The payload of an instance of a builtin type itself, whose methods no class has overridden.
#[inline]
pub fn exact_payload<T: Payload>(value: &Value) -> Option<&T> {
    value.payload().filter(|_| Type::of(value).and_then(ClassInfo::definition).is_some())
}

#[inline]
pub fn type_of(cx: &mut Cx, value: &Value) -> &'static Type {
    Type::of(value).unwrap_or_else(|| type_of_tag(cx, value.tag()))
}

#[inline]
pub fn type_of_tag(cx: &mut Cx, tag: Tag) -> &'static Type {
    cx.state::<State>().tag_types[tag as usize].get().unwrap_or_else(|| find_type_of_tag(cx, tag))
}

#[cold]
fn find_type_of_tag(cx: &mut Cx, tag: Tag) -> &'static Type {
    let known = &cx.state::<State>().tag_types[tag as usize];
    known.get().unwrap_or_else(|| {
        let definition = match tag {
            Tag::Bool => &types::int::BOOL,
            Tag::Int => &types::int::INT,
            Tag::Float => &types::float::FLOAT,
            Tag::Str => &types::text::STR,
            Tag::Bytes => &types::bytes::BYTES,
            Tag::List | Tag::ListView => &types::list::LIST,
            Tag::Tuple => &types::tuple::TUPLE,
            Tag::Dict | Tag::DictView | Tag::Array => &types::dict::DICT,
            Tag::Object => &object::OBJECT,
            Tag::Unset | Tag::Null | Tag::Tie | Tag::Ref | Tag::Var => &object::NONE,
        };
        let class = definition.get(cx);
        known.set(Some(class));
        class
    })
}

/// The name of a value's type, for messages.
pub fn type_name(cx: &mut Cx, value: &Value) -> Str {
    type_of(cx, value).name.clone()
}

/// The interned form of a name that is spelled in Rust.
#[inline]
pub fn name(cx: &mut Cx, spelling: &'static str) -> Str {
    let mut names = cx.state::<State>().names.borrow_mut();
    names.entry((spelling.as_ptr() as usize, spelling.len())).or_insert_with(|| cx.intern(spelling)).clone()
}
