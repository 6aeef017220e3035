//! Reporting exceptions that nothing caught.

use crate::{attribute, errors, protocol, type_of};
use creole_heap::{Str, Value};
use creole_vm::{Cx, Raised, Result, Thrown, TraceEntry};
use std::fmt::Write;

/// A line that repeats more often than this is summed up.
const SHOWN_REPEATS: usize = 3;

fn frames(out: &mut String, entries: &[TraceEntry]) -> std::fmt::Result {
    let shown: Vec<_> = entries.iter().rev().filter(|entry| !entry.code.proto.flags.internal).collect();
    let same_line =
        |a: &&TraceEntry, b: &&TraceEntry| std::ptr::eq(a.code, b.code) && a.position().line == b.position().line;
    if !shown.is_empty() {
        writeln!(out, "Traceback (most recent call last):")?;
    }
    for run in shown.chunk_by(same_line) {
        let (unit, line) = (&run[0].code.unit().unit, run[0].position().line);
        for entry in run.iter().take(SHOWN_REPEATS) {
            writeln!(out, "  File \"{}\", line {line}, in {}", unit.path, entry.code.proto.name)?;
            if !unit.path.ends_with('>') && !unit.source.is_empty() {
                writeln!(out, "    {}", String::from_utf8_lossy(unit.source.lines().text(&unit.source, line)).trim())?;
            }
        }
        if let Some(more @ 1..) = run.len().checked_sub(SHOWN_REPEATS) {
            writeln!(out, "  [Previous line repeated {more} more time{}]", if more == 1 { "" } else { "s" })?;
        }
    }
    Ok(())
}

fn detail(cx: &mut Cx, exception: &Value, name: &str) -> Option<Value> {
    attribute::find(cx, exception, &name.into()).or_else(|raised| cx.catch(raised).map(|_| None)).ok()?
}

/// The file, line and column of a syntax error, and its message.
fn syntax_position(cx: &mut Cx, exception: &Value) -> Option<(String, Str)> {
    let mut field = |name| detail(cx, exception, name);
    let (path, line, text, message) = (field("filename")?, field("lineno")?.as_int()?, field("text")?, field("msg")?);
    let (start, end, text) = (field("offset")?.as_int()?, field("end_offset")?.as_int()?, text.as_str()?.lossy());
    let margin = (text.len() - text.trim_start().len()) as i64;
    let (before, width) =
        ((start - 1 - margin).clamp(0, text.len() as i64), (end - start).clamp(1, text.len().max(1) as i64));
    let marks = format!("{}{}", " ".repeat(before as usize), "^".repeat(width as usize));
    Some((
        format!("  File \"{}\", line {line}\n    {}\n    {marks}\n", path.as_str()?, text.trim()),
        message.as_str()?.clone(),
    ))
}

fn describe_one(cx: &mut Cx, exception: &Value) -> String {
    let mut out = String::new();
    exception.payload::<Thrown>().map(|thrown| frames(&mut out, thrown.unwound.get(cx)));
    let position = errors::SYNTAX_ERROR.is_instance(cx, exception).then(|| syntax_position(cx, exception)).flatten();
    let message = match position {
        Some((position, message)) => (out.push_str(&position), message).1,
        None => protocol::text(cx, exception)
            .unwrap_or_else(|raised| (drop(cx.catch(raised)), "<exception str() failed>".into()).1),
    };
    let class = type_of(cx, exception);
    let name = crate::types::class::full_name(cx, class);
    let name = name.strip_prefix("__main__.").unwrap_or(&name);
    out + name + if message.is_empty() { "" } else { ": " } + &message.lossy() + "\n"
}

/// The traceback of an exception, after those of its causes.
pub fn describe(cx: &mut Cx, exception: &Value) -> String {
    let (mut parts, mut seen, mut link) = (Vec::new(), creole_heap::HashSet::default(), exception.clone());
    seen.insert(link.bits());
    loop {
        parts.push(describe_one(cx, &link));
        let Some(thrown) = link.payload::<Thrown>() else { break };
        let (earlier, words) = match (thrown.cause.cloned(cx), thrown.hides_context.get()) {
            (cause, _) if cause.as_object().is_some() => {
                (cause, "The above exception was the direct cause of the following exception")
            }
            (_, false) => {
                (thrown.context.cloned(cx), "During handling of the above exception, another exception occurred")
            }
            _ => break,
        };
        if earlier.as_object().is_none() || !seen.insert(earlier.bits()) {
            break;
        }
        parts.push(format!("\n{words}:\n\n"));
        link = earlier;
    }
    parts.into_iter().rev().collect()
}

/// Writes to standard error, after what has been printed.
pub fn complain(cx: &mut Cx, text: &str) {
    // If either stream is gone there is nowhere left to say so.
    drop(cx.output.flush());
    drop(std::io::Write::write_all(&mut std::io::stderr(), text.as_bytes()));
}

/// Reports an exception that has nowhere to go, such as one from a finalizer.
pub fn unraisable(cx: &mut Cx, raised: Raised, occasion: &str, source: &Value) -> Result<()> {
    let exception = cx.catch(raised)?;
    let source =
        protocol::repr(cx, source).or_else(|raised| cx.catch(raised).map(|_| "<object repr() failed>".into()))?;
    let heading = format!("Exception ignored {occasion} {source}");
    let outcome = match crate::system::get(cx, "unraisablehook") {
        Some(hook) => {
            let traceback = exception.payload().and_then(|thrown| crate::types::traceback::of(cx, thrown));
            let fields = [
                type_of(cx, &exception).value().clone(),
                exception.clone(),
                traceback.into(),
                heading.as_str().into(),
                Value::NULL,
            ];
            let arguments = crate::record::new(cx, &UNRAISABLE, fields);
            protocol::call(cx, &hook, &[arguments]).map(|_| true).or_else(|raised| cx.catch(raised).map(|_| false))?
        }
        None => false,
    };
    if !outcome {
        let text = format!("{heading}:\n{}", describe(cx, &exception));
        complain(cx, &text);
    }
    Ok(())
}

static UNRAISABLE: crate::TypeDef =
    crate::record!("builtins", "UnraisableHookArgs", 5, [exc_type exc_value exc_traceback err_msg object]);

/// Lets `sys.excepthook` report an exception, and says whether it did. A syntax error is quicker to describe here.
fn passed_to_hook(cx: &mut Cx, exception: &Value) -> bool {
    let is_plain = crate::system::get(cx, "excepthook").is_none() && errors::SYNTAX_ERROR.is_instance(cx, exception);
    if is_plain || protocol::foreign(exception).is_some() {
        return false;
    }
    let traceback = exception.payload().and_then(|thrown| crate::types::traceback::of(cx, thrown));
    let arguments = [type_of(cx, exception).value().clone(), exception.clone(), traceback.into()];
    drop(cx.output.flush());
    crate::import::call(cx, "sys", "excepthook", &arguments).map_err(|raised| cx.catch(raised)).is_ok()
}

/// Reports what ended a program, and gives the exit status.
pub fn uncaught(cx: &mut Cx, exception: &Value) -> i32 {
    let text = match errors::SYSTEM_EXIT.is_instance(cx, exception).then(|| detail(cx, exception, "code")).flatten() {
        Some(code) if code.is_null() => return 0,
        Some(code) => match crate::unbox(&code).as_int().or(code.as_bool().map(i64::from)) {
            Some(status) => return status as i32,
            None => protocol::text(cx, &code)
                .map_or_else(|raised| (drop(cx.catch(raised)), String::new()).1, |text| format!("{text}\n")),
        },
        None if passed_to_hook(cx, exception) => return 1,
        None => describe(cx, exception),
    };
    complain(cx, &text);
    1
}
