//! Finding a CPython, and asking it about itself.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Before this, a class that is made through the stable ABI cannot have a buffer.
const OLDEST: [u32; 2] = [3, 9];
const VARIABLE: &str = "CREOLE_PYTHON";

/// Prints one fact on each line. An executable may be linked statically although there is a library too.
const PROBE: &str = r#"
import os, site, sys, sysconfig
get = lambda name: str(sysconfig.get_config_var(name) or "")
version = get("LDVERSION")
folders = [get("LIBDIR"), os.path.join(get("LIBDIR"), get("MULTIARCH")), os.path.join(sys.base_prefix, "lib"), get("LIBPL")]
names = [get("INSTSONAME"), get("LDLIBRARY"), "libpython%s.so.1.0" % version, "libpython%s.so" % version]
paths = [os.path.join(folder, name) for folder in folders for name in names if ".so" in name]
own = site.getsitepackages() + [site.getusersitepackages()] * bool(site.ENABLE_USER_SITE)
added = [it for it in sys.path[1:] if not it.startswith((os.path.dirname(os.__file__), os.path.join(sys.base_prefix, "lib", "python%d%d" % sys.version_info[:2])))]
facts = ["creole-probe", sys.implementation.name, "%d.%d.%d" % sys.version_info[:3], sys.executable]
facts += [next(filter(os.path.isfile, paths), ""), get("EXT_SUFFIX")]
print("\n".join(facts + list(dict.fromkeys([it for it in sys.path if it in own or it in added] + own))))
"#;

#[derive(Clone)]
pub struct Installation {
    pub version: String,
    pub executable: String,
    /// Empty if it has none.
    pub library: String,
    /// What the names of the extensions that were built for it end in.
    pub extension_suffix: String,
    /// Where its packages are installed.
    pub package_folders: Vec<String>,
}

impl Installation {
    pub fn is_at_least(&self, version: [u32; 2]) -> bool {
        self.version.split('.').filter_map(|number| number.parse::<u32>().ok()).ge(version)
    }
}

/// Why no CPython can be used, and the command that mends that.
pub struct Problem {
    pub cause: String,
    pub cure: String,
}

const INSTALL: &str = "sudo apt install python3 libpython3-dev";

pub fn is_creole(path: &Path) -> bool {
    let identity = |path: &Path| path.metadata().map(|it| (it.dev(), it.ino())).ok();
    let is_named_so = path.canonicalize().is_ok_and(|real| real.file_name().is_some_and(|name| name == "creole"));
    is_named_so || identity(path) == std::env::current_exe().ok().and_then(|own| identity(&own))
}

fn on_path(name: &OsString) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let is_program = |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.mode() & 0o111 != 0);
    std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| is_program(path) && !is_creole(path))
}

fn executable(environment: Option<&str>) -> Result<PathBuf, Problem> {
    if let Some(chosen) = std::env::var_os(VARIABLE).filter(|chosen| !chosen.is_empty()) {
        let path =
            if chosen.as_encoded_bytes().contains(&b'/') { Some(PathBuf::from(&chosen)) } else { on_path(&chosen) };
        return path.filter(|path| path.is_file() && !is_creole(path)).ok_or_else(|| Problem {
            cause: format!("{VARIABLE} names '{}', which is no CPython", chosen.display()),
            cure: format!("export {VARIABLE}=$(command -v python3)"),
        });
    }
    let own =
        environment.map(|root| Path::new(root).join("bin/python")).filter(|path| path.is_file() && !is_creole(path));
    own.or_else(|| ["python3", "python"].into_iter().find_map(|name| on_path(&name.into()))).ok_or_else(|| Problem {
        cause: format!("no CPython was found through {VARIABLE}, the virtual environment or PATH"),
        cure: INSTALL.into(),
    })
}

fn probe(executable: &Path) -> Option<String> {
    let mut command = Command::new(executable);
    // With the current folder on its path, a module there could stand in for one that the probe imports.
    command
        .args(["-E", "-c", &format!("import sys; sys.path[0] = '/nonexistent'{PROBE}")])
        .stdin(Stdio::null())
        .stderr(Stdio::null());
    let output = String::from_utf8(command.output().ok()?.stdout).ok()?;
    output.split_once("creole-probe\n").map(|(_, facts)| facts.into())
}

/// The probe's answer from the cache, where it stays until the executable changes.
fn remembered(executable: &Path, folder: &Path) -> Option<String> {
    let (file, is_script) = (executable.metadata().ok()?, executable.metadata().ok()?.len() < 4096);
    // A script, such as a version manager's, may choose by the folder and by the environment.
    let chooser = is_script.then(|| (std::env::current_dir().ok(), std::env::var_os("PYENV_VERSION")));
    let key = format!(
        "{executable:?} {} {} {} {:?} {chooser:?}",
        file.ino(),
        file.len(),
        file.mtime(),
        std::env::var_os("HOME")
    );
    let path = folder.join(format!("{:032x}.unit", twox_hash::XxHash3_128::oneshot(key.as_bytes())));
    std::fs::read_to_string(&path).ok().or_else(|| {
        let answer = probe(executable)?;
        let keep = || {
            std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            let mut draft = tempfile::NamedTempFile::new_in(folder)?;
            draft.write_all(answer.as_bytes()).and_then(|()| Ok(draft.persist(&path)?))
        };
        drop(keep());
        Some(answer)
    })
}

/// The CPython to use. Its library is yet to be looked at.
pub fn find(environment: Option<&str>, cache_folder: Option<&Path>) -> Result<Installation, Problem> {
    let path = executable(environment)?;
    let answer = cache_folder.map_or_else(|| probe(&path), |folder| remembered(&path, folder)).unwrap_or_default();
    let unfit = |why: &str| Problem {
        cause: format!("'{}' {why}", path.display()),
        cure: format!("{INSTALL} && export {VARIABLE}=/usr/bin/python3"),
    };
    let lines: Vec<_> = answer.lines().map(String::from).collect();
    let [implementation, version, executable, library, extension_suffix, package_folders @ ..] = &lines[..] else {
        return Err(unfit("does not run as CPython does"));
    };
    let [version, executable, library, extension_suffix] =
        [version, executable, library, extension_suffix].map(String::clone);
    let found =
        Installation { version, executable, library, extension_suffix, package_folders: package_folders.into() };
    if implementation != "cpython" || !found.is_at_least(OLDEST) {
        let [major, minor] = OLDEST;
        return Err(unfit(&format!(
            "is {implementation} {}, and CPython {major}.{minor} or later is needed",
            found.version
        )));
    }
    Ok(found)
}

/// A CPython that can be loaded.
pub fn find_loadable(environment: Option<&str>, cache_folder: Option<&Path>) -> Result<Installation, Problem> {
    let has_library = |it: &Installation| Path::new(&it.library).is_file() && Path::new(&it.executable).is_file();
    // What the cache says may have been mended or removed since.
    let found = find(environment, cache_folder).ok().filter(has_library).map_or_else(|| find(environment, None), Ok)?;
    if has_library(&found) {
        return Ok(found);
    }
    let series = found.version.rsplit_once('.').map_or("3", |(series, _)| series);
    let cause = format!(
        "CPython {} at '{}' has no shared library (one that you build needs --enable-shared)",
        found.version, found.executable
    );
    Err(Problem { cause, cure: format!("sudo apt install libpython{series}") })
}
