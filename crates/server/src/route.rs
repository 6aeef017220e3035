//! What the path of a request means.

use crate::Config;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const SECRET_EXTENSIONS: [&str; 3] = ["py", "pyc", "cbc"];

/// A path as it was sent, decoded and without `.`, `..` and doubled slashes. None if it leaves the root or has a null.
pub fn normalise(sent: &[u8]) -> Option<Vec<u8>> {
    let (decoded, mut path) = (std::borrow::Cow::from(percent_encoding::percent_decode(sent)), Vec::new());
    let steps = decoded.strip_prefix(b"/").filter(|it| !it.contains(&0))?.split(|&byte| byte == b'/');
    for step in steps.clone() {
        match step {
            b"" | b"." => {}
            b".." => path.truncate(path.iter().rposition(|&byte| byte == b'/')?),
            _ => path.extend(b"/".iter().chain(step)),
        }
    }
    path.extend(matches!(steps.clone().next_back(), Some(b"" | b"." | b"..")).then_some(b'/'));
    Some(path)
}

/// The prefix and the name of the application with the longest prefix of a path.
pub fn mount<'a>(config: &'a Config, path: &[u8]) -> Option<&'a (String, String)> {
    let takes = |prefix: &str| path.strip_prefix(prefix.as_bytes()).is_some_and(|rest| matches!(rest, [] | [b'/', ..]));
    config.mounts.iter().filter(|(prefix, _)| takes(prefix)).max_by_key(|(prefix, _)| prefix.len())
}

pub fn is_script(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("php"))
}

pub fn is_secret(name: &OsStr) -> bool {
    let extension = Path::new(name).extension().unwrap_or_default();
    name.as_bytes().starts_with(b".") || SECRET_EXTENSIONS.iter().any(|secret| extension.eq_ignore_ascii_case(secret))
}

pub struct Found {
    pub file: PathBuf,
    /// The file's path from the root.
    pub name: Vec<u8>,
    /// How much of the request's path led to it. The rest is `PATH_INFO`.
    pub used: usize,
    pub is_index: bool,
}

enum Entry {
    File,
    Folder,
    Missing,
    Barred,
}

fn look_at(config: &Config, path: &Path) -> Entry {
    let kind = match path.symlink_metadata().map(|it| it.file_type()) {
        Ok(kind) if kind.is_symlink() => {
            let (Ok(real), Ok(root)) = (path.canonicalize(), config.root.canonicalize()) else { return Entry::Missing };
            let is_barred = match real.strip_prefix(root) {
                Ok(inside) => inside.iter().any(is_secret),
                Err(_) => !config.follows_links || real.file_name().is_some_and(is_secret),
            };
            // A link with another name must not show a script's source.
            if is_barred || (is_script(&real) && !is_script(path)) {
                return Entry::Barred;
            }
            real.metadata().map(|it| it.file_type())
        }
        other => other,
    };
    match kind {
        Err(_) => Entry::Missing,
        Ok(kind) if kind.is_dir() => Entry::Folder,
        Ok(kind) if kind.is_file() => Entry::File,
        Ok(_) => Entry::Barred,
    }
}

/// The file that a normalised path starts with, or else the nearest `index.php` or `index.html` above its end.
pub fn find(config: &Config, path: &[u8]) -> Option<Found> {
    let (mut file, mut ends) = (config.root.clone(), vec![0]);
    for step in path.split(|&byte| byte == b'/').filter(|step| !step.is_empty()).map(OsStr::from_bytes) {
        let used = ends.last()? + 1 + step.len();
        file.push(step);
        match look_at(config, &file) {
            Entry::Missing => {
                file.pop();
                break;
            }
            Entry::Folder if !is_secret(step) => ends.push(used),
            Entry::File if !is_secret(step) && (used == path.len() || is_script(&file)) => {
                return Some(Found { file, name: path[..used].into(), used, is_index: false });
            }
            _ => return None,
        }
    }
    for &end in ends.iter().rev() {
        for index in ["index.php", "index.html"] {
            if let Entry::File = look_at(config, &file.join(index)) {
                let (name, used) = (
                    [&path[..end], b"/", index.as_bytes()].concat(),
                    if path.len() == end + 1 { end + 1 } else { end },
                );
                return Some(Found { file: file.join(index), name, used, is_index: true });
            }
        }
        file.pop();
    }
    None
}
