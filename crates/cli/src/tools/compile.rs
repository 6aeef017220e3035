//! `creole compile`.

use crate::command::{Refusal, read_program};
use creole::{Environment, Limits, Settings, Worker};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

const EXTENSIONS: [&str; 3] = ["php", "phtml", "py"];
/// Fewer files are done before a bar could be read.
const FILES_FOR_A_BAR: usize = 100;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  creole compile app.php              writes app.cbc\n  creole compile src -o build --strip  writes the tree of src, without its sources, in build"
)]
pub struct Arguments {
    /// Source files, or folders to search for .php, .phtml and .py files
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The file to write, for one source; otherwise the folder to write in [default: beside each source]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Leave out the source text, which traces show
    #[arg(long)]
    strip: bool,
}

struct Job {
    source: PathBuf,
    output: PathBuf,
}

/// Where a source's compiled file goes, if the source were at another path.
fn output_for(source: &Path, moved: &Path) -> PathBuf {
    let is_rival = |extension: &&str| {
        source.extension().is_none_or(|own| own != *extension) && source.with_extension(extension).exists()
    };
    let [full, short] = creole::compiled_names(moved);
    // The full name is looked for first, so an old file of that name must not stay.
    if EXTENSIONS.iter().any(is_rival) || full.exists() { full } else { short }
}

fn sources_in(folder: &Path) -> impl Iterator<Item = walkdir::Result<PathBuf>> {
    let is_shown =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let is_source =
        |path: &PathBuf| path.extension().is_some_and(|it| EXTENSIONS.iter().any(|own| it == *own)) && path.is_file();
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_shown);
    entries
        .map(|entry| entry.map(walkdir::DirEntry::into_path))
        .filter(move |path| path.as_ref().map_or(true, is_source))
}

impl Arguments {
    fn jobs(&self) -> Result<Vec<Job>, String> {
        let is_folder = |path: &Path| path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/");
        if let ([source], Some(output)) = (&self.paths[..], &self.output)
            && !is_folder(source)
            && !is_folder(output)
        {
            return match output.extension().is_some_and(|extension| extension == creole::COMPILED_EXTENSION) {
                true => Ok(vec![Job { source: source.clone(), output: output.clone() }]),
                false => Err(format!(
                    "'{}' must end in .{}, or in / for a folder",
                    output.display(),
                    creole::COMPILED_EXTENSION
                )),
            };
        }
        let mut jobs = std::collections::BTreeMap::new();
        for path in &self.paths {
            // One folder's tree goes into the output itself; several keep their names there.
            let root = if path.is_dir() && self.paths.len() == 1 {
                path
            } else {
                path.file_name().and(path.parent()).unwrap_or(path)
            };
            let sources = if path.is_dir() { sources_in(path).collect() } else { Ok(vec![path.clone()]) };
            for source in sources.map_err(|error: walkdir::Error| error.to_string())? {
                let moved =
                    self.output.as_ref().map(|folder| folder.join(source.strip_prefix(root).unwrap_or(&source)));
                let output = output_for(&source, moved.as_ref().unwrap_or(&source));
                if let Some(other) = jobs.insert(output.clone(), source.clone()).filter(|other| *other != source) {
                    return Err(format!(
                        "'{}' and '{}' would both be written to '{}'",
                        other.display(),
                        source.display(),
                        output.display()
                    ));
                }
            }
        }
        Ok(jobs.into_iter().map(|(output, source)| Job { source, output }).collect())
    }
}

impl Job {
    /// Whoever reads the output meanwhile finds the old file or the new one. It is no more readable than its source.
    fn write(&self, bytes: &[u8]) -> io::Result<()> {
        let folder = self.output.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let mode = self.source.metadata()?.permissions().mode() & 0o666;
        let mut draft = tempfile::Builder::new().permissions(PermissionsExt::from_mode(mode)).tempfile_in(folder)?;
        draft.write_all(bytes)?;
        draft.persist(&self.output).map(drop).map_err(|failure| failure.error)
    }

    /// Removes what this source was compiled to under the short name, before it needed the full one.
    fn remove_twin(&self) -> io::Result<()> {
        let source = self.output.with_extension("");
        let [_, short] = creole::compiled_names(&source);
        let is_twin = source.file_name() == self.source.file_name() && creole::is_compiled_from(&short, &source);
        if is_twin && short != self.output { std::fs::remove_file(short) } else { Ok(()) }
    }

    fn perform(&self, environment: &mut Environment<'_>, strip: bool) -> Result<(), String> {
        let name = self.source.display();
        if self.source.extension().is_some_and(|extension| extension == creole::COMPILED_EXTENSION) {
            return Err(format!("creole: '{name}' is compiled already"));
        }
        let program = read_program(None, &self.source.to_string_lossy()).map_err(|Refusal(message, _)| message)?;
        let bytes = environment.compile(&program, strip).map_err(|error| match error {
            creole::Error::Syntax { .. } => error.to_string(),
            other => format!("{name}: {other}"),
        })?;
        let written = self.write(&bytes).and_then(|()| self.remove_twin());
        written.map_err(|error| format!("creole: can't write '{}': {error}", self.output.display()))
    }
}

pub fn perform(arguments: Arguments) -> Result<i32, Refusal> {
    let jobs = arguments.jobs().map_err(|problem| Refusal(format!("creole: {problem}"), 2))?;
    if jobs.is_empty() {
        return Err(Refusal("creole: there are no sources to compile".into(), 2));
    }
    // A bar draws nothing unless standard error is a terminal.
    let bar = if jobs.len() < FILES_FOR_A_BAR { ProgressBar::hidden() } else { ProgressBar::new(jobs.len() as u64) };
    bar.set_style(ProgressStyle::with_template("Compiling {wide_bar} {pos}/{len}").expect("the template is valid"));
    let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || {
        let mut settings = Settings::new(crate::STACK_SIZE - (1 << 20));
        settings.jit = None;
        let mut worker = std::mem::ManuallyDrop::new(Worker::new(&settings, Box::new(io::sink()))?);
        let mut environment = worker.environment(&Limits::default());
        while let Some(job) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
            match job.perform(&mut environment, arguments.strip) {
                Ok(()) => _ = done.fetch_add(1, Ordering::Relaxed),
                Err(problem) => drop(bar.suspend(|| writeln!(io::stderr(), "{problem}"))),
            }
            bar.inc(1);
        }
        Some(())
    };
    std::thread::scope(|scope| {
        for _ in 1..std::thread::available_parallelism().map_or(1, usize::from).min(jobs.len()) {
            drop(std::thread::Builder::new().stack_size(crate::STACK_SIZE).spawn_scoped(scope, work));
        }
        work()
    });
    bar.finish_and_clear();
    Ok((done.into_inner() < jobs.len()).into())
}
