//! Joins the library's source files into one block, and writes a sorted index of it.

use std::fmt::Write;
use std::path::Path;

const LEFT_OUT: [&str; 6] = ["idlelib", "tkinter", "turtle.py", "turtledemo", "test", "pydoc_data"];

/// A module, some of its text, and what stands in its place.
const AMENDMENTS: &[(&str, &str, &str)] = &[
    // The wheel is inside the program.
    (
        "ensurepip",
        "resources.as_file(\n        resources.files('ensurepip')",
        "__import__('_library_importer').extracted(\n        Path(__file__).parent",
    ),
    // The program acts as Python under that name.
    ("venv", "os.path.split(os.path.abspath(executable))", "os.path.dirname(os.path.abspath(executable)), 'python'"),
    // These name the folders of packages, which we share with CPython.
    ("site.py", "RustPython", "Python"),
    ("sysconfig", "RustPython", "Python"),
    // A module may have only a compiled file.
    (
        "pkgutil.py",
        "FileFinder, _iter_file_finder_modules)",
        "FileFinder, lambda it, prefix='': getattr(it, 'with_compiled', lambda own, _: own)(\
            _iter_file_finder_modules(it, prefix), prefix))",
    ),
    // There is no `sys.monitoring`, and no OpenSSL.
    ("pdb.py", "backend='monitoring'", "backend='settrace'"),
    ("hashlib.py", "from _hashlib import pbkdf2_hmac", "from _key_derivation import pbkdf2_hmac"),
    ("hashlib.py", "from _hashlib import scrypt", "from _scrypt import scrypt"),
    // The debugger also meets PHP.
    ("pdb.py", "\nclass Pdb(", "@__import__('_debugger').extend\nclass Pdb("),
    // Importing `traceback` loads a dozen modules, which only a thread that fails needs.
    (
        "threading.py",
        "    from traceback import print_exception as _print_exception\n",
        "    def _print_exception(*a, **k): __import__('traceback').print_exception(*a, **k)\n",
    ),
    // The source of `-c` is handed over only when something may show it.
    ("linecache.py", "[key] = entry\n", "[key] = entry\n\n\n__import__('sys')._register_command(_register_code)\n"),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut files, mut own) = (std::collections::BTreeMap::new(), Vec::new());
    for root in [rustpython_pylib::LIB_PATH, "own"] {
        for entry in walkdir::WalkDir::new(root) {
            let entry = entry?;
            let parts: Vec<_> = entry.path().strip_prefix(root)?.iter().map(|part| part.to_string_lossy()).collect();
            if entry.path().extension().is_some_and(|extension| extension == "py") && !LEFT_OUT.contains(&&*parts[0]) {
                let mut source = std::fs::read_to_string(entry.path())?;
                assert!(!source.contains('\r') && !source.starts_with('\u{feff}'), "{parts:?} needs decoding");
                for (_, old, new) in AMENDMENTS.iter().filter(|(module, ..)| *module == parts[0]) {
                    source = source.replace(old, new);
                }
                own.extend((root == "own").then(|| parts.join("/")));
                files.insert(parts.join("/"), source.into_bytes());
            } else if parts.first().is_some_and(|first| first == "ensurepip")
                && entry.path().extension().is_some_and(|it| it == "whl")
            {
                files.insert(parts.join("/"), std::fs::read(entry.path())?);
            }
        }
    }

    let (mut sources, mut index) = (Vec::new(), String::from("&["));
    for (path, source) in files {
        writeln!(index, "({path:?}, {}, {}),", sources.len(), source.len())?;
        sources.extend(source);
    }
    let out = std::env::var("OUT_DIR")?;
    std::fs::write(Path::new(&out).join("sources"), sources)?;
    std::fs::write(Path::new(&out).join("index.rs"), index + "]")?;
    std::fs::write(Path::new(&out).join("own.rs"), format!("{own:?}"))?;
    println!("cargo::rerun-if-changed=own");
    Ok(())
}
