//! Other names for the running program, which acts on the name that it is started by.

use etcetera::BaseStrategy;
use std::path::PathBuf;

/// Creole's part of the user's cache folder.
pub fn cache_folder() -> Option<PathBuf> {
    Some(etcetera::base_strategy::Xdg::new().ok()?.cache_dir().join("creole"))
}

/// A link to the running program, in the user's cache folder, unless none can be made there.
pub fn program_link(name: &str) -> Option<PathBuf> {
    let program = std::env::current_exe().ok()?;
    let folder = cache_folder()?.join("links").join(program.strip_prefix("/").ok()?);
    let link = folder.join(name);
    if !link.is_symlink() {
        // Another process may be making it too, so only where it leads decides.
        drop(std::fs::create_dir_all(&folder).and_then(|()| std::os::unix::fs::symlink(&program, &link)));
    }
    (link.read_link().ok()? == program).then_some(link)
}
