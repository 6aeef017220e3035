//! The APCu functions, on the process's one store.

use crate::parcel::Parcel;
use creole_heap::{Array, Str, Value};
use creole_php_runtime::{Callable, Library, arrays, convert, throw, throw_error};
use creole_php_support::{FALSE, OrFalse, assign, fail, ini, list, record, warning};
use creole_store::{Counter, Entry, Store, Table};
use creole_vm::{Cx, Reference, Result, builtins};
use std::sync::OnceLock;

pub static LIBRARY: Library = Library {
    name: "apcu",
    functions: &[Functions::BUILTINS],
    constant,
    classes: &[include_str!("apcu.php")],
    ..Library::EMPTY
};

creole_php_support::constants! {
    APC_LIST_ACTIVE = 1, APC_LIST_DELETED = 2, APC_ITER_TYPE = 1, APC_ITER_KEY = 2, APC_ITER_VALUE = 4, APC_ITER_NUM_HITS = 8,
    APC_ITER_MTIME = 16, APC_ITER_CTIME = 32, APC_ITER_DTIME = 64, APC_ITER_ATIME = 128, APC_ITER_REFCOUNT = 256,
    APC_ITER_MEM_SIZE = 512, APC_ITER_TTL = 1024, APC_ITER_NONE = 0, APC_ITER_ALL = 0xffff_ffff_i64,
}

static STORE: OnceLock<Store> = OnceLock::new();

/// Gives this process a store that it shares with others. Without one, it makes its own when first asked.
pub fn use_store(store: Store) {
    STORE.get_or_init(|| store);
}

fn with_table<T>(cx: &mut Cx, work: impl FnOnce(&mut Table<'_>) -> T) -> Result<T> {
    let own = |cx: &mut Cx| {
        Store::new(ini::quantity(cx, "apc.shm_size").max(0) as u64).map(|store| STORE.get_or_init(|| store))
    };
    let outcome = STORE.get().map_or_else(|| own(cx), Ok).and_then(|store| store.with(work));
    outcome.map_err(|error| throw_error(cx, "Error", format!("Cannot use the shared memory: {error}")))
}

fn put(cx: &mut Cx, key: &Str, value: &Value, ttl: i64, replaces: bool) -> Result<bool> {
    let parcel = Parcel::pack(cx, value)?;
    if !parcel.queues.is_empty() {
        throw!(cx, "ValueError", "A channel cannot be put in shared memory");
    }
    with_table(cx, |table| {
        let is_free = replaces || table.peek(key).is_none();
        // An entry that has expired already only removes what was there.
        is_free && if ttl < 0 { (table.remove(key), true).1 } else { table.set(key, &parcel.bytes, ttl as u64) }
    })
}

fn put_any(cx: &mut Cx, key: &Value, value: &Value, ttl: i64, replaces: bool) -> Result<Value> {
    let Some(entries) = arrays::as_array(cx, key)? else {
        return match convert::string_of(key).cloned() {
            Some(key) => put(cx, &key, value, ttl, replaces).map(Value::bool),
            None => fail(cx, "apc_store expects key parameter to be a string or an array of key/value pairs."),
        };
    };
    let mut failures = Array::new();
    for (key, value) in entries.iter() {
        let name = convert::to_string(cx, &key.into())?;
        (!put(cx, &name, value, ttl, replaces)?).then(|| failures.insert(key, -1));
    }
    Ok(failures.into())
}

fn fetch(cx: &mut Cx, key: &Str) -> Result<Option<Value>> {
    let bytes = with_table(cx, |table| table.get(key).map(|entry| entry.value.to_vec()))?;
    bytes.map(|bytes| Parcel { bytes, queues: Vec::new() }.open(cx)).transpose()
}

/// The strings in an argument, if it is an array.
fn keys(cx: &mut Cx, given: &Value) -> Result<Option<Vec<Str>>> {
    let Some(all) = arrays::as_array(cx, given)? else { return Ok(None) };
    let keys: Vec<_> = all.values().filter_map(|key| convert::string_of(key.resolve(cx)).cloned()).collect();
    if keys.len() < all.len() {
        warning(cx, "expects a string or array of strings.")?;
    }
    Ok(Some(keys))
}

fn step(cx: &mut Cx, key: &Str, by: i64, success: Option<&Reference>, ttl: i64) -> Result<Value> {
    let result = with_table(cx, |table| match table.peek(key).map(|entry| Parcel::as_int(entry.value)) {
        Some(number) => Some(number?.wrapping_add(by)).filter(|&sum| table.overwrite(key, &Parcel::of_int(sum))),
        None => table.set(key, &Parcel::of_int(by), ttl.max(0) as u64).then_some(by),
    })?;
    assign(cx, success, result.is_some());
    Ok(result.or_false())
}

fn facts(entry: &Entry<'_>) -> Array {
    let time = entry.created as i64;
    record! {
        "info" => Str::new(entry.key), "ttl" => entry.lifetime as i64, "mtime" => time, "creation_time" => time,
        "mem_size" => entry.key.len() + entry.value.len(),
    }
}

#[builtins]
impl Functions {
    fn apcu_enabled() -> bool {
        true
    }

    fn apcu_store(
        cx: &mut Cx,
        key: &Value,
        #[default(Value::NULL)] value: Value,
        #[default(0)] ttl: i64,
    ) -> Result<Value> {
        put_any(cx, key, &value, ttl, true)
    }

    fn apcu_add(
        cx: &mut Cx,
        key: &Value,
        #[default(Value::NULL)] value: Value,
        #[default(0)] ttl: i64,
    ) -> Result<Value> {
        put_any(cx, key, &value, ttl, false)
    }

    fn apcu_fetch(cx: &mut Cx, key: &Value, success: Option<Reference>) -> Result<Value> {
        let result = match keys(cx, key)? {
            Some(keys) => {
                let mut found = Array::new();
                for key in &keys {
                    fetch(cx, key)?.into_iter().for_each(|value| found.insert(key, value));
                }
                Some(found.into())
            }
            None => convert::to_string(cx, key).and_then(|key| fetch(cx, &key))?,
        };
        assign(cx, success.as_ref(), result.is_some());
        Ok(result.unwrap_or(FALSE))
    }

    fn apcu_exists(cx: &mut Cx, key: &Value) -> Result<Value> {
        let Some(keys) = keys(cx, key)? else {
            return convert::to_string(cx, key)
                .and_then(|key| with_table(cx, |table| table.peek(&key).is_some().into()));
        };
        let mut found = Array::new();
        with_table(cx, |table| {
            keys.iter().filter(|key| table.peek(key).is_some()).for_each(|key| found.insert(key, true))
        })?;
        Ok(found.into())
    }

    fn apcu_delete(cx: &mut Cx, key: &Value) -> Result<Value> {
        if creole_php_runtime::names::is_instance(key, "APCUIterator") {
            let keys = creole_php_runtime::member::call(cx, key, "__keys", &[])?;
            return Self::apcu_delete(cx, &keys).map(|_| true.into());
        }
        match keys(cx, key)? {
            Some(keys) => {
                with_table(cx, |table| keys.into_iter().filter(|key| !table.remove(key)).collect::<Array>().into())
            }
            None => convert::to_string(cx, key).and_then(|key| with_table(cx, |table| table.remove(&key).into())),
        }
    }

    fn apcu_inc(
        cx: &mut Cx,
        key: Str,
        #[default(1)] step: i64,
        success: Option<Reference>,
        #[default(0)] ttl: i64,
    ) -> Result<Value> {
        self::step(cx, &key, step, success.as_ref(), ttl)
    }

    fn apcu_dec(
        cx: &mut Cx,
        key: Str,
        #[default(1)] step: i64,
        success: Option<Reference>,
        #[default(0)] ttl: i64,
    ) -> Result<Value> {
        self::step(cx, &key, step.wrapping_neg(), success.as_ref(), ttl)
    }

    fn apcu_cas(cx: &mut Cx, key: Str, old: i64, new: i64) -> Result<bool> {
        with_table(cx, |table| {
            table.peek(&key).and_then(|entry| Parcel::as_int(entry.value)) == Some(old)
                && table.overwrite(&key, &Parcel::of_int(new))
        })
    }

    /// Nothing is locked while the callback runs. If two run at once, both get the value that was stored first.
    fn apcu_entry(cx: &mut Cx, key: Str, callback: Callable, #[default(0)] ttl: i64) -> Result<Value> {
        if let Some(value) = fetch(cx, &key)? {
            return Ok(value);
        }
        let value = callback.call(cx, &[(&key).into()])?;
        Ok(if put(cx, &key, &value, ttl, false)? { value } else { fetch(cx, &key)?.unwrap_or(value) })
    }

    fn apcu_clear_cache(cx: &mut Cx) -> Result<bool> {
        with_table(cx, |table| table.clear()).map(|()| true)
    }

    fn apcu_key_info(cx: &mut Cx, key: Str) -> Result<Option<Array>> {
        with_table(cx, |table| table.peek(&key).as_ref().map(facts))
    }

    fn apcu_cache_info(cx: &mut Cx, #[default(false)] limited: bool) -> Result<Array> {
        with_table(cx, |table| {
            let mut info = record! {
                "num_slots" => table.chains(), "ttl" => 0, "num_hits" => table.counter(Counter::Hits),
                "num_misses" => table.counter(Counter::Misses), "num_inserts" => table.counter(Counter::Inserts),
                "num_entries" => table.counter(Counter::Entries), "expunges" => table.counter(Counter::Evictions),
                "start_time" => table.counter(Counter::Started), "mem_size" => table.counter(Counter::LiveBytes),
                "memory_type" => "mmap",
            };
            if !limited {
                info.put("cache_list", table.entries().map(|entry| facts(&entry)).collect::<Array>());
                info.put("deleted_list", Array::new());
            }
            info
        })
    }

    fn apcu_sma_info(cx: &mut Cx, #[default(false)] limited: bool) -> Result<Array> {
        let (size, free) =
            with_table(cx, |table| (table.size(), table.capacity() - table.counter(Counter::LiveBytes)))?;
        let mut info = record! { "num_seg" => 1, "seg_size" => size, "avail_mem" => free };
        (!limited).then(|| info.put("block_lists", list![list![record! { "size" => free, "offset" => size - free }]]));
        Ok(info)
    }
}
