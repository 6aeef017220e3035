//! Source as text: decoding it, compiling it, and its errors.

use super::*;

pub fn syntax_error(cx: &mut Cx, source: Source<'_>, diagnostic: &Diagnostic) -> Raised {
    let class = match diagnostic.stage {
        Stage::Indentation if diagnostic.message == creole_python_compiler::MIXED_TABS => &errors::TAB_ERROR,
        Stage::Indentation => &errors::INDENTATION_ERROR,
        _ => &errors::SYNTAX_ERROR,
    };
    let source = Source { text: source.text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(source.text), ..source };
    let (lines, span) = (Lines::new(source.text), diagnostic.span);
    let line = lines.line(span.start);
    let details: [Value; 6] = [
        source.path.into(),
        line.into(),
        lines.column(source.text, span.start).into(),
        format!("{}\n", String::from_utf8_lossy(lines.text(source.text, line))).into(),
        lines.line(span.end).into(),
        lines.column(source.text, span.end).into(),
    ];
    errors::raise_made(cx, class, &[diagnostic.message.as_str().into(), Tuple::new(details).into()])
}

/// Source with `\n` at the end of every line, as its strings must have it.
pub fn with_plain_newlines(text: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\r', text).is_none() {
        return text.into();
    }
    let lines = text.split(|&byte| byte == b'\r').enumerate();
    let lines = lines.map(|(index, line)| line.strip_prefix(b"\n").filter(|_| index > 0).unwrap_or(line));
    lines.collect::<Vec<_>>().join(&b'\n').into()
}

/// Source bytes as UTF-8, by the encoding that one of their first two lines may declare.
pub fn decode_source<'a>(cx: &mut Cx, path: &str, text: &'a [u8]) -> Result<Cow<'a, [u8]>> {
    if creole_python_library::embedded(text).is_some() {
        return Ok(text.into());
    }
    let marked = text.strip_prefix(b"\xEF\xBB\xBF");
    let comments = marked.unwrap_or(text).split(|&byte| byte == b'\n').take(2).map(<[u8]>::trim_ascii_start);
    let declared = comments.take_while(|line| line.first().is_none_or(|&first| first == b'#')).find_map(|line| {
        let after = &line
            [memchr::memmem::find_iter(line, "coding").find(|at| matches!(line.get(at + 6), Some(b':' | b'=')))? + 7..];
        after.trim_ascii_start().split(|byte| !byte.is_ascii_alphanumeric() && !b"-_.".contains(byte)).next()
    });
    let is_one_of = |name: &[u8], families: &[&str]| {
        let name = String::from_utf8_lossy(name).to_ascii_lowercase().replace('_', "-") + "-";
        families.iter().any(|family| name.starts_with(family))
    };
    let Some(name) = declared.filter(|name| !name.is_empty() && !is_one_of(name, &["utf-8-"])) else {
        return Ok(with_plain_newlines(text));
    };
    if let Some(text) = marked {
        let start = (name.as_ptr().addr() - text.as_ptr().addr()) as u32;
        let name = if is_one_of(name, &["latin-1-", "iso-8859-1-", "iso-latin-1-"]) { b"iso-8859-1" } else { name };
        let message = format!("encoding problem: {} with BOM", String::from_utf8_lossy(name));
        let problem = Diagnostic::syntax(message, creole_bytecode::Span { start, end: start });
        return Err(syntax_error(cx, Source { path, text, options: Options::default() }, &problem));
    }
    crate::types::text::codec::decode(cx, &Str::new(text), Some(Str::new(name)), None)
        .map(|text| with_plain_newlines(&text).into_owned().into())
        .or_else(|raised| {
            let message = cx.catch(raised).and_then(|error| protocol::text(cx, &error))?.to_string();
            Err(syntax_error(
                cx,
                Source { path, text, options: Options::default() },
                &Diagnostic::syntax(message, Default::default()),
            ))
        })
}

/// Compiles source, and warns of what is doubtful in it. A module that is being imported gets no warnings, which
/// would come on every run.
pub fn compile(cx: &mut Cx, source: Source<'_>) -> Result<Arc<Unit>> {
    let state = cx.state::<State>();
    let is_internal = source
        .path
        .strip_prefix(LIBRARY)
        .is_some_and(|inner| creole_python_library::is_own(&inner[inner.len().min(1)..]));
    let source = Source { options: Options { is_internal, ..source.options }, ..source };
    let unit = (state.host().compile)(source).map_err(|diagnostic| syntax_error(cx, source, &diagnostic))?;
    let is_imported =
        state.thread.borrow().imports > 0 || cx.guest_frame().is_some_and(|frame| is_machinery(frame.code()));
    for remark in unit.remarks.iter().filter(|_| !is_imported) {
        call(
            cx,
            "_warnings",
            "_warn_of_syntax",
            &[remark.message.as_str().into(), source.path.into(), remark.line.into()],
        )?;
    }
    Ok(unit)
}
