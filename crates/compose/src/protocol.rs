//! The Rust halves of `Creole\TypeBuilder` and `Creole\Module`.

use crate::contents::Contents;
use crate::units;
use creole_bytecode::{Relation, Unit};
use creole_heap::{Array, List, Native, PayloadKind, Str, Trace, Untraced, Value};
use creole_php_runtime::{Library, NativeClass, PHP, built, class, convert, names, throw, throw_error};
use creole_python_runtime::PYTHON;
use creole_vm::{Cx, Result, Type, builtins};
use std::cell::OnceCell;
use std::sync::Arc;

pub static LIBRARY: Library = Library {
    name: "creole",
    classes: &[include_str!("protocol.php")],
    native_classes: &[
        NativeClass {
            name: "__Composer",
            payload: PayloadKind::NONE,
            methods: &[],
            static_methods: Composer::BUILTINS,
        },
        NativeClass {
            name: "__Unit",
            payload: PayloadKind::defaulted::<Loaded>(),
            methods: Units::BUILTINS,
            static_methods: &[],
        },
    ],
    ..Library::EMPTY
};

fn is_called_from_python(cx: &Cx) -> bool {
    cx.frames().find(|frame| !frame.code().proto.flags.internal).is_some_and(|frame| frame.code().language == &PYTHON)
}

fn relative(cx: &mut Cx, relation: Relation, given: &Value) -> Result<(Relation, &'static Type)> {
    let Some(name) = given.as_str() else {
        let class = Type::from_value(given);
        let complaint =
            || format!("A class must be given as a class or by its name, not as {}", convert::type_name(given));
        return class.map(|class| (relation, class)).ok_or_else(|| throw_error(cx, "TypeError", complaint()));
    };
    match (names::find_class(cx, name)?, relation) {
        (Some(class), _) => Ok((relation, class)),
        (None, Relation::Extends) => throw!(cx, "Error", "Class \"{name}\" not found"),
        (None, Relation::Implements) => throw!(cx, "Error", "Interface \"{name}\" not found"),
        (None, Relation::Uses) => throw!(cx, "CompileError", "Trait \"{name}\" not found"),
    }
}

#[builtins]
impl Composer {
    fn canBeMethod(_class: &Value, function: &Value) -> bool {
        built::can_be_method(function)
    }

    fn compose(
        cx: &mut Cx,
        _class: &Value,
        skeleton: Str,
        parents: Array,
        interfaces: Array,
        traits: Array,
        methods: Array,
    ) -> Result<Value> {
        let mut parts = built::Parts { relatives: Vec::new(), methods: Vec::new() };
        for (relation, list) in
            [(Relation::Extends, parents), (Relation::Implements, interfaces), (Relation::Uses, traits)]
        {
            list.values().try_for_each(|given| relative(cx, relation, given).map(|it| parts.relatives.push(it)))?;
        }
        for (name, function) in methods.iter().filter(|(_, function)| built::can_be_method(function)) {
            parts.methods.push((convert::to_string(cx, &name.into())?, function.clone()));
        }
        let class = built::build(cx, &skeleton, parts)?;
        Ok(if is_called_from_python(cx) { class.value().clone() } else { class::shown_name(class).into() })
    }
}

#[derive(Default, Trace)]
struct Loaded(Untraced<OnceCell<Arc<Unit>>>);

fn unit_of(cx: &mut Cx, this: &Loaded) -> Result<Arc<Unit>> {
    this.0.get().cloned().ok_or_else(|| throw_error(cx, "Error", "The module has not been loaded"))
}

fn listed(cx: &Cx, names: Vec<String>) -> Value {
    let names = names.iter().map(names::restored);
    if is_called_from_python(cx) { names.collect::<List>().into() } else { names.collect::<Array>().into() }
}

#[builtins]
impl Units {
    /// Without bytes, it reads the file.
    fn load(cx: &mut Cx, this: Native<Loaded>, is_python: bool, path: Str, bytes: Option<Str>) -> Result<()> {
        let (path, bytes) = match bytes {
            Some(bytes) => (path.to_string(), bytes.to_vec()),
            None if !creole_php_runtime::settings::basedir::check_for(cx, "Creole\\Module::fromFile", &path)? => {
                throw!(cx, "ValueError", "Cannot load '{path}': {}", creole_php_runtime::settings::basedir::REFUSAL)
            }
            None => units::read(&path.lossy())
                .map_err(|why| throw_error(cx, "ValueError", format!("Cannot load '{path}': {why}")))?,
        };
        let language = if is_python { &PYTHON } else { &PHP };
        built::catchably(cx, |cx| units::load(cx, language, &path, &bytes)).map(|unit| _ = this.0.set(unit))
    }

    fn language(cx: &mut Cx, this: Native<Loaded>) -> Result<&'static str> {
        unit_of(cx, &this).map(|unit| unit.functions[unit.main as usize].language)
    }

    fn functions(cx: &mut Cx, this: Native<Loaded>) -> Result<Value> {
        unit_of(cx, &this).map(|unit| listed(cx, Contents::of(&unit).functions))
    }

    fn classes(cx: &mut Cx, this: Native<Loaded>) -> Result<Value> {
        unit_of(cx, &this).map(|unit| listed(cx, Contents::of(&unit).classes))
    }

    fn run(cx: &mut Cx, this: Native<Loaded>) -> Result<Value> {
        unit_of(cx, &this).and_then(|unit| units::run(cx, unit))
    }
}
