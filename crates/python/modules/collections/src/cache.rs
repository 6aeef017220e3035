//! The function that `functools.lru_cache` makes.

use creole_heap::{Dict, Locked, Native, Trace, Tuple, Value};
use creole_python_runtime::types::function;
use creole_python_runtime::{PYTHON, TypeDef, bail, mapping, protocol, type_of};
use creole_vm::{Cx, Keywords, Result, builtins};
use std::cell::Cell;

pub static CACHE: TypeDef = TypeDef {
    module: "functools",
    methods: &[Methods::BUILTINS],
    has_dict: true,
    is_final: true,
    ..TypeDef::with_payload::<Cache>("_lru_cache_wrapper")
};

#[derive(Default, Trace)]
struct Entry {
    key: Value,
    result: Value,
    older: usize,
    newer: usize,
}

/// Entries in a ring, by age. The first is not a result: it stands between the newest and the oldest.
#[derive(Trace)]
struct Ring(Vec<Entry>);

impl Ring {
    fn new() -> Self {
        Self(vec![Entry::default()])
    }

    fn make_newest(&mut self, index: usize) {
        let Entry { older, newer, .. } = self.0[index];
        (self.0[older].newer, self.0[newer].older) = (newer, older);
        let newest = std::mem::replace(&mut self.0[0].older, index);
        (self.0[newest].newer, self.0[index].older, self.0[index].newer) = (index, newest, 0);
    }

    fn recall(&mut self, index: usize, key: &Value) -> Option<Value> {
        let result = self.0.get(index).filter(|entry| entry.key.is(key))?.result.clone();
        self.make_newest(index);
        Some(result)
    }

    /// Gives the new entry's index, and the key that it pushed out.
    fn add(&mut self, key: Value, result: Value, limit: usize) -> (usize, Value) {
        let index = if self.0.len() > limit { self.0[0].newer } else { self.0.len() };
        if index == self.0.len() {
            self.0.push(Entry { older: index, newer: index, ..Entry::default() });
        }
        self.make_newest(index);
        self.0[index].result = result;
        (index, std::mem::replace(&mut self.0[index].key, key))
    }
}

#[derive(Trace)]
struct Cache {
    function: Value,
    limit: Option<usize>,
    is_typed: bool,
    report_class: Value,
    /// By key: the result if there is no limit, and otherwise its index in the ring.
    known: Dict,
    ring: Locked<Ring>,
    hits: Cell<usize>,
    misses: Cell<usize>,
}

impl Cache {
    fn key(&self, cx: &mut Cx, positional: &[Value], named: &[(creole_heap::Str, Value)]) -> Value {
        let mut parts = match (positional, named, self.is_typed) {
            (positional, [], true) => {
                let part = |index: usize| {
                    positional
                        .get(index)
                        .unwrap_or_else(|| type_of(cx, &positional[index - positional.len()]).value())
                        .clone()
                };
                return Tuple::new((0..2 * positional.len()).map(part)).into();
            }
            ([only], [], false) if only.as_int().is_some() || only.as_str().is_some() => return only.clone(),
            (positional, [], false) => return Tuple::new(positional).into(),
            (positional, ..) => positional.to_vec(),
        };
        // This class marks where the named arguments start.
        parts.push(CACHE.value(cx));
        parts.extend(named.iter().flat_map(|(name, value)| [name.into(), value.clone()]));
        let classes: Vec<_> =
            parts.iter().filter(|_| self.is_typed).map(|it| type_of(cx, it).value().clone()).collect();
        parts.into_iter().chain(classes).collect::<Tuple>().into()
    }

    fn recall(&self, cx: &mut Cx, key: &Value) -> Result<Option<Value>> {
        let found = mapping::find(cx, &self.known, key)?.ok().and_then(|position| self.known.at(cx, position));
        Ok(match found.map(|(_, key, value)| (key.clone(), value.clone())) {
            Some((key, index)) if self.limit.is_some() => self.ring.get_mut(cx).recall(index.bits() as usize, &key),
            found => found.map(|(_, result)| result),
        })
    }

    fn remember(&self, cx: &mut Cx, key: Value, result: Value) -> Result<()> {
        let Err(hash) = mapping::find(cx, &self.known, &key)? else { return Ok(()) };
        let (stored, dropped) = match self.limit {
            Some(limit) => {
                let (index, dropped) = self.ring.get_mut(cx).add(key.clone(), result, limit);
                (index.into(), dropped)
            }
            None => (result, Value::UNSET),
        };
        self.known.add(cx, hash, key, stored);
        dropped.if_set().map_or(Ok(()), |key| mapping::remove(cx, &self.known, key).map(drop))
    }
}

#[builtins]
impl Methods {
    fn __new__(
        cx: &mut Cx,
        _class: &Value,
        function: Value,
        maxsize: Option<i64>,
        is_typed: bool,
        report_class: Value,
    ) -> Result<Native<Cache>> {
        if !protocol::is_callable(cx, &function) {
            bail!(cx, TYPE_ERROR, "the first argument must be callable");
        }
        let (limit, ring, [hits, misses]) =
            (maxsize.map(|size| size.max(0) as usize), Locked::new(Ring::new()), [0; 2].map(Cell::new));
        Ok(CACHE.make(cx, Cache { function, limit, is_typed, report_class, known: Dict::new(), ring, hits, misses }))
    }

    fn __call__(cx: &mut Cx, this: Native<Cache>, keywords: Keywords, arguments: &[Value]) -> Result<Value> {
        let named = keywords.pairs(cx);
        let key = (this.limit != Some(0)).then(|| this.key(cx, arguments, &named));
        if let Some(result) = key.as_ref().map(|key| this.recall(cx, key)).transpose()?.flatten() {
            this.hits.update(|hits| hits + 1);
            return Ok(result);
        }
        this.misses.update(|misses| misses + 1);
        let result = cx.call_with_keywords(&PYTHON, &this.function, None, arguments, keywords.0.as_ref())?;
        key.map_or(Ok(()), |key| this.remember(cx, key, result.clone())).map(|()| result)
    }

    fn __get__(cx: &mut Cx, this: Value, instance: Value, _owner: Option<&Value>) -> Value {
        if instance.is_null() { this } else { function::bound(cx, this, instance) }
    }

    fn cache_info(cx: &mut Cx, this: Native<Cache>) -> Result<Value> {
        let counts = [Some(this.hits.get()), Some(this.misses.get()), this.limit, Some(this.known.len(cx))];
        protocol::call(cx, &this.report_class, &counts.map(Value::from))
    }

    fn cache_clear(cx: &mut Cx, this: Native<Cache>) {
        this.known.clear(cx);
        this.ring.set(cx, Ring::new());
        this.hits.set(0);
        this.misses.set(0);
    }

    fn __reduce__(cx: &mut Cx, this: &Value) -> Result<Value> {
        creole_python_runtime::attribute::named(cx, this, "__qualname__")
    }

    #[name("__copy__")]
    #[name("__deepcopy__")]
    fn copy(this: Value, _memo: Option<&Value>) -> Value {
        this
    }
}
