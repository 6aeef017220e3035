//! `dict`. A "subject" is a `Dict` or a dict view of an array. A method that takes a `Dict` gets a snapshot of a
//! view, so it must not write to it.

use super::{cursor, dict_view};
use crate::array_view::ArrayView;
use crate::{Boxed, TypeDef, attribute, bail, display, errors, iteration, mapping, protocol, unbox};
use creole_bytecode::Comparison;
use creole_heap::{Dict, Heap, Str, Tag, Tuple, Value};
use creole_vm::{Cx, FromArg, Keywords, Part, Result, builtins};

pub static DICT: TypeDef = TypeDef {
    methods: &[Operators::BUILTINS, Methods::BUILTINS, Comparisons::BUILTINS],
    class_methods: &[ClassMethods::BUILTINS, super::alias::Generic::BUILTINS],
    is_unhashable: true,
    ..TypeDef::with_payload::<Boxed>("dict")
};

/// A parameter that is any kind of dict, as a subject.
struct Subject<'a>(&'a Value);

impl<'a> FromArg<'a> for Subject<'a> {
    #[inline]
    fn from_arg(cx: &mut Cx, value: &'a Value, index: usize) -> Result<Self> {
        subject(value).map_or_else(|| Dict::from_arg(cx, value, index).map(|_| Self(value)), |found| Ok(Self(found)))
    }
}

#[inline]
pub fn subject(value: &Value) -> Option<&Value> {
    Some(unbox(value)).filter(|inner| matches!(inner.tag(), Tag::Dict | Tag::DictView))
}

/// Any kind of dict, to read.
pub fn readable(cx: &mut Cx, value: &Value) -> Result<Option<Dict>> {
    match ArrayView::as_dict(value) {
        Some(view) => view.dict_snapshot(cx).map(Some),
        None => Ok(unbox(value).as_dict().cloned()),
    }
}

#[inline]
fn either<T: Default>(
    cx: &mut Cx,
    subject: &Value,
    on_dict: impl FnOnce(&mut Cx, &Dict) -> Result<T>,
    on_view: impl FnOnce(&mut Cx, ArrayView<'_>) -> Result<T>,
) -> Result<T> {
    match subject.as_dict() {
        Some(dict) => on_dict(cx, dict),
        None => ArrayView::as_dict(subject).map_or_else(|| Ok(T::default()), |view| on_view(cx, view)),
    }
}

#[inline]
pub fn length(heap: &Heap, subject: &Value) -> usize {
    let viewed = || ArrayView::as_dict(subject).map_or(0, |view| view.length(heap));
    subject.as_dict().map_or_else(viewed, |dict| dict.len(heap))
}

/// The first entry at or after a position, or else the last before it: its own position, key and value.
#[inline]
pub fn entry(cx: &mut Cx, subject: &Value, position: usize, backward: bool) -> Result<Option<(usize, Value, Value)>> {
    let on_dict = |cx: &mut Cx, dict: &Dict| {
        let found = if backward { dict.before(cx, position) } else { dict.at(cx, position) };
        Ok(found.map(|(at, key, value)| (at, key.clone(), value.clone())))
    };
    either(cx, subject, on_dict, |cx, view| view.entry(cx, position, backward))
}

pub fn get(cx: &mut Cx, subject: &Value, key: &Value) -> Result<Option<Value>> {
    either(cx, subject, |cx, dict| mapping::get(cx, dict, key), |cx, view| view.get(cx, key))
}

pub fn contains(cx: &mut Cx, subject: &Value, key: &Value) -> Result<bool> {
    let on_dict = |cx: &mut Cx, dict: &Dict| Ok(mapping::find(cx, dict, key)?.is_ok());
    either(cx, subject, on_dict, |cx, view| Ok(view.position(cx, key)?.is_some()))
}

pub fn insert(cx: &mut Cx, subject: &Value, key: Value, value: Value) -> Result<()> {
    match subject.as_dict() {
        Some(dict) => mapping::insert(cx, dict, key, value),
        None => ArrayView::as_dict(subject).map_or(Ok(()), |view| view.set(cx, &key, value)),
    }
}

fn remove(cx: &mut Cx, subject: &Value, key: &Value) -> Result<Option<Value>> {
    either(cx, subject, |cx, dict| mapping::remove(cx, dict, key), |cx, view| view.remove(cx, key))
}

/// `this[key]`, for any kind of dict.
pub fn item(cx: &mut Cx, this: &Value, key: &Value) -> Result<Value> {
    let mut found = get(cx, unbox(this), key)?;
    if found.is_none() && this.as_object().is_some() {
        found = protocol::call_special(cx, this, "__missing__", std::slice::from_ref(key))?;
    }
    found.ok_or_else(|| crate::raise(cx, &errors::KEY_ERROR, key))
}

fn split_element(cx: &mut Cx, element: &Value, index: usize) -> Result<(Value, Value)> {
    let source =
        if element.as_tuple().is_some() { Some(element.clone()) } else { iteration::try_iterator(cx, element)? };
    let Some(source) = source else { bail!(cx, TYPE_ERROR, "object is not iterable") };
    match &super::tuple::from_iterable(cx, &source)?[..] {
        [key, value] => Ok((key.clone(), value.clone())),
        items => {
            let len = items.len();
            bail!(cx, VALUE_ERROR, "dictionary update sequence element #{index} has length {len}; 2 is required")
        }
    }
}

/// Adds the entries of a mapping, or of an iterable of pairs.
pub fn merge(cx: &mut Cx, subject: &Value, source: &Value) -> Result<()> {
    if let Some((target, source)) = subject.as_dict().zip(source.as_dict())
        && target.fill_from(cx, source)
    {
        return Ok(());
    }
    if let Some(pairs) = mapping::pairs(cx, source)? {
        return pairs.into_iter().try_for_each(|(key, value)| insert(cx, subject, key, value));
    }
    let mut index = 0;
    iteration::for_each(cx, source, |cx, element| {
        let (key, value) = split_element(cx, &element, index).or_else(|raised| {
            let error = errors::catch(cx, raised, &errors::TYPE_ERROR)?;
            let note = format!("Cannot convert dictionary update sequence element #{index} to a sequence");
            attribute::call_method(cx, &error, "add_note", &[note.into()]).and_then(|_| Err(cx.raise(error)))
        })?;
        index += 1;
        insert(cx, subject, key, value)
    })
}

/// Adds what the arguments of `dict` or `update` give.
pub fn update(cx: &mut Cx, this: &Value, name: &str, arguments: &[Value], keywords: &Keywords) -> Result<()> {
    let source = crate::messages::at_most_one(cx, name, arguments)?;
    source.into_iter().chain(&keywords.0.as_ref().map(Value::from)).try_for_each(|source| merge(cx, this, source))
}

fn equal(cx: &mut Cx, left: &Dict, right: &Dict) -> Result<bool> {
    cx.check_depth()?;
    if left.len(cx) != right.len(cx) {
        return Ok(false);
    }
    left.pairs(cx).iter().try_fold(true, |so_far, (key, value)| {
        Ok(so_far && mapping::get(cx, right, key)?.map_or(Ok(false), |other| protocol::equal(cx, value, &other))?)
    })
}

fn compare(cx: &mut Cx, comparison: Comparison, this: &Dict, other: &Value) -> Result<Value> {
    let is_equal = readable(cx, other)?.map(|other| equal(cx, this, &other)).transpose()?;
    Ok(protocol::or_not_implemented(cx, is_equal.map(|is_equal| is_equal != comparison.is_negated())))
}

crate::comparisons!(Comparisons, Dict, compare; __eq__ Equal, __ne__ NotEqual);

fn view_quickly(cx: &mut Cx, arguments: &[Value], part: Part) -> Option<Value> {
    if let [this] = arguments { Some(dict_view::new(cx, subject(this)?, part)) } else { None }
}

fn union(cx: &mut Cx, left: &Value, right: &Value) -> Result<Value> {
    let Some(left) = readable(cx, left)?.filter(|_| subject(right).is_some()) else {
        return Ok(super::object::not_implemented(cx));
    };
    let joined = left.copy(cx).into();
    merge(cx, &joined, right).map(|()| joined)
}

#[builtins]
impl Operators {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<Value> {
        DICT.box_as(cx, class, Dict::new().into())
    }

    fn __init__(cx: &mut Cx, this: Subject, keywords: Keywords, arguments: &[Value]) -> Result<()> {
        update(cx, this.0, "dict", arguments, &keywords)
    }

    fn __repr__(cx: &mut Cx, this: &Value) -> Result<Str> {
        let pairs = Dict::from_arg(cx, this, 0)?.pairs(cx);
        display::guarded(cx, this, "{...}", |cx| display::pairs(cx, &pairs))
    }

    fn __len__(cx: &mut Cx, this: Subject) -> usize {
        length(cx, this.0)
    }

    fn __iter__(cx: &mut Cx, this: Subject) -> Value {
        cursor::over_dict(cx, this.0, Part::Keys, false)
    }

    fn __reversed__(cx: &mut Cx, this: Subject) -> Value {
        cursor::over_dict(cx, this.0, Part::Keys, true)
    }

    fn __contains__(cx: &mut Cx, this: Subject, key: &Value) -> Result<bool> {
        contains(cx, this.0, key)
    }

    fn __getitem__(cx: &mut Cx, this: &Value, key: &Value) -> Result<Value> {
        Subject::from_arg(cx, this, 0).and_then(|_| item(cx, this, key))
    }

    fn __setitem__(cx: &mut Cx, this: Subject, key: Value, value: Value) -> Result<()> {
        insert(cx, this.0, key, value)
    }

    fn __delitem__(cx: &mut Cx, this: Subject, key: &Value) -> Result<()> {
        Methods::pop(cx, this, key, None).map(drop)
    }

    fn __or__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        union(cx, this, other)
    }

    fn __ror__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        union(cx, other, this)
    }

    fn __ior__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        Subject::from_arg(cx, this, 0).and_then(|target| merge(cx, target.0, other)).map(|()| this.clone())
    }
}

#[builtins]
impl Methods {
    #[intrinsic(GetOr)]
    #[quick(crate::quick::containers::get)]
    fn get(cx: &mut Cx, this: Subject, key: &Value, default: Option<Value>) -> Result<Option<Value>> {
        Ok(get(cx, this.0, key)?.or(default))
    }

    fn setdefault(cx: &mut Cx, this: Subject, key: &Value, #[default(Value::NULL)] default: Value) -> Result<Value> {
        let on_dict = |cx: &mut Cx, dict: &Dict| match mapping::find(cx, dict, key)? {
            Ok(position) => Ok(dict.value_at(cx, position).clone()),
            Err(hash) => {
                dict.add(cx, hash, key.clone(), default.clone());
                Ok(default.clone())
            }
        };
        either(cx, this.0, on_dict, |cx, view| {
            if view.position(cx, key)?.is_none() {
                view.set(cx, key, default.clone())?;
            }
            view.get(cx, key).map(Value::from)
        })
    }

    fn pop(cx: &mut Cx, this: Subject, key: &Value, default: Option<Value>) -> Result<Value> {
        remove(cx, this.0, key)?.or(default).ok_or_else(|| crate::raise(cx, &errors::KEY_ERROR, key))
    }

    fn popitem(cx: &mut Cx, this: Subject) -> Result<Tuple> {
        let on_dict = |cx: &mut Cx, dict: &Dict| {
            Ok(dict.before(cx, usize::MAX).map(|(position, ..)| position).map(|position| dict.remove_at(cx, position)))
        };
        match either(cx, this.0, on_dict, |cx, view| view.pop(cx))? {
            Some((key, value)) => Ok(Tuple::new([key, value])),
            None => bail!(cx, KEY_ERROR, "popitem(): dictionary is empty"),
        }
    }

    fn update(cx: &mut Cx, this: Subject, keywords: Keywords, arguments: &[Value]) -> Result<()> {
        update(cx, this.0, "update", arguments, &keywords)
    }

    fn clear(cx: &mut Cx, this: Subject) -> Result<()> {
        this.0.as_dict().inspect(|dict| dict.clear(cx));
        ArrayView::as_dict(this.0).map_or(Ok(()), |view| view.replace(cx, Vec::new()))
    }

    fn copy(cx: &Cx, this: Dict) -> Dict {
        this.copy(cx)
    }

    #[quick(|cx, arguments| view_quickly(cx, arguments, Part::Keys))]
    fn keys(cx: &mut Cx, this: Subject) -> Value {
        dict_view::new(cx, this.0, Part::Keys)
    }

    #[quick(|cx, arguments| view_quickly(cx, arguments, Part::Values))]
    fn values(cx: &mut Cx, this: Subject) -> Value {
        dict_view::new(cx, this.0, Part::Values)
    }

    #[quick(|cx, arguments| view_quickly(cx, arguments, Part::Pairs))]
    fn items(cx: &mut Cx, this: Subject) -> Value {
        dict_view::new(cx, this.0, Part::Pairs)
    }
}

#[builtins]
impl ClassMethods {
    fn fromkeys(cx: &mut Cx, class: &Value, iterable: &Value, #[default(Value::NULL)] value: Value) -> Result<Value> {
        let dict = protocol::call(cx, class, &[])?;
        if let (Some(target), Some(set)) =
            (dict.as_dict().filter(|it| it.len(cx) == 0), crate::native::exact_payload::<super::set::Set>(iterable))
        {
            set.hashed_members(cx).into_iter().for_each(|(hash, key)| target.add(cx, hash as u64, key, value.clone()));
            return Ok(dict);
        }
        iteration::for_each(cx, iterable, |cx, key| protocol::set_item(cx, &dict, &key, value.clone())).map(|()| dict)
    }
}

/// Whether a value's method of that name is the one that `dict` defines.
pub fn inherits(cx: &mut Cx, value: &Value, method: &'static str) -> bool {
    let [own, usual] = [crate::type_of(cx, value), DICT.get(cx)].map(|class| attribute::lookup(cx, class, method));
    own.zip(usual).is_some_and(|(own, usual)| own.is(&usual))
}

/// The subject of a dict whose type is builtin. No builtin subclass changes how items are read or written.
#[inline]
pub(crate) fn builtin_subject(value: &Value) -> Option<&Value> {
    subject(value).filter(|_| value.as_object().is_none() || crate::native::exact_payload::<Boxed>(value).is_some())
}

/// The entries of a dict whose class iterates as `dict` does.
pub(crate) fn plain_pairs(cx: &mut Cx, value: &Value) -> Result<Option<Vec<(Value, Value)>>> {
    let Some(subject) = subject(value).filter(|_| inherits(cx, value, "__iter__")) else { return Ok(None) };
    either(cx, subject, |cx, dict| Ok(dict.pairs(cx)), |cx, view| view.pairs(cx)).map(Some)
}
