//! Folders, and the names in them.

use crate::path::{Path, base, decode, link_flag};
use crate::{Int, checked, raw, status};
use creole_heap::{List, Locked, Native, Trace, Untraced, Value};
use creole_python_runtime::types::{alias, os_error::attempt};
use creole_python_runtime::{TypeDef, protocol};
use creole_vm::{Cx, FromArg, Result, builtins};
use std::collections::VecDeque;
use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStringExt;

#[derive(Trace)]
pub struct Entry {
    name: Value,
    path: Value,
    folder: i32,
    location: Untraced<CString>,
    kind: u8,
    inode: u64,
}

pub static ENTRY: TypeDef = TypeDef {
    module: "posix",
    methods: &[EntryMethods::BUILTINS],
    class_methods: &[alias::Generic::BUILTINS],
    getters: &[EntryGetters::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Entry>("DirEntry")
};

#[derive(Trace)]
struct Scan(Locked<VecDeque<Value>>);

static SCAN: TypeDef = TypeDef {
    module: "posix",
    methods: &[ScanMethods::BUILTINS],
    next: Some(|cx, this| Ok(this.payload::<Scan>().and_then(|scan| scan.0.get_mut(cx).pop_front()))),
    is_final: true,
    ..TypeDef::with_payload::<Scan>("ScandirIterator")
};

fn read_folder(folder: i32, path: &CStr) -> std::io::Result<Vec<(Vec<u8>, u8, u64)>> {
    if let Some(inner) = crate::embedded::inner_path(path) {
        return crate::embedded::entries(inner);
    }
    let (descriptor, mut entries) = (raw::open(folder, path, libc::O_RDONLY | libc::O_DIRECTORY, 0)?, Vec::new());
    // SAFETY: the stream owns the descriptor and is closed once. Each entry is copied before the next is read.
    unsafe {
        let stream = libc::fdopendir(descriptor);
        checked(-i32::from(stream.is_null()))?;
        while let entry = libc::readdir(stream)
            && !entry.is_null()
        {
            entries.push((
                CStr::from_ptr((&raw const (*entry).d_name).cast()).to_bytes().to_vec(),
                (*entry).d_type,
                (*entry).d_ino,
            ));
        }
        libc::closedir(stream);
    }
    entries.retain(|(name, ..)| name != b"." && name != b"..");
    Ok(entries)
}

/// The entries of a folder that a path or a descriptor names.
fn entries(cx: &mut Cx, given: Option<&Value>) -> Result<Vec<Entry>> {
    let descriptor = given.filter(|it| it.as_int().is_some()).map(|it| Int::from_arg(cx, it, 0)).transpose()?;
    let path = given
        .filter(|it| !it.is_null() && descriptor.is_none())
        .map_or_else(|| Ok(Path::here()), |it| Path::from_arg(cx, it, 0))?;
    let (found, stem) =
        (attempt(cx, Some(&path.given), || read_folder(base(descriptor), &path.bytes))?, path.bytes.to_bytes());
    let prefix =
        if descriptor.is_some() { Vec::new() } else { [stem, if stem.ends_with(b"/") { b"" } else { b"/" }].concat() };
    found
        .into_iter()
        .map(|(name, kind, inode)| {
            let whole = [&prefix[..], &name].concat();
            let (name, path) = (path.alike(cx, &name)?, path.alike(cx, &whole)?);
            Ok(Entry {
                name,
                path,
                folder: base(descriptor),
                location: Untraced(CString::new(whole).unwrap_or_default()),
                kind,
                inode,
            })
        })
        .collect()
}

impl Entry {
    fn is(&self, kind: u8, mode: libc::mode_t, follows: Option<bool>) -> bool {
        match self.kind == libc::DT_UNKNOWN || (self.kind == libc::DT_LNK && follows != Some(false)) {
            true => status::of_path(self.folder, &self.location, link_flag(follows))
                .is_ok_and(|it| it.st_mode & libc::S_IFMT == mode),
            false => self.kind == kind,
        }
    }
}

#[builtins]
impl EntryMethods {
    fn is_dir(this: Native<Entry>, #[named] follow_symlinks: Option<bool>) -> bool {
        this.is(libc::DT_DIR, libc::S_IFDIR, follow_symlinks)
    }

    fn is_file(this: Native<Entry>, #[named] follow_symlinks: Option<bool>) -> bool {
        this.is(libc::DT_REG, libc::S_IFREG, follow_symlinks)
    }

    fn is_symlink(this: Native<Entry>) -> bool {
        this.is(libc::DT_LNK, libc::S_IFLNK, Some(false))
    }

    fn is_junction(_this: Native<Entry>) -> bool {
        false
    }

    fn inode(this: Native<Entry>) -> i64 {
        this.inode as i64
    }

    fn stat(cx: &mut Cx, this: Native<Entry>, #[named] follow_symlinks: Option<bool>) -> Result<Value> {
        attempt(cx, Some(&this.path), || status::of_path(this.folder, &this.location, link_flag(follow_symlinks)))
            .map(|it| status::to_value(cx, &it))
    }

    fn __fspath__(this: Native<Entry>) -> Value {
        this.path.clone()
    }

    fn __repr__(cx: &mut Cx, this: Native<Entry>) -> Result<String> {
        Ok(format!("<DirEntry {}>", protocol::repr(cx, &this.name)?))
    }
}

#[builtins]
impl EntryGetters {
    fn name(this: Native<Entry>) -> Value {
        this.name.clone()
    }

    fn path(this: Native<Entry>) -> Value {
        this.path.clone()
    }
}

#[builtins]
impl ScanMethods {
    fn __enter__(this: Value) -> Value {
        this
    }

    #[name("close")]
    #[name("__exit__")]
    fn close(cx: &mut Cx, this: Native<Scan>, _exception: &[Value]) {
        this.0.get_mut(cx).clear();
    }
}

#[builtins]
impl Functions {
    fn listdir(cx: &mut Cx, path: Option<&Value>) -> Result<List> {
        Ok(entries(cx, path)?.into_iter().map(|entry| entry.name).collect())
    }

    fn scandir(cx: &mut Cx, path: Option<&Value>) -> Result<Native<Scan>> {
        let entries = entries(cx, path)?.into_iter().map(|entry| ENTRY.make(cx, entry).into()).collect();
        Ok(SCAN.make(cx, Scan(Locked::new(entries))))
    }

    fn getcwdb(cx: &mut Cx) -> Result<creole_vm::Bytes> {
        attempt(cx, None, std::env::current_dir).map(|it| creole_vm::Bytes(it.into_os_string().into_vec().into()))
    }

    fn getcwd(cx: &mut Cx) -> Result<Value> {
        Self::getcwdb(cx).and_then(|name| decode(cx, &name.0))
    }

    fn chdir(cx: &mut Cx, path: Path) -> Result<()> {
        // SAFETY: the path ends in a zero.
        path.call(cx, |path| unsafe { libc::chdir(path) }).map(drop)
    }

    fn mkdir(cx: &mut Cx, path: Path, #[default(0o777)] mode: i64, #[named] dir_fd: Option<Int>) -> Result<()> {
        // SAFETY: the path ends in a zero.
        path.call(cx, |path| unsafe { libc::mkdirat(base(dir_fd), path, mode as _) }).map(drop)
    }

    fn mkfifo(cx: &mut Cx, path: Path, #[default(0o666)] mode: i64) -> Result<()> {
        // SAFETY: the path ends in a zero.
        path.call(cx, |path| unsafe { libc::mkfifo(path, mode as _) }).map(drop)
    }

    fn rmdir(cx: &mut Cx, path: Path, #[named] dir_fd: Option<Int>) -> Result<()> {
        // SAFETY: the path ends in a zero.
        path.call(cx, |path| unsafe { libc::unlinkat(base(dir_fd), path, libc::AT_REMOVEDIR) }).map(drop)
    }

    #[name("unlink")]
    #[name("remove")]
    fn unlink(cx: &mut Cx, path: Path, #[named] dir_fd: Option<Int>) -> Result<()> {
        // SAFETY: the path ends in a zero.
        path.call(cx, |path| unsafe { libc::unlinkat(base(dir_fd), path, 0) }).map(drop)
    }

    #[name("rename")]
    #[name("replace")]
    fn rename(
        cx: &mut Cx,
        src: Path,
        dst: Path,
        #[named] src_dir_fd: Option<Int>,
        #[named] dst_dir_fd: Option<Int>,
    ) -> Result<()> {
        // SAFETY: both paths end in a zero.
        src.call_with(cx, &dst, |from, to| unsafe { libc::renameat(base(src_dir_fd), from, base(dst_dir_fd), to) })
    }

    fn link(
        cx: &mut Cx,
        src: Path,
        dst: Path,
        #[named] src_dir_fd: Option<Int>,
        #[named] dst_dir_fd: Option<Int>,
        #[named] follow_symlinks: Option<bool>,
    ) -> Result<()> {
        let flags = if follow_symlinks == Some(true) { libc::AT_SYMLINK_FOLLOW } else { 0 };
        // SAFETY: both paths end in a zero.
        src.call_with(cx, &dst, |from, to| unsafe { libc::linkat(base(src_dir_fd), from, base(dst_dir_fd), to, flags) })
    }

    fn symlink(
        cx: &mut Cx,
        src: Path,
        dst: Path,
        _target_is_directory: Option<bool>,
        #[named] dir_fd: Option<Int>,
    ) -> Result<()> {
        // SAFETY: both paths end in a zero.
        src.call_with(cx, &dst, |from, to| unsafe { libc::symlinkat(from, base(dir_fd), to) })
    }

    fn readlink(cx: &mut Cx, path: Path, #[named] dir_fd: Option<Int>) -> Result<Value> {
        let mut target = [0_u8; libc::PATH_MAX as usize];
        // SAFETY: the path ends in a zero, and the pointer and the length are an array's.
        let length = path.call(cx, |path| unsafe {
            libc::readlinkat(base(dir_fd), path, target.as_mut_ptr().cast(), target.len())
        })?;
        path.alike(cx, &target[..length as usize])
    }
}
