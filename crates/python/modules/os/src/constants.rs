//! `errno`, and the numbers in `posix`.

use crate::add_constants;
use creole_heap::Dict;
use creole_python_runtime::{ModuleDef, mapping};
use creole_vm::{Cx, Result};

pub static ERRNO: ModuleDef = ModuleDef { finish: Some(add_error_numbers), ..ModuleDef::new("errno") };

fn add_error_numbers(cx: &mut Cx, names: &Dict) -> Result<()> {
    // Of two names for one number, the later is the one that `errorcode` gives.
    add_constants!(cx, names;
        EWOULDBLOCK EOPNOTSUPP E2BIG EACCES EADDRINUSE EADDRNOTAVAIL EAFNOSUPPORT EAGAIN EALREADY EBADF EBADMSG EBUSY
        ECANCELED ECHILD ECONNABORTED ECONNREFUSED ECONNRESET EDEADLK EDESTADDRREQ EDOM EDQUOT EEXIST EFAULT EFBIG
        EHOSTDOWN EHOSTUNREACH EIDRM EILSEQ EINPROGRESS EINTR EINVAL EIO EISCONN EISDIR ELOOP EMFILE EMLINK EMSGSIZE
        ENAMETOOLONG ENETDOWN ENETRESET ENETUNREACH ENFILE ENOBUFS ENODATA ENODEV ENOENT ENOEXEC ENOLCK ENOMEM ENOMSG
        ENOPROTOOPT ENOSPC ENOSYS ENOTBLK ENOTCONN ENOTDIR ENOTEMPTY ENOTSOCK ENOTSUP ENOTTY ENXIO EOVERFLOW EPERM
        EPIPE EPROTO EPROTONOSUPPORT EPROTOTYPE ERANGE EROFS ESHUTDOWN ESPIPE ESRCH ESTALE ETIME ETIMEDOUT ETXTBSY
        EUSERS EXDEV);
    let codes = Dict::new();
    for (name, number) in names.pairs(cx).into_iter().filter(|(_, number)| number.as_int().is_some()) {
        mapping::insert(cx, &codes, number, name)?;
    }
    names.set(cx, "errorcode", codes);
    Ok(())
}

pub fn add_posix(cx: &mut Cx, names: &Dict) {
    add_constants!(cx, names;
        O_RDONLY O_WRONLY O_RDWR O_ACCMODE O_APPEND O_CREAT O_EXCL O_TRUNC O_NONBLOCK O_NOCTTY O_SYNC O_CLOEXEC
        O_DIRECTORY O_NOFOLLOW F_OK R_OK W_OK X_OK WNOHANG WUNTRACED WCONTINUED SEEK_DATA SEEK_HOLE);
    for (name, status) in [("EX_OK", 0), ("EX_USAGE", 64), ("EX_DATAERR", 65), ("EX_SOFTWARE", 70), ("EX_IOERR", 74)] {
        names.set(cx, name, status);
    }
}
