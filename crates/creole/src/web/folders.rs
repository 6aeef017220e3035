//! The folder of a request's script, which is its working folder and the first that Python imports from.

use creole_heap::{Str, Value};
use creole_python_runtime::{State, lifetime};
use creole_vm::Cx;
use std::cell::RefCell;
use std::path::Path;

/// The folder that has been added to the path for a script.
#[derive(Default)]
struct Added(RefCell<Option<Str>>);

pub fn enter(cx: &mut Cx, folder: &Path) {
    drop(std::env::set_current_dir(folder));
    let (path, Added(added)) = (&cx.state::<State>().path, cx.state());
    let (name, earlier) = (Str::new(folder.as_os_str().as_encoded_bytes()), added.take());
    if earlier.as_ref() == Some(&name) {
        added.replace(earlier);
    } else {
        if let Some(earlier) = earlier {
            path.items_mut(cx).retain(|entry| entry.as_str() != Some(&earlier));
            lifetime::shelve(cx, &earlier);
        }
        if path.items(cx).iter().all(|entry| entry.as_str() != Some(&name)) {
            path.items_mut(cx).insert(0, (&name).into());
            lifetime::unshelve(cx, &name);
            added.replace(Some(name));
        }
    }
    // A page that adds a folder does so on every request.
    let mut seen = Vec::new();
    let mut is_new =
        |entry: &Value| entry.as_str().is_none_or(|it| !seen.contains(it) && (seen.push(it.clone()), true).1);
    path.items_mut(cx).retain(|entry| is_new(entry));
}

pub fn enter_that_of(cx: &mut Cx, file: &str) {
    enter(cx, Path::new(file).parent().unwrap_or(Path::new("/")));
}
