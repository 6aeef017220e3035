//! CPython's objects, behind safe functions.
//!
//! An [`Object`] is a count of a live object, and exists only on a thread that holds the [`Gil`]. With that, each call
//! here passes what its function asks for, or an object whose type the function checks itself.

use super::api::{Raw, api};
use crate::message::Reference;
use std::ffi::CStr;
use std::marker::PhantomData;
use std::ptr::{NonNull, null_mut};
use std::sync::Arc;

pub const FEW: usize = 4;

/// An exception is waiting in CPython's state for the thread.
pub struct Failed;

pub type Result<T> = std::result::Result<T, Failed>;

/// Proof that the thread holds CPython's lock.
#[derive(Clone, Copy)]
pub struct Gil<'a>(PhantomData<(&'a (), Raw)>);

pub struct Object<'a>(NonNull<std::ffi::c_void>, Gil<'a>);

impl Clone for Object<'_> {
    fn clone(&self) -> Self {
        // SAFETY: this count keeps it alive.
        unsafe { self.1.shared(self.address()) }
    }
}

impl Drop for Object<'_> {
    fn drop(&mut self) {
        // SAFETY: the count is ours to give up.
        unsafe { (api().Py_DecRef)(self.raw()) }
    }
}

impl<'a> Gil<'a> {
    /// # Safety
    /// The thread holds the lock for as long as the proof is used.
    pub unsafe fn assumed() -> Self {
        Self(PhantomData)
    }

    pub fn with<T>(work: impl FnOnce(Gil<'_>) -> T) -> T {
        // SAFETY: CPython is initialised before anything calls this, and the lock is released after the work.
        unsafe {
            let state = (api().PyGILState_Ensure)();
            let result = work(Gil::assumed());
            (api().PyGILState_Release)(state);
            result
        }
    }

    /// Lets other threads run meanwhile. The work cannot hold an object, since none is `Send`.
    pub fn released<T>(self, work: impl FnOnce() -> T + Send) -> T {
        // SAFETY: the thread holds the lock, and takes it again with the same state.
        unsafe {
            let (state, result) = ((api().PyEval_SaveThread)(), work());
            (api().PyEval_RestoreThread)(state);
            result
        }
    }

    /// # Safety
    /// The pointer is a count of an object, or null with an exception waiting.
    pub unsafe fn owned(self, raw: Raw) -> Result<Object<'a>> {
        NonNull::new(raw).map(|raw| Object(raw, self)).ok_or(Failed)
    }

    /// # Safety
    /// An object is alive at the address.
    pub unsafe fn shared(self, address: usize) -> Object<'a> {
        // SAFETY: the caller's promise.
        unsafe {
            (api().Py_IncRef)(address as Raw);
            Object(NonNull::new_unchecked(address as Raw), self)
        }
    }

    pub fn referred(self, reference: &Reference) -> Object<'a> {
        // SAFETY: a reference holds a count.
        unsafe { self.shared(reference.address()) }
    }

    /// Gives back the counts of the references that have been dropped, which may run any code.
    pub fn release_dropped(self) {
        while let Some(address) = Reference::take_dropped() {
            // SAFETY: the count has been handed to us.
            drop(unsafe { self.owned(address as Raw) });
        }
    }

    pub fn none(self) -> Object<'a> {
        // SAFETY: it is static.
        unsafe { self.shared(api()._Py_NoneStruct) }
    }

    pub fn bool(self, truth: bool) -> Object<'a> {
        // SAFETY: both are static.
        unsafe { self.shared(if truth { api()._Py_TrueStruct } else { api()._Py_FalseStruct }) }
    }

    pub fn int(self, number: i64) -> Result<Object<'a>> {
        // SAFETY: the function gives a new count.
        unsafe { self.owned((api().PyLong_FromLongLong)(number)) }
    }

    pub fn float(self, number: f64) -> Result<Object<'a>> {
        // SAFETY: the function gives a new count.
        unsafe { self.owned((api().PyFloat_FromDouble)(number)) }
    }

    /// Creole encodes each surrogate by itself, as `surrogatepass` does.
    pub fn text(self, text: &[u8]) -> Result<Object<'a>> {
        // SAFETY: the function reads a slice and a C string, and gives a new count.
        unsafe {
            self.owned((api().PyUnicode_DecodeUTF8)(text.as_ptr(), text.len() as isize, c"surrogatepass".as_ptr()))
        }
    }

    pub fn interned(self, text: &[u8]) -> Result<Object<'a>> {
        let mut raw = self.text(text)?.into_raw();
        // SAFETY: the function exchanges one count of a string for another.
        unsafe {
            (api().PyUnicode_InternInPlace)(&raw mut raw);
            self.owned(raw)
        }
    }

    pub fn bytes(self, bytes: &[u8]) -> Result<Object<'a>> {
        // SAFETY: the function reads a slice, and gives a new count.
        unsafe { self.owned((api().PyBytes_FromStringAndSize)(bytes.as_ptr(), bytes.len() as isize)) }
    }

    pub fn tuple(self, length: usize, mut item: impl FnMut() -> Result<Object<'a>>) -> Result<Object<'a>> {
        // SAFETY: the tuple is ours alone until it is full, may be freed before that, and takes each item's count.
        unsafe {
            let tuple = self.owned((api().PyTuple_New)(length as isize))?;
            for index in 0..length {
                succeeded((api().PyTuple_SetItem)(tuple.raw(), index as isize, item()?.into_raw()))?;
            }
            Ok(tuple)
        }
    }

    pub fn list(self) -> Result<Object<'a>> {
        // SAFETY: the function gives a new count.
        unsafe { self.owned((api().PyList_New)(0)) }
    }

    pub fn dict(self) -> Result<Object<'a>> {
        // SAFETY: the function gives a new count.
        unsafe { self.owned((api().PyDict_New)()) }
    }

    pub fn slice(self, [start, stop, step]: [Object<'a>; 3]) -> Result<Object<'a>> {
        // SAFETY: the function takes counts of its own, and gives a new one.
        unsafe { self.owned((api().PySlice_New)(start.raw(), stop.raw(), step.raw())) }
    }

    pub fn import(self, name: &CStr) -> Result<Object<'a>> {
        // SAFETY: the function reads a C string, and gives a new count.
        unsafe { self.owned((api().PyImport_ImportModule)(name.as_ptr())) }
    }

    pub fn refuse(self, is_too_deep: bool, message: &CStr) -> Failed {
        let variable = if is_too_deep { api().PyExc_RecursionError } else { api().PyExc_RuntimeError };
        // SAFETY: the variable holds a class from initialisation on.
        unsafe { (api().PyErr_SetString)(*(variable as *const Raw), message.as_ptr()) };
        Failed
    }

    pub fn ignore(self, _: Failed) {
        // SAFETY: it takes nothing.
        unsafe { (api().PyErr_Clear)() }
    }

    /// Stops the waiting exception, and gives it with its traceback.
    pub fn catch(self, _: Failed) -> Object<'a> {
        let [mut class, mut exception, mut traceback] = [null_mut(); 3];
        // SAFETY: the functions fill the three with counts or with null.
        unsafe {
            (api().PyErr_Fetch)(&raw mut class, &raw mut exception, &raw mut traceback);
            (api().PyErr_NormalizeException)(&raw mut class, &raw mut exception, &raw mut traceback);
            let [_, exception, traceback] = [class, exception, traceback].map(|raw| self.owned(raw).ok());
            if let (Some(exception), Some(traceback)) = (&exception, traceback) {
                (api().PyException_SetTraceback)(exception.raw(), traceback.raw());
            }
            exception.unwrap_or_else(|| self.none())
        }
    }
}

fn succeeded(status: std::ffi::c_int) -> Result<()> {
    if status < 0 { Err(Failed) } else { Ok(()) }
}

impl<'a> Object<'a> {
    pub fn raw(&self) -> Raw {
        self.0.as_ptr()
    }

    pub fn address(&self) -> usize {
        self.raw() as usize
    }

    pub fn into_raw(self) -> Raw {
        std::mem::ManuallyDrop::new(self).raw()
    }

    pub fn into_reference(self) -> Arc<Reference> {
        // SAFETY: we give up our count.
        unsafe { Reference::new(self.into_raw() as usize) }
    }

    pub fn class(&self) -> Self {
        // SAFETY: the function gives a new count, and fails only for null.
        Self(unsafe { NonNull::new_unchecked((api().PyObject_Type)(self.raw())) }, self.1)
    }

    pub fn attribute(&self, name: &Self) -> Result<Self> {
        // SAFETY: the function checks the name's type, and gives a new count.
        unsafe { self.1.owned((api().PyObject_GetAttr)(self.raw(), name.raw())) }
    }

    /// Calls it with so many arguments, and then with a dict of keywords if `next` has one more.
    pub fn call_with(&self, count: usize, mut next: impl FnMut() -> Option<Result<Self>>) -> Result<Self> {
        let arguments = self.1.tuple(count, || next().expect("there are as many as were counted"))?;
        let keywords = next().transpose()?.filter(|keywords| keywords.class().address() == api().PyDict_Type);
        // SAFETY: these are a tuple, and a dict or null. The function gives a new count.
        unsafe {
            self.1.owned((api().PyObject_Call)(
                self.raw(),
                arguments.raw(),
                keywords.as_ref().map_or(null_mut(), Self::raw),
            ))
        }
    }

    /// Calls it with up to [`FEW`] objects that are held elsewhere, which needs neither counts nor a tuple.
    pub fn call_with_few<'r>(&self, arguments: impl Iterator<Item = &'r Reference>) -> Result<Self> {
        let mut all = [null_mut(); FEW];
        all.iter_mut().zip(arguments).for_each(|(place, argument)| *place = argument.address() as Raw);
        let ([first, second, third, fourth], end): ([Raw; FEW], Raw) = (all, null_mut());
        // SAFETY: the references keep the objects alive, the first null ends the list, and the function gives a new count.
        unsafe { self.1.owned((api().PyObject_CallFunctionObjArgs)(self.raw(), first, second, third, fourth, end)) }
    }

    pub fn call(&self, arguments: &[Self]) -> Result<Self> {
        let mut remaining = arguments.iter().cloned();
        self.call_with(arguments.len(), || remaining.next().map(Ok))
    }

    /// The value of an `int`, if it fits.
    pub fn as_int(&self) -> Option<i64> {
        let mut overflow = 0;
        // SAFETY: the function cannot fail for an `int`.
        let read = || unsafe { (api().PyLong_AsLongLongAndOverflow)(self.raw(), &raw mut overflow) };
        (self.class().address() == api().PyLong_Type).then(read).filter(|_| overflow == 0)
    }

    /// The value of a `float`, or of an instance of a subclass.
    pub fn as_float(&self) -> f64 {
        // SAFETY: the function checks the type.
        unsafe { (api().PyFloat_AsDouble)(self.raw()) }
    }

    pub fn with_bytes<T>(&self, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let (mut start, mut length) = (std::ptr::null(), 0);
        // SAFETY: the function checks the type, and the bytes last as long as the object.
        unsafe {
            succeeded((api().PyBytes_AsStringAndSize)(self.raw(), &raw mut start, &raw mut length))?;
            Ok(read(std::slice::from_raw_parts(start, length as usize)))
        }
    }

    pub fn with_text<T>(&self, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let mut length = 0;
        // SAFETY: the functions check the type. The text lasts as long as the object; the encoded form is a new count.
        unsafe {
            if let Some(start) = (api().PyUnicode_AsUTF8AndSize)(self.raw(), &raw mut length).as_ref() {
                return Ok(read(std::slice::from_raw_parts(start, length as usize)));
            }
            self.1.ignore(Failed);
            self.1
                .owned((api().PyUnicode_AsEncodedString)(self.raw(), c"utf-8".as_ptr(), c"surrogatepass".as_ptr()))?
                .with_bytes(read)
        }
    }

    /// The items of a tuple.
    pub fn items(&self) -> Result<impl ExactSizeIterator<Item = Self>> {
        // SAFETY: the function checks the type.
        let length = usize::try_from(unsafe { (api().PyTuple_Size)(self.raw()) }).map_err(|_| Failed)?;
        // SAFETY: the tuple keeps its items alive, and never changes.
        Ok((0..length)
            .map(|index| unsafe { self.1.shared((api().PyTuple_GetItem)(self.raw(), index as isize) as usize) }))
    }

    /// A list's items as they are now, in a tuple.
    pub fn frozen(&self) -> Result<Self> {
        // SAFETY: the function checks the type, and gives a new count.
        unsafe { self.1.owned((api().PyList_AsTuple)(self.raw())) }
    }

    /// A dict's keys and values as they are now, in turn.
    pub fn keys_and_values(&self) -> Vec<Self> {
        let (mut all, mut position, [mut key, mut value]) = (Vec::new(), 0, [null_mut(); 2]);
        // SAFETY: the function checks the type, and lends objects that the dict keeps alive. No code runs meanwhile.
        unsafe {
            while (api().PyDict_Next)(self.raw(), &raw mut position, &raw mut key, &raw mut value) != 0 {
                all.extend([self.1.shared(key as usize), self.1.shared(value as usize)]);
            }
        }
        all
    }

    pub fn append(&self, item: &Self) -> Result<()> {
        // SAFETY: the function checks the type, and takes a count of its own.
        succeeded(unsafe { (api().PyList_Append)(self.raw(), item.raw()) })
    }

    pub fn insert(&self, key: &Self, value: &Self) -> Result<()> {
        // SAFETY: the function checks the type, and takes counts of its own.
        succeeded(unsafe { (api().PyDict_SetItem)(self.raw(), key.raw(), value.raw()) })
    }
}
