//! Calls to C and from it. Arguments and results pass as their bytes.
//!
//! A type is described by its letter in `struct`, by a tuple of its fields, or by `None` for no result.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::NonNull;

use creole_heap::{Kind, Str, Trace, Tuple, Untraced, Value};
use creole_python_runtime::{TypeDef, bail, protocol, report};
use creole_vm::{Cx, Raised, Result, builtins};
use libffi::low::ffi_cif;
use libffi::middle::{Arg, Cif, Closure, CodePtr, Ret, Type};
use nix::errno::Errno;

const DEEPEST_STRUCTURE: usize = 100;

fn described(description: &Value, depth: usize) -> Option<Type> {
    Some(match description.kind() {
        Kind::Null if depth == 0 => Type::void(),
        Kind::Tuple(fields) if depth < DEEPEST_STRUCTURE => {
            Type::structure(fields.iter().map(|field| described(field, depth + 1)).collect::<Option<Vec<_>>>()?)
        }
        Kind::Str(letter) => match &letter[..] {
            b"b" | b"c" => Type::i8(),
            b"B" | b"?" => Type::u8(),
            b"h" | b"v" => Type::i16(),
            b"H" => Type::u16(),
            b"i" | b"u" => Type::i32(),
            b"I" => Type::u32(),
            b"l" | b"q" => Type::i64(),
            b"L" | b"Q" => Type::u64(),
            b"f" => Type::f32(),
            b"d" => Type::f64(),
            b"g" => Type::longdouble(),
            _ => Type::pointer(),
        },
        _ => return None,
    })
}

/// Parameters past the fixed ones are variadic.
fn interface(cx: &mut Cx, result: &Value, parameters: &Tuple, fixed: usize) -> Result<Cif> {
    let types: Option<Vec<_>> = parameters.iter().map(|parameter| described(parameter, 1)).collect();
    let prepared = types.zip(described(result, 0)).and_then(|(types, result)| match fixed < types.len() {
        true => Cif::try_new_variadic(types, fixed, result).ok(),
        false => Cif::try_new(types, result).ok(),
    });
    let Some(interface) = prepared else { bail!(cx, RUNTIME_ERROR, "ffi_prep_cif failed") };
    Ok(interface)
}

/// The size of the result, and of each parameter.
fn sizes(interface: &ffi_cif) -> (usize, Vec<usize>) {
    // SAFETY: a prepared interface points to its result's type, and to that many types of parameters.
    unsafe {
        let result = &*interface.rtype;
        let parameters = (0..interface.nargs as usize).map(|index| (**interface.arg_types.add(index)).size);
        (if result.type_ == libffi::raw::FFI_TYPE_VOID { 0 } else { result.size }, parameters.collect())
    }
}

/// Room for a value of any type, with the slack that libffi needs to move whole words.
#[derive(Clone, Copy)]
#[repr(align(16))]
struct Chunk([u8; 16]);

fn chunks(bytes: &[u8], size: usize) -> Vec<Chunk> {
    let chunk = |start: usize| Chunk(std::array::from_fn(|index| bytes.get(start + index).copied().unwrap_or(0)));
    (0..=size).step_by(size_of::<Chunk>()).map(chunk).collect()
}

struct Caller<'a> {
    cx: &'a mut Cx,
    /// Gives the handler that has a number.
    handlers: &'a Value,
    /// An exit that must go on once C returns.
    ending: Option<Raised>,
}

thread_local! {
    /// Set only while C itself runs within a call.
    static CALLER: Cell<Option<NonNull<Caller<'static>>>> = const { Cell::new(None) };
}

/// Runs a handler, unless this thread is in no call, or the program is ending.
fn handle(number: usize, arguments: impl FnOnce() -> Vec<Value>) -> Option<Str> {
    let mut place = CALLER.take()?;
    // SAFETY: `call` is waiting for C, and uses the caller only afterwards. Taking it keeps others out.
    let Caller { cx, handlers, ending } = unsafe { place.as_mut() };
    let run = || {
        let handler = protocol::call(cx, handlers, &[number.into()]).or_else(|raised| cx.catch(raised))?;
        protocol::call(cx, &handler, &arguments()).or_else(|raised| {
            report::unraisable(cx, raised, "while calling ctypes callback function", &handler).map(|()| Value::NULL)
        })
    };
    let result = ending.is_none().then(run).and_then(|outcome| outcome.map_err(|raised| *ending = Some(raised)).ok());
    CALLER.set(Some(place));
    result?.as_bytes().cloned()
}

/// What C calls. The address of `number` is the handler's number. Without a handler's result, C gets zeros.
unsafe extern "C" fn enter(interface: &ffi_cif, result: &mut u8, arguments: *const *const c_void, number: &()) {
    let (result_size, parameter_sizes) = sizes(interface);
    // SAFETY: libffi passes the address of each argument, which has its type's size.
    let argument = |(index, &size)| unsafe { std::slice::from_raw_parts((*arguments.add(index)).cast(), size) };
    let given = || parameter_sizes.iter().enumerate().map(|it| Value::bytes(Str::new(argument(it)))).collect();
    let bytes = handle(std::ptr::from_ref(number).addr(), given);
    // A result has a whole word at least, to which the handler extends an integer.
    let room = if result_size == 0 { 0 } else { result_size.max(size_of::<usize>()) };
    let bytes = chunks(bytes.as_deref().unwrap_or_default(), room);
    // SAFETY: libffi gives the result that much room.
    unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr().cast(), result, room) }
}

#[derive(Trace)]
struct Entry(Untraced<Closure<'static>>);

static ENTRY: TypeDef = TypeDef { module: "_ffi", is_final: true, ..TypeDef::with_payload::<Entry>("Entry") };

#[builtins]
impl Functions {
    /// `signature` is the result's type, the parameters' types, and how many of those are fixed.
    /// Gives the result, and `errno` afterwards.
    fn call(
        cx: &mut Cx,
        address: i64,
        signature: Tuple,
        arguments: Tuple,
        errno: i64,
        handlers: &Value,
    ) -> Result<Tuple> {
        let [result, parameters, fixed] = &signature[..] else { bail!(cx, TYPE_ERROR, "a signature has three parts") };
        let (Kind::Tuple(parameters), Kind::Int(fixed)) = (parameters.kind(), fixed.kind()) else {
            bail!(cx, TYPE_ERROR, "a signature has a tuple and a number")
        };
        let interface = interface(cx, result, parameters, fixed as usize)?;
        // SAFETY: the pointer is to the prepared interface.
        let (result_size, parameter_sizes) = sizes(unsafe { &*interface.as_raw_ptr() });
        if address == 0 || arguments.len() != parameter_sizes.len() {
            bail!(cx, VALUE_ERROR, "attempt to call a NULL function pointer, or with the wrong number of arguments");
        }
        let copy = |(argument, size): (&Value, _)| chunks(argument.as_bytes().map_or(&[], |bytes| &bytes[..]), size);
        let copies: Vec<_> = arguments.iter().zip(parameter_sizes).map(copy).collect();
        let places: Vec<_> = copies.iter().map(|copy| Arg::new(&copy[..])).collect();
        let mut result = chunks(&[], result_size);

        let mut caller = Caller { cx, handlers, ending: None };
        CALLER.set(Some(NonNull::from(&mut caller).cast()));
        Errno::set_raw(errno as i32);
        // SAFETY: each argument and the result have their type's room, and the program vouches for the function.
        unsafe { interface.call_return_into(CodePtr(address as *mut c_void), &places, Ret::new(&mut result[..])) };
        let errno = Errno::last_raw();
        CALLER.set(None);

        let result: Vec<_> = result.iter().flat_map(|chunk| chunk.0).take(result_size).collect();
        caller.ending.map_or_else(|| Ok(Tuple::new([Value::bytes(Str::new(&result)), errno.into()])), Err)
    }

    /// The address of a C function that runs a handler, and the object that keeps the function.
    fn entry(cx: &mut Cx, result: &Value, parameters: Tuple, number: i64) -> Result<Tuple> {
        let interface = interface(cx, result, &parameters, parameters.len())?;
        // SAFETY: a reference to nothing may have any address but null.
        let number: &'static () = unsafe { &*std::ptr::without_provenance(number.max(1) as usize) };
        let Ok(closure) = Closure::try_new(interface, enter, number) else {
            bail!(cx, MEMORY_ERROR, "no memory for a callback")
        };
        let address = *closure.code_ptr() as usize;
        Ok(Tuple::new([Value::from(address), ENTRY.make(cx, Entry(Untraced(closure))).into()]))
    }
}
