//! Output buffering. Each level here describes the VM's capture at the same depth.

use creole_heap::{Array, Str, Value};
use creole_php_runtime::{callable, convert, errors, local};
use creole_php_support::{FALSE, OrFalse, notice, record, warning};
use creole_vm::{Cx, Result, builtins};

const START: i64 = 1;
const CLEAN: i64 = 2;
const FLUSH: i64 = 4;
const FINAL: i64 = 8;
const CLEANABLE: i64 = 0x10;
const FLUSHABLE: i64 = 0x20;
const REMOVABLE: i64 = 0x40;
const STARTED: i64 = 0x1000;
const DISABLED: i64 = 0x2000;
const PROCESSED: i64 = 0x4000;

#[derive(Clone)]
struct Level {
    handler: Option<Value>,
    name: Str,
    chunk_size: usize,
    flags: i64,
}

#[derive(Default)]
struct Buffers {
    levels: Vec<Level>,
    is_handling: bool,
}

fn levels(cx: &mut Cx) -> &mut Vec<Level> {
    &mut local::<Buffers>(cx).levels
}

fn watch_chunk_size(cx: &mut Cx) {
    let size = levels(cx).last().map(|level| level.chunk_size).filter(|&size| size > 0);
    cx.output.when_full = size.map(|size| (size, (|cx| pass_on(cx, 0)) as fn(&mut Cx) -> Result<()>));
}

fn push(cx: &mut Cx, level: Level) {
    levels(cx).push(level);
    cx.output.captures.push(Vec::new());
    watch_chunk_size(cx);
}

fn pop(cx: &mut Cx) -> Option<Level> {
    let level = levels(cx).pop()?;
    cx.output.captures.pop();
    watch_chunk_size(cx);
    Some(level)
}

fn refuse_inside_handler(cx: &mut Cx) -> Result<()> {
    if !local::<Buffers>(cx).is_handling {
        return Ok(());
    }
    while pop(cx).is_some() {}
    let function = errors::current_function(cx);
    Err(errors::fatal(cx, format!("{function}(): Cannot use output buffering in output buffering display handlers")))
}

/// Empties the innermost buffer through its handler. What the handler gives is valid even if it threw. The outcome says
/// whether it printed anything itself.
fn handle(cx: &mut Cx, mode: i64) -> (Vec<u8>, Result<bool>) {
    let Some(level) = levels(cx).last().cloned() else { return (Vec::new(), Ok(false)) };
    let (mut flags, mut outcome) = (STARTED | PROCESSED, Ok(()));
    let length = cx.output.captures.last().map_or(0, Vec::len);
    let mut text = cx.output.captures.last().filter(|_| level.handler.is_some()).cloned();
    if let Some((handler, input)) = level.handler.filter(|_| level.flags & DISABLED == 0).zip(text.as_deref()) {
        let mode = if level.flags & STARTED == 0 { mode | START } else { mode };
        (local::<Buffers>(cx).is_handling, cx.output.when_full) = (true, None);
        let result = callable::call(cx, &handler, &[Str::new(input).into(), mode.into()]);
        local::<Buffers>(cx).is_handling = false;
        watch_chunk_size(cx);
        match result.and_then(|it| (!it.is(&FALSE)).then(|| handler_text(cx, &it)).transpose()) {
            Ok(Some(replacement)) => text = Some(replacement),
            failed => (flags, text, outcome) = (STARTED | DISABLED, None, failed.map(drop)),
        }
    }
    levels(cx).last_mut().into_iter().for_each(|level| level.flags |= flags);
    let buffered = cx.output.captures.last_mut().map(std::mem::take).unwrap_or_default();
    let has_printed = buffered.len() > length;
    (text.unwrap_or(buffered), outcome.map(|()| has_printed))
}

fn deprecate_printing(cx: &mut Cx, handler: &Str) -> Result<()> {
    let mut functions = cx.frames().map(|frame| &*frame.code().proto.qualified_name);
    let culprit = match functions.find(|name| !name.starts_with("php.")) {
        None => "PHP Request Shutdown".into(),
        Some("{main}") => "main()".into(),
        Some(function) => format!("{function}()"),
    };
    let message = format!("{culprit}: Producing output from user output handler {handler} is deprecated");
    errors::warn(cx, errors::Level::Deprecated, message)
}

fn handler_text(cx: &mut Cx, result: &Value) -> Result<Vec<u8>> {
    if result.as_bool().is_some() { Ok(Vec::new()) } else { Ok(convert::to_string(cx, result)?.to_vec()) }
}

/// Runs the innermost handler, and does with its result and its level what the mode says.
fn pass_on(cx: &mut Cx, mode: i64) -> Result<()> {
    refuse_inside_handler(cx)?;
    let (text, outcome) = handle(cx, mode);
    let level = pop(cx);
    let outcome = match (outcome, &level) {
        (Ok(true), Some(level)) => deprecate_printing(cx, &level.name),
        (outcome, _) => outcome.map(drop),
    };
    let printed = if mode & CLEAN == 0 { cx.print(text) } else { Ok(()) };
    level.filter(|_| mode & FINAL == 0).into_iter().for_each(|level| push(cx, level));
    outcome.and(printed)
}

/// Opens the buffer that the setting `output_buffering` asks for.
pub fn start_output(cx: &mut Cx) {
    if let size @ 1.. = creole_php_support::ini::number(cx, "output_buffering") {
        let (chunk_size, flags) = (if size > 1 { size as usize } else { 0 }, CLEANABLE | FLUSHABLE | REMOVABLE);
        push(cx, Level { handler: None, name: "default output handler".into(), chunk_size, flags });
    }
}

/// Ends every buffer, as at the end of a script.
pub fn finish_output(cx: &mut Cx) -> Result<()> {
    while !levels(cx).is_empty() {
        pass_on(cx, FINAL)?;
    }
    Ok(())
}

/// Does [`pass_on`] if the innermost level has the permission.
fn operate(cx: &mut Cx, mode: i64, permission: i64, verb: &str, absent: &str) -> Result<bool> {
    let depth = levels(cx).len().saturating_sub(1);
    match levels(cx).last().cloned() {
        None => notice(cx, absent).map(|()| false),
        Some(level) if level.flags & permission == 0 => {
            notice(cx, format!("Failed to {verb} buffer of {} ({depth})", level.name)).map(|()| false)
        }
        Some(_) => pass_on(cx, mode).map(|()| true),
    }
}

fn take_contents(cx: &mut Cx, end: fn(&mut Cx) -> Result<bool>) -> Result<Value> {
    let (contents, depth) = (Functions::ob_get_contents(cx), levels(cx).len().saturating_sub(1));
    if let Some(level) = (!end(cx)?).then(|| levels(cx).last().cloned()).flatten() {
        notice(cx, format!("Failed to delete buffer of {} ({depth})", level.name))?;
    }
    Ok(contents)
}

fn status(depth: usize, level: &Level, used: usize) -> Array {
    let (kind, step) = (i64::from(level.handler.is_some()), 4096);
    let size = if level.chunk_size > 1 { level.chunk_size.next_multiple_of(step) } else { 4 * step };
    record! {
        "name" => &level.name, "type" => kind, "flags" => level.flags | kind, "level" => depth,
        "chunk_size" => level.chunk_size, "buffer_size" => size.max(used.next_multiple_of(step)), "buffer_used" => used,
    }
}

#[builtins]
impl Functions {
    fn ob_start(
        cx: &mut Cx,
        callback: Option<&Value>,
        #[default(0)] chunk_size: i64,
        #[default(0x70)] flags: i64,
    ) -> Result<bool> {
        refuse_inside_handler(cx)?;
        let (handler, name) = match callback.filter(|callback| !callback.is_null()) {
            None => (None, "default output handler".into()),
            Some(callback) => match callable::resolve(cx, callback)? {
                Ok(handler) => (Some(handler), crate::variables::callable_name(cx, callback)?),
                Err(why) => {
                    return warning(cx, why).and_then(|()| notice(cx, "Failed to create buffer")).map(|()| false);
                }
            },
        };
        push(cx, Level { handler, name, chunk_size: chunk_size.max(0) as usize, flags: flags & !0xf00f });
        Ok(true)
    }

    fn ob_flush(cx: &mut Cx) -> Result<bool> {
        operate(cx, FLUSH, FLUSHABLE, "flush", "Failed to flush buffer. No buffer to flush")
    }

    fn ob_clean(cx: &mut Cx) -> Result<bool> {
        operate(cx, CLEAN, CLEANABLE, "delete", "Failed to delete buffer. No buffer to delete")
    }

    fn ob_end_flush(cx: &mut Cx) -> Result<bool> {
        operate(cx, FINAL, REMOVABLE, "send", "Failed to delete and flush buffer. No buffer to delete or flush")
    }

    fn ob_end_clean(cx: &mut Cx) -> Result<bool> {
        operate(cx, FINAL | CLEAN, REMOVABLE, "discard", "Failed to delete buffer. No buffer to delete")
    }

    fn ob_get_flush(cx: &mut Cx) -> Result<Value> {
        take_contents(cx, Self::ob_end_flush)
    }

    fn ob_get_clean(cx: &mut Cx) -> Result<Value> {
        if levels(cx).is_empty() { Ok(FALSE) } else { take_contents(cx, Self::ob_end_clean) }
    }

    fn ob_get_contents(cx: &Cx) -> Value {
        cx.output.captures.last().map(|text| Str::new(text)).or_false()
    }

    fn ob_get_length(cx: &Cx) -> Value {
        cx.output.captures.last().map(Vec::len).or_false()
    }

    fn ob_get_level(cx: &mut Cx) -> usize {
        levels(cx).len()
    }

    fn ob_list_handlers(cx: &mut Cx) -> Array {
        levels(cx).iter().map(|level| &level.name).collect()
    }

    fn ob_get_status(cx: &mut Cx, #[default(false)] full_status: bool) -> Array {
        let levels = levels(cx).clone();
        let all = levels.iter().zip(&cx.output.captures).enumerate();
        let mut all = all.map(|(depth, (level, text))| status(depth, level, text.len()));
        if full_status { all.collect() } else { all.next_back().unwrap_or_default() }
    }

    fn ob_implicit_flush(cx: &mut Cx, #[default(true)] enable: bool) {
        if cx.output.is_held { cx.output.at_once = enable } else { cx.output.by_line |= enable }
    }

    fn flush(cx: &mut Cx) -> Result<()> {
        if cx.output.is_held
            && let Some(start) = cx.output.when_started.take()
        {
            start(cx)?;
        }
        // The next write finds out that nobody reads.
        drop(cx.output.push());
        Ok(())
    }
}
