//! `gc`.

use creole_python_runtime::{ModuleDef, bail};
use creole_vm::{Cx, Result, builtins};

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

    fn is_tracked(object: &creole_heap::Value) -> bool {
        object.tag() > creole_heap::Tag::Bytes
    }
}

struct Thresholds(std::cell::Cell<[i64; 3]>);

impl Default for Thresholds {
    fn default() -> Self {
        Self([2000, 10, 0].into())
    }
}
