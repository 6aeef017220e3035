//! Joins the library's source files into one block, and writes a sorted index of it.

use std::fmt::Write;
use std::path::Path;

const LEFT_OUT: [&str; 7] = ["idlelib", "tkinter", "turtle.py", "turtledemo", "test", "ensurepip", "pydoc_data"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(rustpython_pylib::LIB_PATH) {
        let entry = entry?;
        let parts = entry.path().strip_prefix(rustpython_pylib::LIB_PATH)?.iter();
        let parts: Vec<_> = parts.map(|part| part.to_string_lossy()).collect();
        if entry.path().extension().is_some_and(|extension| extension == "py") && !LEFT_OUT.contains(&&*parts[0]) {
            files.push((parts.join("/"), std::fs::read(entry.path())?));
        }
    }
    files.sort();

    let (mut sources, mut index) = (Vec::new(), String::from("&["));
    for (path, source) in files {
        writeln!(index, "({path:?}, {}, {}),", sources.len(), source.len())?;
        sources.extend(source);
    }
    let out = std::env::var("OUT_DIR")?;
    std::fs::write(Path::new(&out).join("sources"), sources)?;
    std::fs::write(Path::new(&out).join("index.rs"), index + "]")?;
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
