//! The little that documents need of URIs, which are often plain paths.

pub fn has_scheme(uri: &str) -> bool {
    let is_scheme = |it: &str| it.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    uri.starts_with(|first: char| first.is_ascii_alphabetic()) && uri.split_once(':').is_some_and(|it| is_scheme(it.0))
}

pub fn is_valid(uri: &str) -> bool {
    uri.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"<>\\^`{|}".contains(&byte))
}

pub fn resolve(base: Option<&str>, reference: &str) -> String {
    let Some(base) = base.filter(|_| !has_scheme(reference)) else { return reference.into() };
    if reference.is_empty() {
        return base.into();
    }
    let path_start =
        base.find("://").map_or(0, |at| base[at + 3..].find('/').map_or(base.len(), |slash| at + 3 + slash));
    let (origin, path) = base.split_at(path_start);
    let folder = path.rfind('/').map_or(if origin.is_empty() { "" } else { "/" }, |last| &path[..=last]);
    let mut segments = Vec::new();
    for segment in
        (if reference.starts_with('/') { "" } else { folder }).split_terminator('/').chain(reference.split('/'))
    {
        match segment {
            "." => {}
            ".." if segments.last().is_some_and(|last| !["", ".."].contains(last)) => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    format!("{origin}{}", segments.join("/"))
}
