//! The iterators that keep a position in a container.

use super::dict;
use crate::array_view::ArrayView;
use crate::native::Next;
use crate::{TypeDef, bail};
use creole_heap::{Kind, Locked, Native, Trace, Tuple, Value};
use creole_vm::{Cx, Part, Result, builtins};
use std::cell::Cell;

#[derive(Trace)]
pub struct Cursor {
    /// Unset once the iterator has ended.
    subject: Locked<Value>,
    pub position: Cell<usize>,
    /// The size that the container had at the start, if it may not change.
    pub size: usize,
    pub taken: Cell<usize>,
}

impl Cursor {
    /// Takes a step, and lets the container go if there is no item.
    #[inline]
    pub fn advance(
        cx: &mut Cx,
        this: &Value,
        step: impl FnOnce(&mut Cx, &Self, &Value) -> Result<Option<Value>>,
    ) -> Result<Option<Value>> {
        let Some(cursor) = this.payload::<Self>() else { return Ok(None) };
        let Some(subject) = cursor.subject.get(cx).if_set().cloned() else { return Ok(None) };
        let item = step(cx, cursor, &subject)?;
        match item {
            Some(_) => cursor.taken.update(|taken| taken + 1),
            None => cursor.subject.set(cx, Value::UNSET),
        }
        Ok(item)
    }
}

/// The list or the tuple that an iterator goes through from the start, if nothing else can move the iterator.
pub(super) fn untouched_sequence(cx: &mut Cx, iterator: &Value) -> Option<Value> {
    let cursor = iterator.payload::<Cursor>().filter(|cursor| iterator.count() == 1 && cursor.position.get() == 0)?;
    let is_forward =
        [&LIST_ITERATOR, &TUPLE_ITERATOR].iter().any(|kind| creole_vm::Type::of(iterator) == Some(kind.get(cx)));
    let subject = cursor.subject.get(cx);
    (is_forward && creole_vm::quick::items(cx, subject).is_some()).then(|| subject.clone())
}

/// An iterator over a list or a tuple.
#[inline]
pub fn over_sequence(cx: &mut Cx, value: &Value) -> Option<Value> {
    match value.kind() {
        Kind::List(_) => Some(start(cx, &LIST_ITERATOR, value, 0, 0)),
        Kind::Tuple(_) => Some(start(cx, &TUPLE_ITERATOR, value, 0, 0)),
        _ => None,
    }
}

#[inline]
pub fn start(cx: &mut Cx, kind: &'static TypeDef, subject: &Value, position: usize, size: usize) -> Value {
    let (subject, position) = (Locked::new(subject.clone()), Cell::new(position));
    kind.make(cx, Cursor { subject, position, size, taken: Cell::new(0) }).into()
}

pub const fn iterator_type(name: &'static str, next: Next) -> TypeDef {
    TypeDef { next: Some(next), methods: &[Counted::BUILTINS], is_final: true, ..TypeDef::with_payload::<Cursor>(name) }
}

pub static LIST_ITERATOR: TypeDef =
    TypeDef { methods: &[Forward::BUILTINS], ..iterator_type("list_iterator", next_item::<false>) };
pub static TUPLE_ITERATOR: TypeDef =
    TypeDef { methods: &[Forward::BUILTINS], ..iterator_type("tuple_iterator", next_item::<false>) };
pub static LIST_REVERSE_ITERATOR: TypeDef =
    TypeDef { methods: &[Backward::BUILTINS], ..iterator_type("list_reverseiterator", next_item::<true>) };

/// By direction, then by part.
static DICT_ITERATORS: [[TypeDef; 3]; 2] = [
    [
        iterator_type("dict_keyiterator", |cx, this| next_entry(cx, this, Part::Keys, false)),
        iterator_type("dict_valueiterator", |cx, this| next_entry(cx, this, Part::Values, false)),
        iterator_type("dict_itemiterator", |cx, this| next_entry(cx, this, Part::Pairs, false)),
    ],
    [
        iterator_type("dict_reversekeyiterator", |cx, this| next_entry(cx, this, Part::Keys, true)),
        iterator_type("dict_reversevalueiterator", |cx, this| next_entry(cx, this, Part::Values, true)),
        iterator_type("dict_reverseitemiterator", |cx, this| next_entry(cx, this, Part::Pairs, true)),
    ],
];

/// An iterator over a dict or a dict view of an array.
pub fn over_dict(cx: &mut Cx, subject: &Value, part: Part, backward: bool) -> Value {
    let (kind, size) = (&DICT_ITERATORS[usize::from(backward)][part as usize], dict::length(cx, subject));
    start(cx, kind, subject, if backward { usize::MAX } else { 0 }, size)
}

fn next_item<const BACKWARD: bool>(cx: &mut Cx, this: &Value) -> Result<Option<Value>> {
    if let Some(cursor) = this.payload::<Cursor>()
        && let Some(items) = creole_vm::quick::items(cx, cursor.subject.get(cx))
        && let Some(item) = items.get(cursor.position.get().wrapping_sub(BACKWARD.into()))
    {
        cursor.position.update(|position| if BACKWARD { position - 1 } else { position + 1 });
        return Ok(Some(item.clone()));
    }
    Cursor::advance(cx, this, |cx, cursor, subject| {
        let Some(position) = cursor.position.get().checked_sub(BACKWARD.into()) else { return Ok(None) };
        cursor.position.set(position + usize::from(!BACKWARD));
        Ok(match subject.kind() {
            Kind::List(list) => list.items(cx).get(position).cloned(),
            Kind::Tuple(tuple) => tuple.get(position).cloned(),
            _ => ArrayView::as_list(cx, subject)?.map(|view| view.get(cx, &position.into())).transpose()?.flatten(),
        })
    })
}

#[inline]
fn next_entry(cx: &mut Cx, this: &Value, part: Part, backward: bool) -> Result<Option<Value>> {
    Cursor::advance(cx, this, |cx, cursor, subject| {
        if dict::length(cx, subject) != cursor.size {
            bail!(cx, RUNTIME_ERROR, "dictionary changed size during iteration");
        }
        let Some((at, key, value)) = dict::entry(cx, subject, cursor.position.get(), backward)? else {
            return Ok(None);
        };
        if cursor.taken.get() == cursor.size {
            bail!(cx, RUNTIME_ERROR, "dictionary keys changed during iteration");
        }
        cursor.position.set(at + usize::from(!backward));
        Ok(Some(match part {
            Part::Keys => key,
            Part::Values => value,
            Part::Pairs => Tuple::new([key, value]).into(),
        }))
    })
}

#[builtins]
impl Counted {
    fn __length_hint__(this: Native<Cursor>) -> usize {
        this.size.saturating_sub(this.taken.get())
    }

    /// Describes an iterator over a list of what is left.
    fn __reduce__(cx: &mut Cx, this: Native<Cursor>) -> Result<Tuple> {
        let twin = Cursor {
            subject: Locked::new(this.subject.cloned(cx)),
            position: this.position.clone(),
            size: this.size,
            taken: this.taken.clone(),
        };
        let left = crate::iteration::collect(cx, &creole_heap::Object::with(this.object().shape(), twin).into())?;
        Ok(crate::reduce::by_builtin(cx, "iter", [creole_heap::List::from_iter(left).into()]))
    }
}

#[builtins]
impl Forward {
    fn __length_hint__(cx: &mut Cx, this: Native<Cursor>) -> Result<usize> {
        let subject = this.subject.get(cx).if_set().cloned();
        let len = subject.map_or(Ok(0), |subject| crate::protocol::length(cx, &subject))?;
        Ok(len.saturating_sub(this.position.get()))
    }

    fn __reduce__(cx: &mut Cx, this: Native<Cursor>) -> Tuple {
        crate::reduce::iterator(cx, "iter", this.subject.cloned(cx), this.position.get() as i64)
    }

    fn __setstate__(this: Native<Cursor>, index: i64) {
        this.position.set(index.max(0) as usize);
    }
}

#[builtins]
impl Backward {
    fn __length_hint__(this: Native<Cursor>) -> usize {
        this.position.get()
    }

    fn __reduce__(cx: &mut Cx, this: Native<Cursor>) -> Tuple {
        crate::reduce::iterator(cx, "reversed", this.subject.cloned(cx), this.position.get() as i64 - 1)
    }

    fn __setstate__(this: Native<Cursor>, index: i64) {
        this.position.set(index.saturating_add(1).max(0) as usize);
    }
}
