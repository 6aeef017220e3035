//! Shared libraries, and their symbols.

use std::ffi::{CStr, CString, c_void};

use creole_python_runtime::bail;
use creole_vm::{Bytes, Cx, Result, builtins};

fn terminated(cx: &mut Cx, name: &Bytes) -> Result<CString> {
    let Ok(name) = CString::new(&name.0[..]) else { bail!(cx, VALUE_ERROR, "embedded null byte") };
    Ok(name)
}

/// Takes the linker's last message.
fn complaint() -> Option<String> {
    // SAFETY: the message belongs to this thread, ends in a zero, and is copied at once.
    unsafe { libc::dlerror().as_ref().map(|message| CStr::from_ptr(message).to_string_lossy().into()) }
}

#[builtins]
impl Functions {
    /// An empty path is the running program.
    fn open(cx: &mut Cx, path: Bytes, mode: i64) -> Result<usize> {
        let path = terminated(cx, &path)?;
        let path = if path.is_empty() { std::ptr::null() } else { path.as_ptr() };
        // SAFETY: the path is null or ends in a zero, and the program vouches for the library.
        let handle = unsafe { libc::dlopen(path, mode as i32 | libc::RTLD_NOW) };
        if handle.is_null() {
            bail!(cx, OS_ERROR, "{}", complaint().unwrap_or_default());
        }
        Ok(handle as usize)
    }

    fn close(cx: &mut Cx, handle: i64) -> Result<()> {
        // SAFETY: the program vouches for the handle.
        if handle == 0 || unsafe { libc::dlclose(handle as *mut c_void) } != 0 {
            bail!(cx, OS_ERROR, "{}", complaint().unwrap_or_default());
        }
        Ok(())
    }

    /// Handle zero searches the running program.
    fn symbol(cx: &mut Cx, handle: i64, name: Bytes) -> Result<usize> {
        let name = terminated(cx, &name)?;
        // SAFETY: the name ends in a zero, and the program vouches for the handle.
        let address = unsafe { libc::dlsym(handle as *mut c_void, name.as_ptr()) };
        if address.is_null() {
            bail!(cx, OS_ERROR, "{}", complaint().unwrap_or_else(|| format!("symbol {name:?} not found")));
        }
        Ok(address as usize)
    }
}
