//! `gc`.

use creole_python_runtime::{ModuleDef, bail};
use creole_vm::{Cx, Result, builtins};

use creole_heap::{Kind, List, Tag, Value};

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[Functions::BUILTINS],
    finish: Some(|cx, names| {
        ["garbage", "callbacks"].into_iter().for_each(|name| names.set(cx, name, creole_heap::List::new()));
        Ok(())
    }),
    ..ModuleDef::new("gc")
};

#[builtins]
impl Functions {
    /// The collector has no generations, so each collection is a full one.
    fn collect(cx: &mut Cx, #[default(2)] generation: i64) -> Result<usize> {
        if !(0..=2).contains(&generation) {
            bail!(cx, VALUE_ERROR, "invalid generation");
        }
        creole_python_runtime::linking::release_abandoned_globals(cx);
        cx.collect_cycles()
    }

    fn enable(cx: &mut Cx) {
        cx.collects_cycles = true;
    }

    fn disable(cx: &mut Cx) {
        cx.collects_cycles = false;
    }

    fn isenabled(cx: &mut Cx) -> bool {
        cx.collects_cycles
    }

    /// The collector decides by itself when to run, so these are only kept.
    fn set_threshold(cx: &mut Cx, first: i64, second: Option<i64>, third: Option<i64>) {
        cx.state::<Thresholds>()
            .0
            .update(|[_, old_second, old_third]| [first, second.unwrap_or(old_second), third.unwrap_or(old_third)]);
    }

    fn get_threshold(cx: &mut Cx) -> creole_heap::Tuple {
        creole_heap::Tuple::new(cx.state::<Thresholds>().0.get())
    }

    fn get_objects(cx: &mut Cx, _generation: Option<i64>) -> List {
        let mut containers = cx.containers();
        containers.retain(|it| it.tag() != Tag::Array);
        List::from_iter(containers)
    }

    fn get_referents(cx: &mut Cx, objects: &[Value]) -> List {
        let mut found = Vec::new();
        for object in objects {
            match object.kind() {
                Kind::List(list) => found.extend_from_slice(list.items(cx)),
                Kind::Tuple(items) => found.extend_from_slice(items),
                Kind::Dict(dict) => found.extend(dict.pairs(cx).into_iter().flat_map(<[_; 2]>::from)),
                _ => found.extend(cx.referents(object).into_iter().filter(|it| it.tag() != Tag::Array)),
            }
        }
        List::from_iter(found)
    }

    fn get_referrers(cx: &mut Cx, objects: &[Value]) -> List {
        let holds_one =
            |cx: &Cx, holder: &Value| cx.referents(holder).iter().any(|held| objects.iter().any(|it| it.is(held)));
        let containers = cx.containers();
        containers.into_iter().filter(|holder| holder.tag() != Tag::Array && holds_one(cx, holder)).collect()
    }

    /// There are no generations to count.
    fn get_count() -> creole_heap::Tuple {
        creole_heap::Tuple::new([0; 3])
    }

    /// The collector writes to no live object for good, so there is nothing to spare a child process.
    #[name("freeze")]
    #[name("unfreeze")]
    fn freeze() {}

    fn is_tracked(object: &Value) -> bool {
        object.tag() > Tag::Bytes
    }
}

struct Thresholds(std::cell::Cell<[i64; 3]>);

impl Default for Thresholds {
    fn default() -> Self {
        Self([2000, 10, 0].into())
    }
}
