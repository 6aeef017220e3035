//! The ini settings that the language itself obeys.

pub mod basedir;
pub mod quantity;

use crate::state::session;
use crate::{convert, names};
use creole_heap::Str;
use creole_vm::Cx;

pub const ALL_LEVELS: i64 = 30719;
pub const DEFAULT_MEMORY_LIMIT: usize = 128 << 20;

const MINIMUM_LIMIT: usize = 2 << 20;

pub struct Settings {
    /// What `php.ini` and the command line gave, in order, whether or not the language knows the names.
    pub startup: Vec<(String, String)>,
    pub error_reporting: i64,
    /// The same, whatever `@` has done to it.
    pub chosen_error_reporting: i64,
    pub display_errors: Display,
    pub log_errors: bool,
    pub error_log: String,
    pub html_errors: bool,
    pub ignores_repeated_errors: bool,
    pub ignores_repeated_source: bool,
    /// The library's functions that programs do not find, in lower case.
    pub disabled_functions: Vec<String>,
    pub fatal_error_backtraces: bool,
    pub short_tags: bool,
    /// Significant digits when a float becomes a string; `None` for as few as identify it.
    pub precision: Option<usize>,
    pub serialize_precision: Option<usize>,
    pub assertions: i64,
    pub assertions_throw: bool,
    pub traces_ignore_arguments: bool,
    /// How many bytes of a string argument a trace shows.
    pub trace_string_length: usize,
    pub include_path: String,
    open_basedir: basedir::Restriction,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Display {
    Nowhere,
    Output,
    StandardError,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            startup: Vec::new(),
            error_reporting: ALL_LEVELS,
            chosen_error_reporting: ALL_LEVELS,
            display_errors: Display::Output,
            log_errors: false,
            error_log: String::new(),
            html_errors: false,
            ignores_repeated_errors: false,
            ignores_repeated_source: false,
            disabled_functions: Vec::new(),
            fatal_error_backtraces: true,
            short_tags: true,
            precision: Some(convert::PRECISION),
            serialize_precision: None,
            assertions: 1,
            assertions_throw: true,
            traces_ignore_arguments: false,
            trace_string_length: 15,
            include_path: ".".into(),
            open_basedir: Default::default(),
        }
    }
}

pub fn of(cx: &mut Cx) -> &mut Settings {
    &mut session(cx).settings
}

fn quantity(text: &str) -> i64 {
    quantity::parse(text.as_bytes()).0
}

fn at_startup(cx: &mut Cx, name: &str) -> Option<String> {
    of(cx).startup.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.clone())
}

/// `max_memory_limit`, if a wanted `memory_limit` is beyond it. Warns unless no limit at all was wanted.
pub fn memory_ceiling(cx: &mut Cx, wanted: &str) -> Option<String> {
    let ceiling = at_startup(cx, "max_memory_limit")?;
    let (wanted, most) = (quantity(wanted), quantity(&ceiling));
    if most <= 0 || (0..=most).contains(&wanted) {
        return None;
    } else if wanted > 0 {
        let outcome = format!("Setting to max_memory_limit instead (currently: {most} bytes)");
        refuse(cx, format!("Failed to set memory_limit to {wanted} bytes. {outcome}"));
    }
    Some(ceiling)
}

/// Warns of a value that is not allowed. No handler sees that, so no exception is left behind.
fn refuse(cx: &mut Cx, message: String) -> bool {
    let handler = session(cx).error_handler.take();
    drop(crate::warn(cx, crate::Level::Warning, message));
    session(cx).error_handler = handler;
    false
}

/// Makes the language obey a setting, if it is one of its own. Says whether the value is allowed.
pub fn apply(cx: &mut Cx, name: &str, value: &str) -> bool {
    let (number, complaint) = quantity::parse(value.as_bytes());
    if let Some(complaint) = complaint.filter(|_| matches!(name, "memory_limit" | "max_memory_limit")) {
        refuse(cx, format!("Invalid \"{name}\" setting. {complaint}"));
    }
    let (is_running, settings) = (cx.frames().next().is_some(), of(cx));
    let is_on = number != 0 || ["on", "yes", "true", "stdout"].iter().any(|word| value.eq_ignore_ascii_case(word));
    match name {
        "error_reporting" => (settings.error_reporting, settings.chosen_error_reporting) = (number, number),
        "display_errors" if value.eq_ignore_ascii_case("stderr") => settings.display_errors = Display::StandardError,
        "display_errors" => settings.display_errors = if is_on { Display::Output } else { Display::Nowhere },
        "log_errors" => settings.log_errors = is_on,
        "error_log" => settings.error_log = value.into(),
        "html_errors" => settings.html_errors = is_on,
        "ignore_repeated_errors" => settings.ignores_repeated_errors = is_on,
        "ignore_repeated_source" => settings.ignores_repeated_source = is_on,
        "disable_functions" => {
            settings.disabled_functions = value.split([',', ' ']).map(str::to_ascii_lowercase).collect()
        }
        "zend.assertions" if is_running && (number < 0) != (settings.assertions < 0) => {
            return refuse(cx, "zend.assertions may be completely enabled or disabled only in php.ini".into());
        }
        "open_basedir" => return settings.open_basedir.change(value, is_running),
        "fiber.stack_size" if number < 0 => return refuse(cx, "fiber.stack_size must be a positive number".into()),
        "memory_limit"
            if is_running
                && (0..creole_heap::bytes_in_use() as i64).contains(&number)
                && number >= MINIMUM_LIMIT as i64 =>
        {
            let used = creole_heap::bytes_in_use();
            return refuse(
                cx,
                format!("Failed to set memory limit to {number} bytes (Current memory usage is {used} bytes)"),
            );
        }
        "short_open_tag" => settings.short_tags = is_on,
        "fatal_error_backtraces" => settings.fatal_error_backtraces = is_on,
        "precision" | "serialize_precision" if number < -1 => return false,
        "precision" => settings.precision = usize::try_from(number.min(500)).ok(),
        "serialize_precision" => settings.serialize_precision = usize::try_from(number.min(500)).ok(),
        "zend.assertions" => settings.assertions = number,
        "assert.exception" => settings.assertions_throw = is_on,
        "zend.exception_ignore_args" => settings.traces_ignore_arguments = is_on,
        "zend.exception_string_param_max_len" if !(0..=1_000_000).contains(&number) => return false,
        "zend.exception_string_param_max_len" => settings.trace_string_length = number as usize,
        "zend.enable_gc" => cx.collects_cycles = is_on,
        "include_path" if value.is_empty() => return false,
        "include_path" => settings.include_path = value.into(),
        "max_execution_time" => return crate::time_limit::set(cx, number),
        "memory_limit" => cx.set_limit(usize::try_from(number).ok().map(|limit| limit.max(MINIMUM_LIMIT))),
        _ => {}
    }
    true
}

/// The value of constants and numbers joined by `|`, `&` and `^`, which all bind alike, each with an optional `~`.
fn bits(cx: &mut Cx, text: &str) -> Option<i64> {
    let (mut total, mut operator) = (0, '|');
    for term in text.split_inclusive(['|', '&', '^']) {
        let word = term.trim_end_matches(['|', '&', '^']).trim();
        let name = word.trim_start_matches('~');
        let value = name.parse().ok().or_else(|| names::declared(cx, names::CONSTANTS, &Str::from(name))?.as_int())?;
        let value = if word.starts_with('~') { !value } else { value };
        total = match operator {
            '&' => total & value,
            '^' => total ^ value,
            _ => total | value,
        };
        operator = term.chars().next_back()?;
    }
    Some(total)
}

/// A value with each `${NAME}` or `${NAME:-FALLBACK}` replaced by an earlier setting or a variable of the environment.
fn expanded(earlier: &[(String, String)], mut rest: &str) -> String {
    let mut text = String::new();
    while let Some((before, (field, after))) =
        rest.split_once("${").and_then(|(before, it)| Some((before, it.split_once('}')?)))
    {
        let (name, fallback) = field.split_once(":-").unwrap_or((field, ""));
        let setting = earlier.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.clone());
        text.extend([before, setting.or_else(|| std::env::var(name).ok()).as_deref().unwrap_or(fallback)]);
        rest = after;
    }
    text + rest
}

/// Applies the settings that a program starts with, which are spelled as in `php.ini`.
pub fn start(cx: &mut Cx, given: &[(String, String)]) {
    for (name, spelled) in given {
        let is_any = |words: &[&str]| words.iter().any(|word| spelled.eq_ignore_ascii_case(word));
        let quoted = ['"', '\''].into_iter().find_map(|quote| spelled.strip_prefix(quote)?.strip_suffix(quote));
        let value = match quoted {
            _ if spelled.contains("${") && !spelled.starts_with('\'') => {
                expanded(&of(cx).startup, quoted.unwrap_or(spelled))
            }
            Some(text) => text.into(),
            None if is_any(&["on", "yes", "true"]) => "1".into(),
            None if is_any(&["", "off", "no", "false", "none", "null"]) => String::new(),
            None if spelled.parse::<i64>().is_ok() => spelled.clone(),
            None => bits(cx, spelled).map_or_else(|| spelled.clone(), |number| number.to_string()),
        };
        apply(cx, name, &value);
        for word in
            value.split([',', ' ']).filter(|word| name == "disable_functions" && matches!(*word, "exit" | "die"))
        {
            refuse(cx, format!("Cannot disable function {word}()"));
        }
        of(cx).startup.push((name.clone(), value));
    }
    let wanted = at_startup(cx, "memory_limit").unwrap_or_else(|| DEFAULT_MEMORY_LIMIT.to_string());
    if let Some(ceiling) = memory_ceiling(cx, &wanted) {
        apply(cx, "memory_limit", &ceiling);
        of(cx).startup.push(("memory_limit".into(), ceiling));
    }
}
