//! `_functools`: `reduce`. The library has the rest of `functools`.

use creole_heap::Value;
use creole_python_runtime::{ModuleDef, bail, iteration, protocol};
use creole_vm::{Cx, Result, builtins};

pub static MODULE: ModuleDef = ModuleDef { functions: &[Functions::BUILTINS], ..ModuleDef::new("_functools") };

#[builtins]
impl Functions {
    fn reduce(cx: &mut Cx, function: &Value, iterable: &Value, initial: Option<Value>) -> Result<Value> {
        let Some(source) = iteration::try_iterator(cx, iterable)? else {
            bail!(cx, TYPE_ERROR, "reduce() arg 2 must support iteration")
        };
        let Some(mut total) = initial.map_or_else(|| iteration::next(cx, &source), |initial| Ok(Some(initial)))? else {
            bail!(cx, TYPE_ERROR, "reduce() of empty iterable with no initial value")
        };
        while let Some(item) = iteration::next(cx, &source)? {
            total = protocol::call(cx, function, &[total, item])?;
        }
        Ok(total)
    }
}
