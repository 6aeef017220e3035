//! The tools that group the items of one source, or share them.

use super::apply;
use creole_heap::{List, Locked, Native, Trace, Tuple, Value};
use creole_python_runtime::{TypeDef, bail, iteration, iterator_type, protocol};
use creole_vm::{Cx, Result, builtins};
use std::cell::Cell;

tool!(BATCHED, Batched, "batched", BatchedMethods);
tool!(PAIRWISE, Pairwise, "pairwise", PairwiseMethods);
tool!(GROUP_BY, GroupBy, "groupby", GroupByMethods);
tool!(TEE, Tee, "_tee", TeeMethods, is_final: true);
static GROUP: TypeDef = iterator_type!(Group, "_grouper", module: "itertools", is_final: true);
static SHARED: TypeDef = TypeDef { is_final: true, ..TypeDef::with_payload::<Shared>("_tee_dataobject") };

#[derive(Trace)]
struct Batched {
    source: Value,
    size: usize,
    is_strict: bool,
}

impl Batched {
    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        let items = std::iter::from_fn(|| iteration::next(cx, &self.source).transpose());
        let batch = items.take(self.size).collect::<Result<Tuple>>()?;
        if self.is_strict && (1..self.size).contains(&batch.len()) {
            bail!(cx, VALUE_ERROR, "batched(): incomplete batch");
        }
        Ok((!batch.is_empty()).then(|| batch.into()))
    }
}

#[builtins]
impl BatchedMethods {
    fn __new__(cx: &mut Cx, class: &Value, iterable: &Value, n: i64, #[named] strict: Option<bool>) -> Result<Value> {
        let Ok(size @ 1..) = usize::try_from(n) else { bail!(cx, VALUE_ERROR, "n must be at least one") };
        let source = iteration::iterator(cx, iterable)?;
        BATCHED.make_as(cx, class, Batched { source, size, is_strict: strict == Some(true) }).map(Value::from)
    }
}

#[derive(Trace)]
struct Pairwise {
    source: Value,
    last: Locked<Option<Value>>,
}

impl Pairwise {
    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        while let Some(item) = iteration::next(cx, &self.source)? {
            if let Some(earlier) = self.last.replace(cx, Some(item.clone())) {
                return Ok(Some(Tuple::new([earlier, item]).into()));
            }
        }
        Ok(None)
    }
}

#[builtins]
impl PairwiseMethods {
    fn __new__(cx: &mut Cx, class: &Value, __iterable: &Value) -> Result<Native<Pairwise>> {
        let source = iteration::iterator(cx, __iterable)?;
        PAIRWISE.make_as(cx, class, Pairwise { source, last: Locked::new(None) })
    }
}

static RUNS: TypeDef = TypeDef { is_final: true, ..TypeDef::with_payload::<Runs>("_groupby_state") };

/// What a `groupby` shares with its groups.
#[derive(Trace)]
struct Runs {
    source: Value,
    key: Option<Value>,
    /// The key and the item that were read last, until a group takes them.
    waiting: Locked<Option<(Value, Value)>>,
    /// Only the group with this number may read on.
    turn: Cell<u64>,
}

impl Runs {
    fn peek_key(&self, cx: &mut Cx) -> Result<Option<Value>> {
        if self.waiting.get(cx).is_none()
            && let Some(item) = iteration::next(cx, &self.source)?
        {
            let key = self.key.as_ref().map_or_else(|| Ok(item.clone()), |key| apply(cx, key, &item))?;
            self.waiting.set(cx, Some((key, item)));
        }
        Ok(self.waiting.get(cx).as_ref().map(|(key, _)| key.clone()))
    }
}

#[derive(Trace)]
struct GroupBy {
    runs: Native<Runs>,
    last_key: Locked<Option<Value>>,
}

impl GroupBy {
    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        self.runs.turn.update(|turn| turn + 1);
        while let Some(key) = self.runs.peek_key(cx)? {
            if !self.last_key.cloned(cx).map_or(Ok(false), |last| protocol::equal(cx, &last, &key))? {
                self.last_key.set(cx, Some(key.clone()));
                let group =
                    GROUP.make(cx, Group { runs: self.runs.clone(), key: key.clone(), turn: self.runs.turn.get() });
                return Ok(Some(Tuple::new([key, group.into()]).into()));
            }
            self.runs.waiting.set(cx, None);
        }
        Ok(None)
    }
}

#[derive(Trace)]
struct Group {
    runs: Native<Runs>,
    key: Value,
    turn: u64,
}

impl Group {
    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        let key = if self.turn == self.runs.turn.get() { self.runs.peek_key(cx)? } else { None };
        let belongs = key.map_or(Ok(false), |key| protocol::equal(cx, &self.key, &key))?;
        Ok(self.runs.waiting.get_mut(cx).take_if(|_| belongs).map(|(_, item)| item))
    }
}

#[builtins]
impl GroupByMethods {
    fn __new__(cx: &mut Cx, class: &Value, iterable: &Value, key: Option<Value>) -> Result<Native<GroupBy>> {
        let (source, key) = (iteration::iterator(cx, iterable)?, key.filter(|key| !key.is_null()));
        let runs = RUNS.make(cx, Runs { source, key, waiting: Locked::new(None), turn: Cell::new(0) });
        GROUP_BY.make_as(cx, class, GroupBy { runs, last_key: Locked::new(None) })
    }
}

/// Some items of a source, in a chain. A link is freed once every reader has passed it.
#[derive(Trace)]
struct Shared {
    source: Value,
    items: List,
    following: Locked<Option<Native<Shared>>>,
    is_reading: Cell<bool>,
}

impl Shared {
    const ITEMS: usize = 64;

    fn link(cx: &mut Cx, source: Value) -> Native<Self> {
        SHARED.make(cx, Self { source, items: List::new(), following: Locked::new(None), is_reading: Cell::new(false) })
    }
}

/// A link, and a position in it.
#[derive(Trace)]
struct Tee(Locked<(Native<Shared>, usize)>);

impl Tee {
    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        let (mut link, mut position) = self.0.cloned(cx);
        if position >= Shared::ITEMS.max(link.items.items(cx).len()) {
            let following = link.following.cloned(cx).unwrap_or_else(|| Shared::link(cx, link.source.clone()));
            link.following.set(cx, Some(following.clone()));
            (link, position) = (following, 0);
        }
        if position == link.items.items(cx).len() {
            if link.is_reading.replace(true) {
                bail!(cx, RUNTIME_ERROR, "cannot re-enter the tee iterator");
            }
            let item = iteration::next(cx, &link.source);
            link.is_reading.set(false);
            let Some(item) = item? else { return Ok(None) };
            link.items.push(cx, item);
        }
        let item = link.items.items(cx).get(position).cloned();
        self.0.set(cx, (link, position + 1));
        Ok(item)
    }
}

#[builtins]
impl TeeMethods {
    fn __new__(cx: &mut Cx, _class: &Value, iterable: &Value) -> Result<Value> {
        Functions::tee(cx, iterable, 1).map(|copies| copies[0].clone())
    }

    fn __copy__(cx: &mut Cx, this: Native<Tee>) -> Native<Tee> {
        let place = this.0.cloned(cx);
        TEE.make(cx, Tee(Locked::new(place)))
    }
}

#[builtins]
impl Functions {
    fn tee(cx: &mut Cx, iterable: &Value, #[default(2)] n: i64) -> Result<Tuple> {
        let Ok(count) = usize::try_from(n) else { bail!(cx, VALUE_ERROR, "n must be >= 0") };
        cx.reserve(count, size_of::<Value>() + size_of::<Tee>())?;
        let source = iteration::iterator(cx, iterable)?;
        let place =
            source.payload::<Tee>().map(|tee| tee.0.cloned(cx)).unwrap_or_else(|| (Shared::link(cx, source), 0));
        Ok(Tuple::new((0..count).map(|_| TEE.make(cx, Tee(Locked::new(place.clone()))))))
    }
}
