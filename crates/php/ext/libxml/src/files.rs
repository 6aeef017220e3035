//! Reading and writing documents through PHP's streams.

use crate::Reporter;
use crate::functions::State;
use creole_heap::{Str, Value};
use creole_php_markup::parser::Options;
use creole_php_markup::{Host, Level, Node, Problem, Resource, builder, uri, validation};
use creole_php_runtime::{callable, convert, local, resource};
use creole_php_streams::handle::Open;
use creole_php_streams::open;
use creole_php_support::{OrFalse, Path, call_named, record, warning};
use creole_vm::{Cx, Result};

pub(crate) const UNREADABLE: u32 = 1524;

pub const LONGEST_PATH: usize = 4096;

/// Checks the first argument of a method.
pub fn require_stream(cx: &mut Cx, stream: &Value) -> Result<()> {
    if resource::of(stream)
        .ok_or_else(|| creole_php_support::type_error(cx, 1, "resource", stream))?
        .handle::<Open>()
        .is_none()
    {
        let method = creole_php_runtime::errors::current_function(cx);
        creole_php_runtime::throw!(cx, "TypeError", "{method}(): supplied resource is not a valid stream resource");
    }
    Ok(())
}

fn context(cx: &mut Cx) -> Result<Value> {
    local::<State>(cx).context.clone().map_or_else(|| call_named(cx, "stream_context_get_default", &[]), Ok)
}

/// The path that a URI means. Warns of one that hides a null byte.
fn path_of(cx: &mut Cx, url: &str, unescapes: bool) -> Result<Option<Path>> {
    if url.contains("%00") {
        return warning(cx, "URI must not contain percent-encoded NUL bytes").map(|()| None);
    }
    let url = url.replacen("file://localhost/", "file:///", 1);
    let path = if unescapes { call_named(cx, "rawurldecode", &[url.into()])? } else { url.into() };
    Ok(path.as_str().filter(|path| !path.is_empty()).cloned().map(Path))
}

/// Gives the reason if it cannot.
pub fn open_to_read(cx: &mut Cx, url: &str) -> Result<open::Opened> {
    let is_refused = local::<State>(cx).refuses_loading;
    match path_of(cx, url, !uri::has_scheme(url) || url.starts_with("file:"))?.filter(|_| !is_refused) {
        Some(path) => context(cx).and_then(|context| open::try_open(cx, &path, b"rb", &context)),
        None => Ok(Err("No such file or directory".into())),
    }
}

/// Warns if it cannot.
pub fn open_to_write(cx: &mut Cx, url: &str) -> Result<Option<Open>> {
    let Some(path) = path_of(cx, url, uri::has_scheme(url))? else { return Ok(None) };
    context(cx).and_then(|context| open::open(cx, &path, b"wb", false, &context))
}

/// Gives the number of bytes, or `false`.
pub fn save(cx: &mut Cx, url: &str, bytes: &[u8]) -> Result<Value> {
    let open = open_to_write(cx, url)?;
    Ok(open::using(cx, open, |cx, open| open.write(cx, bytes))?.flatten().or_false())
}

/// A document does not count against the memory limit, so this one keeps an endless stream from filling the machine.
const LARGEST_FILE: usize = 1 << 31;

fn drain(cx: &mut Cx, open: &Open) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open.pour(cx, LARGEST_FILE, |_, piece| {
        bytes.extend_from_slice(piece);
        // No document starts so, and an endless device may.
        Ok(!bytes.starts_with(&[0; 8]))
    })?;
    Ok(bytes)
}

pub fn working_directory() -> String {
    std::env::current_dir()
        .map(|path| format!("{}/", path.display().to_string().trim_end_matches('/')))
        .unwrap_or_default()
}

/// A path from the root, or a URL as it is.
pub fn absolute(path: &str) -> String {
    uri::resolve(
        Some(&working_directory()),
        path.strip_prefix("file://").filter(|it| it.starts_with('/')).unwrap_or(path),
    )
}

fn ask_loader(cx: &mut Cx, loader: &Value, wanted: &Resource<'_>) -> Result<Value> {
    let declared = wanted.doctype.and_then(Node::declaration);
    let details = record! {
        "directory" => wanted.doctype.map(|_| working_directory()),
        "intSubName" => wanted.doctype.map(|it| &*it.name),
        "extSubURI" => declared.and_then(|it| it.system.as_deref()),
        "extSubSystem" => declared.and_then(|it| it.public.as_deref()),
    };
    callable::call(cx, loader, &[wanted.public.into(), wanted.url.into(), details.into()])
}

pub(crate) fn fetch(
    cx: &mut Cx,
    wanted: &Resource<'_>,
    refuses_network: bool,
) -> Result<std::result::Result<Vec<u8>, Problem>> {
    let refusal = |message: String| Ok(Err(Problem::new(Level::Error, 1, message)));
    let loader = local::<State>(cx).loader.as_ref().map(|it| it.callee.clone());
    let url = match (loader.map(|loader| ask_loader(cx, &loader, wanted)).transpose()?, wanted.public) {
        (None, _) if refuses_network => return refusal(format!("Attempt to load network entity {}", wanted.url)),
        (None, _) => Str::from(wanted.url),
        (Some(answer), Some(public)) if answer.is_null() => {
            return refusal(format!("Failed to load external entity \"{public}\""));
        }
        (Some(answer), None) if answer.is_null() => {
            return refusal("Failed to load external entity because the resolver function returned null".into());
        }
        (Some(ref answer), _) if let Some(given) = resource::of(answer) => {
            return match given.handle::<Open>() {
                Some(open) => drain(cx, &open).map(Ok),
                None => {
                    refusal("The user entity loader callback has returned a resource, but it is not a stream".into())
                }
            };
        }
        (Some(answer), _) => convert::to_string(cx, &answer)?,
    };
    Ok(match open_to_read(cx, &url.lossy())? {
        Ok(open) => Ok(open::using(cx, Some(open), drain)?.unwrap_or_default()),
        Err(why) => Err(Problem::new(Level::Warning, UNREADABLE, format!("failed to load \"{url}\": {why}"))),
    })
}

/// Where a document comes from.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Text(&'a [u8]),
    File(&'a str),
}

impl<'a> Source<'a> {
    pub fn read(self, host: &mut Reporter<'_>) -> Option<(std::borrow::Cow<'a, [u8]>, Option<String>)> {
        Some(match self {
            Self::Text(text) => (text.into(), None),
            Self::File(url) => (host.load(Resource { public: None, url, doctype: None })?.into(), Some(url.into())),
        })
    }

    pub fn parse(self, host: &mut Reporter<'_>, options: Options) -> Option<Node> {
        let (text, url) = self.read(host)?;
        let document = builder::parse(host, &text, url, options)?;
        options.has(Options::VALIDATE).then(|| host.report_all(validation::dtd::check(&document)));
        Some(document)
    }
}
