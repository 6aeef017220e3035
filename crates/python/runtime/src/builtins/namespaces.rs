//! The builtins that look into namespaces, or run code in them.

use crate::native::type_name;
use crate::types::code::{self, CodeObject};
use crate::types::{frame, function};
use crate::{Options, Source, State, attribute, bail, buffer, import, iteration, protocol, sort, unbox};
use creole_heap::{Dict, List, Native, Str, Tuple, Value};
use creole_vm::{Cx, Result, builtins};

const ONLY_TREE: i64 = 0x400;
const TOP_LEVEL_AWAIT: i64 = 0x2000;
const ALLOW_INCOMPLETE: i64 = 0x4000;
/// The flags of `__future__`, and those of the compiler.
const KNOWN_FLAGS: i64 = 0x1FE_F610;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Exec,
    Eval,
    Single,
}

pub fn options_for(mode: Mode, flags: i64, optimisation: u8) -> Options {
    Options {
        expression: mode == Mode::Eval,
        interactive: mode == Mode::Single,
        separate_locals: false,
        is_internal: false,
        quotes_annotations: flags & code::QUOTES_ANNOTATIONS != 0,
        top_level_await: flags & TOP_LEVEL_AWAIT != 0,
        optimisation,
    }
}

impl creole_vm::FromArg<'_> for Mode {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        match &Str::from_arg(cx, value, index)?[..] {
            b"exec" => Ok(Self::Exec),
            b"eval" => Ok(Self::Eval),
            b"single" => Ok(Self::Single),
            _ => bail!(cx, VALUE_ERROR, "compile() mode must be 'exec', 'eval' or 'single'"),
        }
    }
}

/// Source as UTF-8, if the value is text or bytes.
fn source_text(cx: &mut Cx, path: &str, source: &Value) -> Result<Option<Vec<u8>>> {
    if let Some(text) = unbox(source).as_str() {
        return Ok(Some(import::with_plain_newlines(&crate::types::text::codec::encode(cx, text, None, None)?).into()));
    }
    buffer::try_read(cx, source)?.map(|bytes| Ok(import::decode_source(cx, path, &bytes)?.into_owned())).transpose()
}

/// The flags that the running code passes on to what it compiles.
fn inherited_flags(cx: &mut Cx) -> i64 {
    let feature = import::globals(cx).find(cx, "annotations").cloned();
    if feature.is_some_and(|feature| type_name(cx, &feature) == "_Feature") { code::QUOTES_ANNOTATIONS } else { 0 }
}

fn run(
    cx: &mut Cx,
    mode: Mode,
    source: &Value,
    [globals, locals]: [Option<&Value>; 2],
    closure: &[Value],
) -> Result<Value> {
    let (name, [globals, locals]) = (
        if mode == Mode::Eval { "eval" } else { "exec" },
        [globals, locals].map(|names| names.filter(|names| !names.is_null())),
    );
    let locals = locals.cloned().or_else(|| globals.is_none().then(|| Namespaces::locals(cx)));
    let globals = match globals.map(|names| (names, super::adopt_globals(cx, names))) {
        None => import::globals(cx),
        Some((_, Some(dict))) => dict,
        Some(_) if mode == Mode::Eval => bail!(cx, TYPE_ERROR, "globals must be a dict"),
        Some((other, _)) => bail!(cx, TYPE_ERROR, "exec() globals must be a dict, not {}", type_name(cx, other)),
    };
    if let Some(class) = locals.as_ref().map(|it| crate::type_of(cx, it))
        && attribute::lookup(cx, class, "__getitem__").is_none()
    {
        bail!(cx, TYPE_ERROR, "locals must be a mapping or None, not {}", class.name);
    } else if globals.find(cx, "__builtins__").is_none() {
        let builtins = super::of_globals(cx, &import::globals(cx));
        globals.set(cx, "__builtins__", builtins);
    }
    let locals = locals.filter(|locals| locals.as_dict().is_none_or(|locals| locals.address() != globals.address()));
    if let Some(code) = source.as_object().and_then(|object| object.native::<CodeObject>()) {
        if closure.len() != code.proto().captures as usize {
            bail!(cx, TYPE_ERROR, "code object requires a closure of exactly length {}", code.proto().captures);
        }
        let separate = if locals.is_some() { code.with_locals(cx)? } else { None };
        let main = function::from_code(cx, separate.as_ref().unwrap_or(&code), &globals, closure)?;
        return match separate.and(locals) {
            Some(locals) => protocol::call(cx, &main.into(), &[locals]),
            None => crate::lifetime::run(cx, &main.into(), &globals),
        };
    }
    let Some(text) = source_text(cx, "<string>", source)? else {
        bail!(cx, TYPE_ERROR, "{name}() arg 1 must be a string, bytes or code object")
    };
    let (text, optimisation) = (
        if mode == Mode::Eval { text.trim_ascii_start() } else { &text },
        cx.state::<State>().settings.borrow().optimisation,
    );
    let options = Options { separate_locals: locals.is_some(), ..options_for(mode, inherited_flags(cx), optimisation) };
    import::load(cx, Source { path: "<string>", text, options }, &globals)
        .and_then(|main| protocol::call(cx, &main, locals.as_slice()))
}

#[builtins]
impl Namespaces {
    fn locals(cx: &mut Cx) -> Value {
        cx.guest_frame().map_or_else(|| Dict::new().into(), |running| frame::locals(cx, running))
    }

    fn vars(cx: &mut Cx, object: Option<&Value>) -> Result<Value> {
        let Some(object) = object else { return Ok(Self::locals(cx)) };
        match attribute::find(cx, object, &"__dict__".into())? {
            Some(names) => Ok(names),
            None => bail!(cx, TYPE_ERROR, "vars() argument must have __dict__ attribute"),
        }
    }

    fn dir(cx: &mut Cx, object: Option<&Value>) -> Result<List> {
        let names = match object {
            Some(object) => match protocol::call_special(cx, object, "__dir__", &[])? {
                Some(names) => names,
                None if protocol::foreign(object).is_some() => attribute::call_method(cx, object, "__dir__", &[])?,
                None => attribute::names(cx, object).into(),
            },
            None => {
                let locals = Self::locals(cx);
                attribute::call_method(cx, &locals, "keys", &[])?
            }
        };
        let mut names = iteration::collect(cx, &names)?;
        sort::sort(cx, &mut names, None, false).map(|()| List::from_iter(names))
    }

    fn exec(
        cx: &mut Cx,
        source: &Value,
        globals: Option<&Value>,
        locals: Option<&Value>,
        #[named] closure: Option<Tuple>,
    ) -> Result<()> {
        run(cx, Mode::Exec, source, [globals, locals], &closure.unwrap_or_default()).map(drop)
    }

    fn compile(
        cx: &mut Cx,
        source: &Value,
        filename: &Value,
        mode: Mode,
        #[default(0)] flags: i64,
        dont_inherit: Option<bool>,
        #[default(-1)] optimize: i64,
        #[named] _feature_version_: Option<i64>,
    ) -> Result<Value> {
        let path = protocol::call_special(cx, filename, "__fspath__", &[])?.unwrap_or_else(|| filename.clone());
        let Some(path) = unbox(&path).as_str().or(unbox(&path).as_bytes()).map(Str::to_string) else {
            bail!(cx, TYPE_ERROR, "expected str, bytes or os.PathLike object, not {}", type_name(cx, filename))
        };
        let optimisation = match optimize {
            _ if flags & !KNOWN_FLAGS != 0 => bail!(cx, VALUE_ERROR, "compile(): unrecognised flags"),
            -1 => cx.state::<State>().settings.borrow().optimisation,
            0..=2 => optimize as u8,
            _ => bail!(cx, VALUE_ERROR, "compile(): invalid optimize value"),
        };
        let (flags, text) =
            (flags | if dont_inherit == Some(true) { 0 } else { inherited_flags(cx) }, source_text(cx, &path, source)?);
        let spelling = Value::from(["exec", "eval", "single"][mode as usize]);
        let text = match text {
            Some(text) if flags & ONLY_TREE != 0 => {
                return import::call(cx, "_ast", "_parse", &[Value::bytes(text), path.into(), spelling, flags.into()]);
            }
            None if flags & ONLY_TREE != 0 && source.as_object().is_some() => return Ok(source.clone()),
            None => {
                return import::call(
                    cx,
                    "_ast",
                    "_compile",
                    &[source.clone(), path.into(), spelling, flags.into(), i64::from(optimisation).into()],
                );
            }
            Some(text) => text,
        };
        let source = Source { path: &path, text: &text, options: options_for(mode, flags, optimisation) };
        if flags & ALLOW_INCOMPLETE != 0 {
            let problem = (cx.state::<State>().host().compile)(source).err();
            let may_go_on = problem.is_some() || mode == Mode::Single;
            if may_go_on && super::is_incomplete(&String::from_utf8_lossy(&text), problem.as_ref()) {
                bail!(cx, INCOMPLETE_INPUT_ERROR, "incomplete input");
            }
        }
        CodeObject::compile(cx, source).map(Native::into)
    }

    fn eval(cx: &mut Cx, source: &Value, globals: Option<&Value>, locals: Option<&Value>) -> Result<Value> {
        run(cx, Mode::Eval, source, [globals, locals], &[])
    }

    fn __import__(
        cx: &mut Cx,
        name: Str,
        globals: Option<&Value>,
        _locals: Option<&Value>,
        fromlist: Option<&Value>,
        #[default(0)] level: i64,
    ) -> Result<Value> {
        let names = fromlist.filter(|names| !names.is_null()).map(|names| iteration::collect(cx, names)).transpose()?;
        match (Tuple::new(names.unwrap_or_default()), level) {
            (_, ..0) => bail!(cx, VALUE_ERROR, "level must be >= 0"),
            (_, 0) if name.is_empty() => bail!(cx, VALUE_ERROR, "Empty module name"),
            (names, 0) if names.is_empty() => import::outermost(cx, &name.lossy()),
            (names, _) => import::with_names(
                cx,
                &globals.and_then(|it| unbox(it).as_dict()).cloned().unwrap_or_else(Dict::new),
                &name,
                level,
                &names,
            ),
        }
    }
}
