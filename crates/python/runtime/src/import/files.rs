//! Finding a module's source or compiled file, and running it.

use super::*;

/// The unit in the compiled file at a path, which is taken for the source at another.
pub(super) fn compiled_unit(cx: &mut Cx, path: &str, asked: &str, bytes: &[u8]) -> Result<Arc<Unit>> {
    let unit = CompiledFile::open(bytes).map_err(|why| why.to_string()).and_then(|file| match file.language() {
        own if own == PYTHON.name => file.unit(&file.own_path(asked)).map_err(|why| why.to_string()),
        _ => Err("it was not compiled from Python".into()),
    });
    unit.map(Arc::new).map_err(|why| {
        errors::raise_with(cx, &errors::IMPORT_ERROR, format!("cannot load '{path}': {why}"), [("path", path.into())])
    })
}

/// Runs a unit that has been compiled already, with these globals.
pub fn run_unit(cx: &mut Cx, unit: Arc<Unit>, names: &Dict) -> Result<()> {
    names.set(cx, "__file__", unit.path.as_str());
    let main = crate::linking::link(cx, unit, names)?.main(cx)?;
    crate::lifetime::run(cx, &main, names).map(drop)
}

pub(super) fn run_file(cx: &mut Cx, path: &str, text: &[u8], names: &Dict) -> Result<()> {
    if file::is_compiled(path) {
        return compiled_unit(cx, path, path, text).and_then(|unit| run_unit(cx, unit, names));
    }
    names.set(cx, "__file__", path);
    let (text, optimisation) = (&decode_source(cx, path, text)?, cx.state::<State>().settings.borrow().optimisation);
    let main = load(cx, Source { path, text, options: Options { optimisation, ..Options::default() } }, names)?;
    crate::lifetime::run(cx, &main, names).map(drop)
}

pub(super) fn library_file(path: &str) -> Option<&'static [u8]> {
    creole_python_library::source(path.strip_prefix(LIBRARY)?.trim_start_matches('/'))
}

pub(super) fn read(path: &str) -> Option<Cow<'static, [u8]>> {
    match path.starts_with(LIBRARY) {
        true => library_file(path).map(Cow::Borrowed),
        false => std::fs::read(path).ok().map(Cow::Owned),
    }
}

pub(super) enum Origin {
    Native(Vec<&'static ModuleDef>),
    /// A package has a folder. One without `__init__.py` has nothing else.
    Files {
        folder: Option<String>,
        file: Option<File>,
    },
}

pub(super) struct File {
    source: String,
    /// The compiled file that was read in the source's place.
    stand_in: Option<std::path::PathBuf>,
    bytes: Cow<'static, [u8]>,
}

impl File {
    fn of_source(source: String) -> Option<Self> {
        read(&source).map(|bytes| Self { source, stand_in: None, bytes })
    }

    fn compiled(source: String) -> Option<Self> {
        let (path, bytes) = (!source.starts_with(LIBRARY)).then(|| file::stand_in(source.as_ref()))??;
        Some(Self { source, stand_in: Some(path), bytes: bytes.into() })
    }

    pub fn run(&self, cx: &mut Cx, names: &Dict) -> Result<()> {
        let Some(path) = &self.stand_in else { return run_file(cx, &self.source, &self.bytes, names) };
        compiled_unit(cx, &path.to_string_lossy(), &self.source, &self.bytes).and_then(|unit| run_unit(cx, unit, names))
    }
}

pub(super) fn search(folders: &[Value], leaf: &str) -> Option<Origin> {
    let stem = |folder: &Str| match folder.is_empty() {
        true => Some(std::path::absolute(leaf).ok()?.to_str()?.to_owned()),
        false => Some(format!("{folder}/{leaf}")),
    };
    let stems = folders.iter().filter_map(Value::as_str).filter_map(stem);
    let find = |stem: &str, file: fn(String) -> Option<File>| match file(format!("{stem}/__init__.py")) {
        None => Some(Origin::Files { folder: None, file: Some(file(format!("{stem}.py"))?) }),
        file => Some(Origin::Files { folder: Some(stem.into()), file }),
    };
    let with_code = stems.clone().find_map(|stem| find(&stem, File::of_source).or_else(|| find(&stem, File::compiled)));
    with_code.or_else(|| {
        Some(Origin::Files {
            folder: Some(stems.clone().find(|stem| std::path::Path::new(stem).is_dir())?),
            file: None,
        })
    })
}
