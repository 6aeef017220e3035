//! The builtin exceptions, and raising them.

use crate::TypeDef;
use crate::types::{exception as methods, exception_fields as fields, exception_group as groups, os_error};
use creole_heap::{Object, PayloadKind, Tuple, Value};
use creole_vm::{Cx, Raised, Result, Thrown, Type};

/// Returns a raised builtin exception: `bail!(cx, TYPE_ERROR, "format {string}", …)`.
#[macro_export]
macro_rules! bail {
    ($cx:expr, $class:ident, $($message:tt)+) => {{
        let message = format!($($message)+);
        return Err($crate::raise($cx, &$crate::errors::$class, message));
    }};
}

pub static BASE_EXCEPTION: TypeDef = TypeDef {
    payload: PayloadKind::defaulted::<Thrown>(),
    methods: &[methods::Methods::BUILTINS],
    getters: &[methods::Getters::BUILTINS],
    setters: &[methods::Setters::BUILTINS],
    has_dict: true,
    ..TypeDef::new("BaseException")
};

pub static OS_ERROR: TypeDef = TypeDef {
    bases: &[&EXCEPTION],
    methods: &[os_error::Methods::BUILTINS],
    getters: &[fields::OsGetters::BUILTINS, os_error::Getters::BUILTINS],
    setters: &[fields::OsSetters::BUILTINS, os_error::Setters::BUILTINS],
    ..TypeDef::new("OSError")
};

macro_rules! exceptions {
    ($($constant:ident $name:literal: $($base:ident),+ $({ $($field:ident: $table:ident),* })?;)*) => {
        $(pub static $constant: TypeDef = TypeDef {
            bases: &[$(&$base),+],
            $($($field: &[fields::$table::BUILTINS],)*)?
            ..TypeDef::new($name)
        };)*

        pub(crate) static ALL: &[&TypeDef] = &[&BASE_EXCEPTION, &OS_ERROR, &groups::BASE_EXCEPTION_GROUP, &groups::EXCEPTION_GROUP, $(&$constant),*];
    };
}

exceptions! {
    SYSTEM_EXIT "SystemExit": BASE_EXCEPTION { getters: ExitGetters, setters: ExitSetters };
    KEYBOARD_INTERRUPT "KeyboardInterrupt": BASE_EXCEPTION;
    GENERATOR_EXIT "GeneratorExit": BASE_EXCEPTION;
    EXCEPTION "Exception": BASE_EXCEPTION;
    ARITHMETIC_ERROR "ArithmeticError": EXCEPTION;
    FLOATING_POINT_ERROR "FloatingPointError": ARITHMETIC_ERROR;
    OVERFLOW_ERROR "OverflowError": ARITHMETIC_ERROR;
    ZERO_DIVISION_ERROR "ZeroDivisionError": ARITHMETIC_ERROR;
    ASSERTION_ERROR "AssertionError": EXCEPTION;
    ATTRIBUTE_ERROR "AttributeError": EXCEPTION { methods: AttributeMethods, getters: AttributeGetters, setters: AttributeSetters };
    BUFFER_ERROR "BufferError": EXCEPTION;
    EOF_ERROR "EOFError": EXCEPTION;
    IMPORT_ERROR "ImportError": EXCEPTION { methods: ImportMethods, getters: ImportGetters, setters: ImportSetters };
    MODULE_NOT_FOUND_ERROR "ModuleNotFoundError": IMPORT_ERROR;
    LOOKUP_ERROR "LookupError": EXCEPTION;
    INDEX_ERROR "IndexError": LOOKUP_ERROR;
    KEY_ERROR "KeyError": LOOKUP_ERROR { methods: KeyErrorMethods };
    MEMORY_ERROR "MemoryError": EXCEPTION;
    NAME_ERROR "NameError": EXCEPTION { methods: NameMethods, getters: NameGetters, setters: NameSetters };
    UNBOUND_LOCAL_ERROR "UnboundLocalError": NAME_ERROR;
    BLOCKING_IO_ERROR "BlockingIOError": OS_ERROR;
    CONNECTION_ERROR "ConnectionError": OS_ERROR;
    BROKEN_PIPE_ERROR "BrokenPipeError": CONNECTION_ERROR;
    CONNECTION_ABORTED_ERROR "ConnectionAbortedError": CONNECTION_ERROR;
    CONNECTION_REFUSED_ERROR "ConnectionRefusedError": CONNECTION_ERROR;
    CONNECTION_RESET_ERROR "ConnectionResetError": CONNECTION_ERROR;
    FILE_EXISTS_ERROR "FileExistsError": OS_ERROR;
    FILE_NOT_FOUND_ERROR "FileNotFoundError": OS_ERROR;
    INTERRUPTED_ERROR "InterruptedError": OS_ERROR;
    IS_A_DIRECTORY_ERROR "IsADirectoryError": OS_ERROR;
    NOT_A_DIRECTORY_ERROR "NotADirectoryError": OS_ERROR;
    PERMISSION_ERROR "PermissionError": OS_ERROR;
    TIMEOUT_ERROR "TimeoutError": OS_ERROR;
    REFERENCE_ERROR "ReferenceError": EXCEPTION;
    RUNTIME_ERROR "RuntimeError": EXCEPTION;
    NOT_IMPLEMENTED_ERROR "NotImplementedError": RUNTIME_ERROR;
    RECURSION_ERROR "RecursionError": RUNTIME_ERROR;
    STOP_ASYNC_ITERATION "StopAsyncIteration": EXCEPTION;
    STOP_ITERATION "StopIteration": EXCEPTION { getters: StopGetters, setters: StopSetters };
    SYNTAX_ERROR "SyntaxError": EXCEPTION { methods: SyntaxMethods, getters: SyntaxGetters, setters: SyntaxSetters };
    INDENTATION_ERROR "IndentationError": SYNTAX_ERROR;
    TAB_ERROR "TabError": INDENTATION_ERROR;
    INCOMPLETE_INPUT_ERROR "_IncompleteInputError": SYNTAX_ERROR;
SYSTEM_ERROR "SystemError": EXCEPTION;
    TYPE_ERROR "TypeError": EXCEPTION;
    VALUE_ERROR "ValueError": EXCEPTION;
    UNICODE_ERROR "UnicodeError": VALUE_ERROR;
    UNICODE_DECODE_ERROR "UnicodeDecodeError": UNICODE_ERROR { methods: UnicodeMethods, getters: UnicodeGetters, setters: UnicodeSetters };
    UNICODE_ENCODE_ERROR "UnicodeEncodeError": UNICODE_ERROR { methods: UnicodeMethods, getters: UnicodeGetters, setters: UnicodeSetters };
    UNICODE_TRANSLATE_ERROR "UnicodeTranslateError": UNICODE_ERROR { methods: UnicodeMethods, getters: UnicodeGetters, setters: UnicodeSetters };
    CHILD_PROCESS_ERROR "ChildProcessError": OS_ERROR;
    PROCESS_LOOKUP_ERROR "ProcessLookupError": OS_ERROR;
    PYTHON_FINALIZATION_ERROR "PythonFinalizationError": RUNTIME_ERROR;
    WARNING "Warning": EXCEPTION;
    BYTES_WARNING "BytesWarning": WARNING;
    DEPRECATION_WARNING "DeprecationWarning": WARNING;
    ENCODING_WARNING "EncodingWarning": WARNING;
    FUTURE_WARNING "FutureWarning": WARNING;
    IMPORT_WARNING "ImportWarning": WARNING;
    PENDING_DEPRECATION_WARNING "PendingDeprecationWarning": WARNING;
    RESOURCE_WARNING "ResourceWarning": WARNING;
    RUNTIME_WARNING "RuntimeWarning": WARNING;
    SYNTAX_WARNING "SyntaxWarning": WARNING;
    UNICODE_WARNING "UnicodeWarning": WARNING;
    USER_WARNING "UserWarning": WARNING;
}

/// A builtin exception with these `args`.
pub fn new_exception(cx: &mut Cx, class: &'static TypeDef, arguments: &[Value]) -> Value {
    let thrown = Thrown::default();
    thrown.arguments.set(cx, Tuple::new(arguments).into());
    Object::with(class.get(cx).shape, thrown).into()
}

/// Raises a builtin exception with one argument.
#[cold]
pub fn raise(cx: &mut Cx, class: &'static TypeDef, argument: impl Into<Value>) -> Raised {
    let exception = new_exception(cx, class, &[argument.into()]);
    raise_value(cx, exception)
}

/// Raises an exception, with the one that is being handled as its context.
pub fn raise_value(cx: &mut Cx, exception: Value) -> Raised {
    crate::advice::explain(cx, &exception);
    set_context(cx, &exception);
    cx.raise(exception)
}

pub(crate) fn set_context(cx: &mut Cx, exception: &Value) {
    cx.handled_exception().into_iter().for_each(|handled| chain(cx, exception, handled));
}

/// Makes one exception the context of another.
pub(crate) fn chain(cx: &mut Cx, exception: &Value, handled: Value) {
    if handled.is(exception) {
        return;
    }
    // A chain that leads back to the exception is cut there. One that loops already meets a landmark again,
    // which moves ever more seldom.
    let (mut link, mut landmark, mut steps) = (&handled, 0, 0_usize);
    while let Some(thrown) = link.payload::<Thrown>().filter(|_| link.bits() != landmark) {
        steps += 1;
        if steps.is_power_of_two() {
            landmark = link.bits();
        }
        if thrown.context.get(cx).is(exception) {
            link.clone().payload::<Thrown>().inspect(|thrown| thrown.context.set(cx, Value::UNSET));
            break;
        }
        link = thrown.context.get(cx);
    }
    exception.payload::<Thrown>().inspect(|thrown| thrown.context.set(cx, handled));
}

/// Stops the exception and gives it if it is of a class; if not, it goes on.
pub fn catch(cx: &mut Cx, raised: Raised, class: &'static TypeDef) -> Result<Value> {
    let class = class.get(cx);
    if Type::of(cx.raised(&raised)).is_some_and(|own| own.is_subtype(class)) { cx.catch(raised) } else { Err(raised) }
}

/// `None` if the work raised an exception of the class.
pub fn unless<T>(cx: &mut Cx, class: &'static TypeDef, work: impl FnOnce(&mut Cx) -> Result<T>) -> Result<Option<T>> {
    work(cx).map(Some).or_else(|raised| catch(cx, raised, class).map(|_| None))
}

/// The instance that `raise` makes of a value.
pub(crate) fn instance_to_raise(cx: &mut Cx, value: Value, what: &str) -> Result<Value> {
    let value = match Type::from_value(&value) {
        Some(class) if class.shape.plan().payload.is::<Thrown>() => match crate::protocol::call(cx, &value, &[])? {
            made if made.payload::<Thrown>().is_some() => made,
            made => {
                let (class, made) = (crate::protocol::repr(cx, &value)?, crate::type_of(cx, &made));
                bail!(
                    cx,
                    TYPE_ERROR,
                    "calling {class} should have returned an instance of BaseException, not {}",
                    crate::protocol::repr(cx, made.value())?
                )
            }
        },
        _ => value,
    };
    if value.payload::<Thrown>().is_none() {
        bail!(cx, TYPE_ERROR, "{what} must derive from BaseException");
    }
    Ok(value)
}

/// Raises a builtin exception with a message and some of its fields.
pub fn raise_with<const N: usize>(
    cx: &mut Cx,
    class: &'static TypeDef,
    message: String,
    named: [(&str, Value); N],
) -> Raised {
    let exception = new_exception(cx, class, &[message.into()]);
    exception
        .payload::<Thrown>()
        .inspect(|thrown| named.into_iter().for_each(|(name, value)| fields::set_field(cx, thrown, name, value)));
    raise_value(cx, exception)
}

/// Raises what calling a class makes.
pub fn raise_made(cx: &mut Cx, class: &'static TypeDef, arguments: &[Value]) -> Raised {
    let class = class.value(cx);
    crate::protocol::call(cx, &class, arguments).map_or_else(|raised| raised, |exception| raise_value(cx, exception))
}

/// Issues a warning from the running function.
pub fn warn(cx: &mut Cx, category: &'static TypeDef, message: &str) -> Result<()> {
    let category = category.value(cx);
    crate::import::call(cx, "_warnings", "warn", &[message.into(), category]).map(drop)
}
