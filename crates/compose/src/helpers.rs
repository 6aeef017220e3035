//! The functions that PHP gets for reaching Python, and the ops that boxes compile to.

use creole_heap::{Dict, List, Str, Value};
use creole_php_runtime::{Callable, Library, PHP, iteration, scope};
use creole_python_runtime::{PYTHON, import, mapping, protocol};
use creole_vm::{Bytes, Cx, Result, builtins};

pub static LIBRARY: Library = Library { name: "creole", functions: &[Helpers::BUILTINS], ..Library::EMPTY };

/// A value of PHP's, for Python.
pub fn to_python(cx: &mut Cx, value: &Value) -> Result<Value> {
    PYTHON.admit(cx, &PHP, value.clone())
}

/// A value of Python's, for PHP.
pub fn to_php(cx: &mut Cx, value: Value) -> Result<Value> {
    PHP.admit(cx, &PYTHON, value)
}

/// Calls a function of the part of the glue that is written in Python.
pub fn call_glue(cx: &mut Cx, function: &str, arguments: &[Value]) -> Result<Value> {
    import::call(cx, "_php_objects", function, arguments)
}

fn require_iterable(cx: &mut Cx, value: &Value) -> Result<()> {
    if iteration::is_iterable(cx, value) {
        return Ok(());
    }
    let complaint =
        format!("must be of type Traversable|array, {} given", creole_php_runtime::convert::value_name(value));
    Err(creole_php_runtime::errors::argument_error(cx, "TypeError", 0, &complaint))
}

#[builtins]
impl Extensions {
    /// A value of the running language, for a variable of the other.
    #[name("compose.export")]
    fn export(cx: &mut Cx, value: Value) -> Result<Value> {
        if cx.language() == &PHP { to_python(cx, &value) } else { to_php(cx, value) }
    }

    /// A variable in one of PHP's tables, for Python; unset if it has no value.
    #[name("compose.variable")]
    fn variable(cx: &mut Cx, table: Dict, name: Str) -> Result<Value> {
        if table.get(cx, &name).is_none_or(|value| value.resolve(cx).is_unset()) {
            return Ok(Value::UNSET);
        }
        let cell = creole_php_runtime::names::variable(cx, &table, &name);
        creole_python_runtime::reference::read(cx, &cell)
    }

    #[name("compose.class_of")]
    fn class_of(receiver: &Value) -> Option<Value> {
        scope::class_of(receiver).map(|class| class.value().clone())
    }

    /// A static PHP method of a Python class, which takes the class that it is called on.
    #[name("compose.class_method")]
    fn class_method(cx: &mut Cx, function: Value) -> Result<Value> {
        import::call(cx, "builtins", "classmethod", &[function])
    }

    /// `parent`, in a PHP method of a Python class.
    #[name("compose.parent")]
    fn parent(cx: &mut Cx, class: Value, receiver: Value) -> Result<Value> {
        import::member(cx, "builtins", "super").and_then(|parent| protocol::call(cx, &parent, &[class, receiver]))
    }
}

#[builtins]
impl Helpers {
    fn import_py_mod(cx: &mut Cx, name: Str) -> Result<Value> {
        import::import(cx, &name.lossy())
    }

    fn py_list(cx: &mut Cx, iterable: &Value) -> Result<List> {
        require_iterable(cx, iterable)?;
        let list = List::new();
        iteration::for_each(cx, iterable, |cx, _, value| to_python(cx, &value).map(|value| list.push(cx, value)))?;
        Ok(list)
    }

    fn py_dict(cx: &mut Cx, iterable: &Value) -> Result<Dict> {
        require_iterable(cx, iterable)?;
        let dict = Dict::new();
        iteration::for_each(cx, iterable, |cx, key, value| {
            let (key, value) = (to_python(cx, &key)?, to_python(cx, &value)?);
            mapping::insert(cx, &dict, key, value)
        })?;
        Ok(dict)
    }

    fn py_bytes(string: Str) -> Bytes {
        Bytes(string)
    }

    /// A resource for a Python file, for code that insists on one.
    fn py_stream(cx: &mut Cx, file: &Value) -> Result<Value> {
        let stream = match file.as_object() {
            _ if creole_php_runtime::resource::of(file).is_some() => Some(file.clone()),
            Some(object) => crate::streams::open(cx, object, true)?,
            None => None,
        };
        stream.ok_or_else(|| creole_php_runtime::errors::argument_error(cx, "TypeError", 0, "must be a Python file"))
    }

    fn py_with(cx: &mut Cx, manager: &Value, body: Callable) -> Result<Value> {
        let manager = to_python(cx, manager)?;
        call_glue(cx, "run_with", &[manager, body.0]).and_then(|result| to_php(cx, result))
    }
}
