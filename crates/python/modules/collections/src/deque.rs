//! `collections.deque`.

use creole_bytecode::Comparison;
use creole_heap::{Heap, Locked, Native, Str, Trace, Tuple, Value};
use creole_python_runtime::native::type_name;
use creole_python_runtime::sequence::{self, Sequence};
use creole_python_runtime::types::{alias, object};
use creole_python_runtime::{
    TypeDef, bail, comparisons, display, errors, iteration, iterator_type, protocol, raise, reduce,
};
use creole_vm::{Cx, Keywords, Result, Type, builtins};
use std::cell::Cell;
use std::collections::VecDeque;

#[derive(Default, Trace)]
pub struct Deque {
    items: Locked<VecDeque<Value>>,
    limit: Cell<Option<usize>>,
    /// Counts the changes that move items, so that an iterator can notice them.
    version: Cell<u64>,
}

type This = Native<Deque>;

pub static DEQUE: TypeDef = TypeDef {
    module: "collections",
    methods: &[Operators::BUILTINS, Methods::BUILTINS, Comparisons::BUILTINS],
    class_methods: &[alias::Generic::BUILTINS],
    getters: &[Getters::BUILTINS],
    is_unhashable: true,
    ..TypeDef::with_payload::<Deque>("deque")
};

pub static ITERATOR: TypeDef =
    iterator_type!(Walk, "_deque_iterator", module: "collections", methods: &[WalkMethods::BUILTINS], is_final: true);

impl Sequence for Deque {
    fn length(&self, heap: &Heap) -> usize {
        self.items.get(heap).len()
    }

    fn item(&self, heap: &Heap, index: usize) -> Option<Value> {
        self.items.get(heap).get(index).cloned()
    }
}

impl Deque {
    #[inline]
    fn change<'a>(&'a self, heap: &'a mut Heap) -> &'a mut VecDeque<Value> {
        self.version.update(|version| version + 1);
        self.items.get_mut(heap)
    }

    #[inline]
    fn push(&self, cx: &mut Cx, item: Value, at_front: bool) -> Result<()> {
        if self.length(cx) == self.items.get(cx).capacity() {
            cx.reserve(self.length(cx) * 2, size_of::<Value>())?;
        }
        let items = self.change(cx);
        if at_front {
            items.push_front(item)
        } else {
            items.push_back(item)
        }
        if self.limit.get().is_some_and(|limit| items.len() > limit) {
            drop(if at_front { items.pop_back() } else { items.pop_front() });
        }
        Ok(())
    }

    /// Runs a search, which fails with an error of the class if a comparison changes the deque.
    fn steadily<T>(
        &self,
        cx: &mut Cx,
        class: &'static TypeDef,
        search: impl FnOnce(&mut Cx) -> Result<T>,
    ) -> Result<T> {
        let (version, found) = (self.version.get(), search(cx)?);
        if version == self.version.get() { Ok(found) } else { Err(raise(cx, class, "deque mutated during iteration")) }
    }

    fn snapshot(&self, heap: &Heap) -> Vec<Value> {
        self.items.get(heap).iter().cloned().collect()
    }

    fn position(&self, cx: &mut Cx, index: &Value) -> Result<usize> {
        if !sequence::has_index(cx, index) {
            bail!(cx, TYPE_ERROR, "sequence index must be integer, not '{}'", type_name(cx, index));
        }
        let position = sequence::position(sequence::sized_index(cx, index, &errors::INDEX_ERROR)?, self.length(cx));
        position.ok_or_else(|| raise(cx, &errors::INDEX_ERROR, "deque index out of range"))
    }
}

fn extend(cx: &mut Cx, this: &This, iterable: &Value, at_front: bool) -> Result<()> {
    if iterable.as_object() == Some(this.object()) {
        return this.snapshot(cx).into_iter().try_for_each(|item| this.push(cx, item, at_front));
    }
    iteration::for_each(cx, iterable, |cx, item| this.push(cx, item, at_front))
}

fn popped(cx: &mut Cx, item: Option<Value>) -> Result<Value> {
    item.ok_or_else(|| raise(cx, &errors::INDEX_ERROR, "pop from an empty deque"))
}

fn compare(cx: &mut Cx, comparison: Comparison, this: &Deque, other: &Value) -> Result<Value> {
    let result = other.payload::<Deque>().map(|other| sequence::compare(cx, comparison, this, other)).transpose()?;
    Ok(protocol::or_not_implemented(cx, result))
}

comparisons!(Comparisons, This, compare);

#[derive(Trace)]
struct Walk {
    deque: This,
    version: u64,
    /// Goes past either end, wrapping, when there are no more.
    position: Cell<usize>,
    step: isize,
}

impl Walk {
    fn start(cx: &mut Cx, deque: This, position: usize, step: isize) -> Native<Self> {
        ITERATOR.make(cx, Self { version: deque.version.get(), deque, position: Cell::new(position), step })
    }

    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        if self.version != self.deque.version.get() {
            bail!(cx, RUNTIME_ERROR, "deque mutated during iteration");
        }
        let item = self.deque.item(cx, self.position.get());
        Ok(item.inspect(|_| self.position.update(|position| position.wrapping_add_signed(self.step))))
    }
}

#[builtins]
impl WalkMethods {
    fn __new__(
        cx: &mut Cx,
        _class: &Value,
        deque: This,
        #[default(0)] position: i64,
        #[default(1)] step: i64,
    ) -> Native<Walk> {
        Walk::start(cx, deque, position as usize, if step < 0 { -1 } else { 1 })
    }

    fn __length_hint__(cx: &mut Cx, this: Native<Walk>) -> usize {
        match (this.deque.length(cx), this.position.get()) {
            (length, position) if position >= length || this.version != this.deque.version.get() => 0,
            (length, position) => {
                if this.step > 0 {
                    length - position
                } else {
                    position + 1
                }
            }
        }
    }

    fn __reduce__(this: Native<Walk>) -> Tuple {
        reduce::by_class(
            this.object(),
            [(&this.deque).into(), this.position.get().into(), Value::int(this.step as i64)],
            None,
        )
    }
}

#[builtins]
impl Operators {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<This> {
        DEQUE.make_as(cx, class, Deque::default())
    }

    fn __init__(cx: &mut Cx, this: This, iterable: Option<&Value>, maxlen: Option<i64>) -> Result<()> {
        let Ok(limit) = maxlen.map(usize::try_from).transpose() else {
            bail!(cx, VALUE_ERROR, "maxlen must be non-negative")
        };
        this.limit.set(limit);
        this.change(cx).clear();
        iterable.map_or(Ok(()), |iterable| extend(cx, &this, iterable, false))
    }

    fn __repr__(cx: &mut Cx, this: This) -> Result<Str> {
        let (open, items) = (format!("{}([", Type::of_object(this.object()).name), this.snapshot(cx));
        let close = this.limit.get().map_or("])".into(), |limit| format!("], maxlen={limit})"));
        display::guarded(cx, &this.into(), "[...]", |cx| display::items(cx, &open, &items, &close))
    }

    fn __reduce__(cx: &mut Cx, this: This) -> Result<Tuple> {
        let arguments =
            this.limit.get().map_or_else(Tuple::empty, |limit| Tuple::new([Value::from(Tuple::empty()), limit.into()]));
        let (start, items) =
            (reduce::by_calling(cx, &(&this).into(), arguments)?, iteration::iterator(cx, &this.into())?);
        Ok(start.iter().cloned().chain([items]).collect())
    }

    fn __len__(cx: &mut Cx, this: This) -> usize {
        this.length(cx)
    }

    fn __bool__(cx: &mut Cx, this: This) -> bool {
        this.length(cx) > 0
    }

    fn __iter__(cx: &mut Cx, this: This) -> Native<Walk> {
        Walk::start(cx, this, 0, 1)
    }

    fn __reversed__(cx: &mut Cx, this: This) -> Native<Walk> {
        let last = this.length(cx).wrapping_sub(1);
        Walk::start(cx, this, last, -1)
    }

    fn __contains__(cx: &mut Cx, this: This, item: &Value) -> Result<bool> {
        this.steadily(cx, &errors::RUNTIME_ERROR, |cx| sequence::contains(cx, &*this, item))
    }

    fn __getitem__(cx: &mut Cx, this: This, index: &Value) -> Result<Option<Value>> {
        this.position(cx, index).map(|position| this.item(cx, position))
    }

    fn __setitem__(cx: &mut Cx, this: This, index: &Value, item: Value) -> Result<()> {
        this.position(cx, index).map(|position| this.items.get_mut(cx)[position] = item)
    }

    fn __delitem__(cx: &mut Cx, this: This, index: &Value) -> Result<()> {
        this.position(cx, index).map(|position| drop(this.change(cx).remove(position)))
    }

    fn __add__(cx: &mut Cx, this: This, other: &Value) -> Result<This> {
        if other.payload::<Deque>().is_none() {
            bail!(cx, TYPE_ERROR, "can only concatenate deque (not \"{}\") to deque", type_name(cx, other));
        }
        Methods::copy(cx, this).and_then(|copy| Self::__iadd__(cx, copy, other))
    }

    fn __iadd__(cx: &mut Cx, this: This, iterable: &Value) -> Result<This> {
        extend(cx, &this, iterable, false).map(|()| this)
    }

    #[name("__mul__")]
    #[name("__rmul__")]
    fn repeat(cx: &mut Cx, this: This, count: &Value) -> Result<Value> {
        Methods::copy(cx, this).and_then(|copy| Self::__imul__(cx, copy, count))
    }

    fn __imul__(cx: &mut Cx, this: This, count: &Value) -> Result<Value> {
        let Some(count) = sequence::repeats(cx, &*this, count)? else { return Ok(object::not_implemented(cx)) };
        let items: Vec<_> = this.change(cx).drain(..).collect();
        sequence::repeated(&items, count).try_for_each(|item| this.push(cx, item.clone(), false))?;
        Ok(this.into())
    }
}

#[builtins]
impl Methods {
    fn append(cx: &mut Cx, this: This, item: Value) -> Result<()> {
        this.push(cx, item, false)
    }

    fn appendleft(cx: &mut Cx, this: This, item: Value) -> Result<()> {
        this.push(cx, item, true)
    }

    fn extend(cx: &mut Cx, this: This, iterable: &Value) -> Result<()> {
        extend(cx, &this, iterable, false)
    }

    fn extendleft(cx: &mut Cx, this: This, iterable: &Value) -> Result<()> {
        extend(cx, &this, iterable, true)
    }

    fn pop(cx: &mut Cx, this: This) -> Result<Value> {
        let item = this.change(cx).pop_back();
        popped(cx, item)
    }

    fn popleft(cx: &mut Cx, this: This) -> Result<Value> {
        let item = this.change(cx).pop_front();
        popped(cx, item)
    }

    fn insert(cx: &mut Cx, this: This, index: i64, item: Value) -> Result<()> {
        let len = this.length(cx);
        if this.limit.get() == Some(len) {
            bail!(cx, INDEX_ERROR, "deque already at its maximum size");
        }
        this.change(cx).insert(sequence::nearest(index, len), item);
        Ok(())
    }

    fn remove(cx: &mut Cx, this: This, item: &Value) -> Result<()> {
        let Some(position) =
            this.steadily(cx, &errors::INDEX_ERROR, |cx| sequence::find(cx, &*this, item, 0..usize::MAX))?
        else {
            bail!(cx, VALUE_ERROR, "deque.remove(x): x not in deque")
        };
        this.change(cx).remove(position);
        Ok(())
    }

    fn clear(cx: &mut Cx, this: This) {
        *this.change(cx) = VecDeque::new();
    }

    #[name("copy")]
    #[name("__copy__")]
    fn copy(cx: &mut Cx, this: This) -> Result<This> {
        let copy =
            Deque { items: Locked::new(this.items.cloned(cx)), limit: this.limit.clone(), version: Cell::new(0) };
        DEQUE.make_as(cx, Type::of_object(this.object()).value(), copy)
    }

    fn count(cx: &mut Cx, this: This, item: &Value) -> Result<usize> {
        this.steadily(cx, &errors::RUNTIME_ERROR, |cx| sequence::count(cx, &*this, item))
    }

    fn index(cx: &mut Cx, this: This, item: &Value, start: Option<&Value>, stop: Option<&Value>) -> Result<usize> {
        let found = this.steadily(cx, &errors::RUNTIME_ERROR, |cx| sequence::index(cx, &*this, item, [start, stop]))?;
        found.ok_or_else(|| raise(cx, &errors::VALUE_ERROR, "deque.index(x): x not in deque"))
    }

    fn reverse(cx: &mut Cx, this: This) {
        this.change(cx).make_contiguous().reverse();
    }

    fn rotate(cx: &mut Cx, this: This, #[default(1)] steps: i64) {
        let items = this.change(cx);
        items.rotate_right(steps.checked_rem_euclid(items.len() as i64).unwrap_or(0) as usize);
    }
}

#[builtins]
impl Getters {
    fn maxlen(this: This) -> Option<usize> {
        this.limit.get()
    }
}
