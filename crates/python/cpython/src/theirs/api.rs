//! The part of CPython's stable ABI that is used. Nothing here knows the layout of an object.

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};
use std::ffi::{c_char, c_int, c_void};
use std::sync::OnceLock;

pub type Raw = *mut c_void;

#[repr(C)]
pub struct Buffer {
    pub start: *mut u8,
    pub owner: Raw,
    pub length: isize,
    pub item_size: isize,
    pub is_read_only: c_int,
    pub dimensions: c_int,
    pub format: *const c_char,
    pub shape: *const isize,
    pub strides: *const isize,
    pub suboffsets: *const isize,
    pub internal: Raw,
}

#[repr(C)]
pub struct MethodDefinition {
    pub name: *const c_char,
    pub function: unsafe extern "C" fn(Raw, Raw) -> Raw,
    pub flags: c_int,
    pub documentation: *const c_char,
}

#[repr(C)]
pub struct Slot(pub c_int, pub *const c_void);

#[repr(C)]
pub struct TypeSpecification {
    pub name: *const c_char,
    pub size: c_int,
    pub item_size: c_int,
    pub flags: u32,
    pub slots: *const Slot,
}

macro_rules! symbols {
    ($(fn $function:ident $parameters:tt $(-> $result:ty)?;)* $(static $datum:ident;)*) => {
        #[expect(non_snake_case, reason = "these are C's names")]
        pub struct Api {
            $(pub $function: unsafe extern "C" fn $parameters $(-> $result)?,)*
            /// Addresses.
            $(pub $datum: usize,)*
        }

        impl Api {
            /// # Safety
            /// The path is that of a CPython's shared library.
            pub unsafe fn load(path: &str) -> Result<Self, libloading::Error> {
                // SAFETY: the stable ABI fixes these signatures, and the library is never unloaded. Extensions find
                // its symbols because they are global.
                unsafe {
                    let library = std::mem::ManuallyDrop::new(Library::open(Some(path), RTLD_NOW | RTLD_GLOBAL)?);
                    Ok(Self {
                        $($function: *library.get(stringify!($function).as_bytes())?,)*
                        $($datum: library.get::<Raw>(stringify!($datum).as_bytes())?.into_raw() as usize,)*
                    })
                }
            }
        }
    };
}

symbols! {
    fn Py_SetProgramName(*const u32);
    fn Py_InitializeEx(c_int);
    fn PyEval_SaveThread() -> Raw;
    fn PyEval_RestoreThread(Raw);
    fn PyGILState_Ensure() -> c_int;
    fn PyGILState_Release(c_int);
    fn Py_IncRef(Raw);
    fn Py_DecRef(Raw);
    fn PyErr_Fetch(*mut Raw, *mut Raw, *mut Raw);
    fn PyErr_NormalizeException(*mut Raw, *mut Raw, *mut Raw);
    fn PyErr_SetString(Raw, *const c_char);
    fn PyErr_Clear();
    fn PyException_SetTraceback(Raw, Raw) -> c_int;
    fn PyImport_ImportModule(*const c_char) -> Raw;
    fn PyObject_Type(Raw) -> Raw;
    fn PyObject_GetAttr(Raw, Raw) -> Raw;
    fn PyObject_Call(Raw, Raw, Raw) -> Raw;
    fn PyObject_CallFunctionObjArgs(Raw, ...) -> Raw;
    fn PyObject_GetBuffer(Raw, *mut Buffer, c_int) -> c_int;
    fn PyBuffer_Release(*mut Buffer);
    fn PyBuffer_FillInfo(*mut Buffer, Raw, Raw, isize, c_int, c_int) -> c_int;
    fn PyCFunction_NewEx(*const MethodDefinition, Raw, Raw) -> Raw;
    fn PyType_FromSpec(*const TypeSpecification) -> Raw;
    fn PyLong_FromLongLong(i64) -> Raw;
    fn PyLong_AsLongLongAndOverflow(Raw, *mut c_int) -> i64;
    fn PyFloat_FromDouble(f64) -> Raw;
    fn PyFloat_AsDouble(Raw) -> f64;
    fn PyUnicode_DecodeUTF8(*const u8, isize, *const c_char) -> Raw;
    fn PyUnicode_AsUTF8AndSize(Raw, *mut isize) -> *const u8;
    fn PyUnicode_AsEncodedString(Raw, *const c_char, *const c_char) -> Raw;
    fn PyUnicode_InternInPlace(*mut Raw);
    fn PyBytes_FromStringAndSize(*const u8, isize) -> Raw;
    fn PyBytes_AsStringAndSize(Raw, *mut *const u8, *mut isize) -> c_int;
    fn PyTuple_New(isize) -> Raw;
    fn PyTuple_Size(Raw) -> isize;
    fn PyTuple_GetItem(Raw, isize) -> Raw;
    fn PyTuple_SetItem(Raw, isize, Raw) -> c_int;
    fn PyList_New(isize) -> Raw;
    fn PyList_Append(Raw, Raw) -> c_int;
    fn PyList_AsTuple(Raw) -> Raw;
    fn PyDict_New() -> Raw;
    fn PyDict_SetItem(Raw, Raw, Raw) -> c_int;
    fn PyDict_Next(Raw, *mut isize, *mut Raw, *mut Raw) -> c_int;
    fn PySlice_New(Raw, Raw, Raw) -> Raw;
    static _Py_NoneStruct;
    static _Py_TrueStruct;
    static _Py_FalseStruct;
    static PyLong_Type;
    static PyFloat_Type;
    static PyUnicode_Type;
    static PyBytes_Type;
    static PyTuple_Type;
    static PyList_Type;
    static PyDict_Type;
    static PyExc_RuntimeError;
    static PyExc_RecursionError;
    static Py_UTF8Mode;
}

pub static API: OnceLock<Api> = OnceLock::new();

#[inline]
pub fn api() -> &'static Api {
    API.get().expect("CPython has been loaded")
}
