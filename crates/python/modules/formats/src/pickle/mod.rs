//! `_pickle`. Classes and functions are named and found by the library's `_pickling`.

mod code;
mod objects;
mod pickler;
mod source;
mod unpickler;
mod writer;
use creole_heap::{Str, Value};
use creole_python_runtime::{ModuleDef, TypeDef, attribute, bail, errors, import};
use creole_vm::{Bound, Cx, Function, Result, builtins};

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[pickler::Functions::BUILTINS, unpickler::Functions::BUILTINS, Late::BUILTINS],
    types: &[&ERROR, &PICKLING_ERROR, &UNPICKLING_ERROR, &pickler::PICKLER, &unpickler::UNPICKLER],
    ..ModuleDef::new("_pickle")
};

const HIGHEST_PROTOCOL: u8 = 5;

static ERROR: TypeDef = TypeDef { module: "_pickle", bases: &[&errors::EXCEPTION], ..TypeDef::new("PickleError") };
static PICKLING_ERROR: TypeDef = TypeDef { module: "_pickle", bases: &[&ERROR], ..TypeDef::new("PicklingError") };
static UNPICKLING_ERROR: TypeDef = TypeDef { module: "_pickle", bases: &[&ERROR], ..TypeDef::new("UnpicklingError") };

fn refuse<T>(cx: &mut Cx, message: impl Into<Value>) -> Result<T> {
    Err(creole_python_runtime::raise(cx, &PICKLING_ERROR, message))
}

fn corrupt<T>(cx: &mut Cx, message: impl Into<Value>) -> Result<T> {
    Err(creole_python_runtime::raise(cx, &UNPICKLING_ERROR, message))
}

fn helper(cx: &mut Cx, name: &str, arguments: &[Value]) -> Result<Value> {
    import::call(cx, "_pickling", name, arguments)
}

/// A method that a program has put in the place of ours.
fn hook(cx: &mut Cx, this: &Value, name: &str) -> Result<Option<Value>> {
    let is_ours = |method: &Value| {
        let function = method.payload::<Bound>().and_then(|bound| bound.function.payload::<Function>());
        function.is_some_and(|function| function.code.builtin.is_some_and(|builtin| builtin.name == name))
    };
    Ok(attribute::find(cx, this, &name.into())?.filter(|method| !is_ours(method)))
}

#[builtins]
impl Late {
    fn __getattr__(cx: &mut Cx, name: Str) -> Result<Value> {
        if name != "PickleBuffer" {
            bail!(cx, ATTRIBUTE_ERROR, "module '_pickle' has no attribute '{name}'");
        }
        import::member(cx, "_pickling", "PickleBuffer")
    }
}
