//! The `mb_ereg` family, on PCRE2. Patterns and subjects go through UTF-8.

use crate::settings;
use crate::text::{Encoding, find};
use creole_heap::{Array, HashMap, Str, Value};
use creole_pcre2::{self as pcre2, Regex, Searcher, Subject};
use creole_php_charset::{Charset, Scheme};
use creole_php_runtime::{Callable, convert, local, throw};
use creole_php_support::text::{Scanner, append};
use creole_php_support::{FALSE, OrFalse, TRUE, assign, ini, list, value_error, warning};
use creole_vm::{Cx, Reference, Result, builtins};
use std::ops::Range;
use std::rc::Rc;

const MOST_CACHED: usize = 1024;
const SYNTAXES: &[u8] = b"jugcrzbd";

type Groups = Vec<Option<Range<usize>>>;

#[derive(Default)]
struct State {
    encoding: Option<&'static Charset>,
    options: Option<Str>,
    compiled: HashMap<(Str, u32), Rc<Regex>>,
    searcher: Searcher,
    /// What the `mb_ereg_search` functions work on. The position is in the subject's own encoding.
    subject: Option<Str>,
    regex: Option<Rc<Regex>>,
    position: usize,
    last: Option<Array>,
}

fn encoding(cx: &mut Cx) -> Encoding {
    let configured = Charset::listed(&settings::configured(cx, "mbstring.internal_encoding", "internal_encoding"));
    Encoding(local::<State>(cx).encoding.or(configured).unwrap_or(creole_php_charset::UTF8))
}

fn options(cx: &mut Cx, given: Option<Str>) -> Result<Str> {
    let options = given.or_else(|| local::<State>(cx).options.clone()).unwrap_or("pr".into());
    match options.iter().find(|letter| !b"ixmspln".contains(letter) && !SYNTAXES.contains(letter)) {
        Some(&letter) => throw!(cx, "ValueError", "Option \"{}\" is not supported", char::from(letter)),
        None => Ok(options),
    }
}

/// The pattern with Ruby's escapes for hexadecimal digits and code points in PCRE2's syntax.
fn translated(pattern: &[u8]) -> Vec<u8> {
    let (mut scanner, mut text, mut is_in_class) = (Scanner::new(pattern), Vec::new(), false);
    while let Some(byte) = scanner.byte() {
        match (byte, (byte == b'\\').then(|| scanner.byte()).flatten()) {
            (_, Some(b'h')) => text.extend(if is_in_class { &b"0-9a-fA-F"[..] } else { b"[0-9a-fA-F]" }),
            (_, Some(b'H')) => text.extend(b"[^0-9a-fA-F]"),
            (_, Some(b'u')) => {
                text.extend([b"\\x{", scanner.take_up_to(4, |it| it.is_ascii_hexdigit()), b"}"].concat())
            }
            (_, Some(escaped)) => text.extend([byte, escaped]),
            _ => {
                is_in_class = byte == b'[' || (is_in_class && byte != b']');
                text.push(byte);
            }
        }
    }
    text
}

fn compile(cx: &mut Cx, pattern: &Str, given: Option<Str>, ignores_case: bool) -> Result<Option<Rc<Regex>>> {
    let (encoding, options) = (encoding(cx), options(cx, given)?);
    let (text, has) = (encoding.read(pattern), |letters: &[u8]| options.iter().any(|letter| letters.contains(letter)));
    if !text.is_utf8() {
        return warning(cx, format!("Pattern is not valid under {} encoding", encoding.name)).map(|()| None);
    }
    let flags = [
        // Otherwise each search would scan the whole subject for a first letter in the case that it lacks.
        (ignores_case || has(b"i"), pcre2::CASELESS | pcre2::NO_START_OPTIMIZE),
        (has(b"x"), pcre2::EXTENDED),
        (has(b"mp"), pcre2::DOT_ALL),
        (!has(b"sp"), pcre2::MULTILINE),
    ];
    let flags = flags
        .iter()
        .filter(|it| it.0)
        .fold(pcre2::UTF | pcre2::UNICODE_PROPERTIES | pcre2::DUPLICATE_NAMES, |all, it| all | it.1);
    if let Some(known) = local::<State>(cx).compiled.get(&(text.clone(), flags)) {
        return Ok(Some(known.clone()));
    }
    let source = translated(&text);
    // Once a group has a name, the others capture nothing.
    let compiled = Regex::new(&source, flags, false).and_then(|it| {
        if it.names().is_empty() { Ok(it) } else { Regex::new(&source, flags | pcre2::NO_AUTO_CAPTURE, false) }
    });
    match compiled {
        Ok(regex) => {
            let compiled = &mut local::<State>(cx).compiled;
            if compiled.len() == MOST_CACHED {
                compiled.clear();
            }
            Ok(Some(compiled.entry((text, flags)).or_insert(Rc::new(regex)).clone()))
        }
        Err((message, _)) => warning(cx, format!("mbregex compile err: {message}")).map(|()| None),
    }
}

pub fn is_found(pattern: &[u8], subject: &[u8]) -> bool {
    Regex::new(pattern, pcre2::CASELESS, false)
        .is_ok_and(|regex| matches!(Searcher::default().find(&regex, Subject::Bytes(subject), 0, false), Ok(Some(_))))
}

/// A pattern and a subject that is valid in its encoding.
struct Job {
    regex: Rc<Regex>,
    text: Str,
    encoding: Encoding,
}

impl Job {
    fn new(cx: &mut Cx, regex: Option<Rc<Regex>>, subject: &Str) -> Option<Self> {
        let limit =
            |cx: &mut Cx, name| u32::try_from(ini::number(cx, name)).ok().filter(|&it| it > 0).unwrap_or(u32::MAX);
        let (encoding, retries, depth) =
            (encoding(cx), limit(cx, "mbstring.regex_retry_limit"), limit(cx, "mbstring.regex_stack_limit"));
        local::<State>(cx).searcher.set_limits(retries, depth);
        Some(Self { regex: regex?, text: Some(encoding.read(subject)).filter(Str::is_utf8)?, encoding })
    }

    /// The outer `None` is for a search that gave up.
    fn find(&self, cx: &mut Cx, start: usize) -> Option<Option<Groups>> {
        let found =
            local::<State>(cx).searcher.find(&self.regex, Subject::Text(self.text.to_str()?), start, false).ok()?;
        Some(found.map(|found| {
            (0..self.regex.groups).map(|number| found.group(number).filter(|it| it.start <= it.end)).collect()
        }))
    }

    fn piece(&self, cx: &mut Cx, range: Range<usize>) -> Result<Str> {
        self.encoding.write(cx, self.text.slice(range))
    }

    fn named(&self, groups: &Groups, name: &[u8]) -> Option<Option<Range<usize>>> {
        let numbers: Vec<_> =
            self.regex.names().into_iter().filter(|(_, own)| *own == name).map(|(number, _)| number).collect();
        (!numbers.is_empty()).then(|| numbers.iter().rev().find_map(|&number| groups[number].clone()))
    }

    /// The groups by number and by name, with what stands for a numbered one that is empty or took no part.
    fn captures(&self, cx: &mut Cx, groups: &Groups, empty: &Value, absent: &Value) -> Result<Array> {
        let (mut all, mut names) = (Array::new(), self.regex.names());
        for group in groups {
            all.push(group.clone().map_or(Ok(absent.clone()), |it| {
                if it.is_empty() { Ok(empty.clone()) } else { self.piece(cx, it).map(Value::from) }
            })?);
        }
        names.sort();
        for (_, name) in names {
            let range = self.named(groups, name).flatten().filter(|it| !it.is_empty());
            all.insert(&Str::new(name), range.map(|it| self.piece(cx, it)).transpose()?.or_false());
        }
        Ok(all)
    }

    /// A replacement with its references filled in.
    fn expand(&self, groups: &Groups, template: &[u8]) -> Str {
        let (mut scanner, mut text) = (Scanner::new(template), Str::empty());
        while !scanner.rest.is_empty() {
            text.push(scanner.take_while(|byte| byte != b'\\'));
            let start = scanner.rest;
            let numbered = |number: i64| {
                groups.get(number as usize).filter(|_| number == 0 || self.regex.names().is_empty()).cloned()
            };
            let group = match scanner.byte().and_then(|_| scanner.byte()) {
                Some(digit @ b'0'..=b'9') => numbered((digit - b'0').into()),
                Some(b'k') => scanner.byte_if(|byte| b"<'".contains(&byte)).and_then(|opening| {
                    let closing = if opening == b'<' { b'>' } else { opening };
                    let name = Some(scanner.take_while(|byte| byte != closing)).filter(|_| scanner.eat(closing))?;
                    if name.iter().all(u8::is_ascii_digit) {
                        numbered(Scanner::new(name).number()?)
                    } else {
                        self.named(groups, name)
                    }
                }),
                _ => None,
            };
            text.push(
                group.map_or(&start[..start.len() - scanner.rest.len()], |range| &self.text[range.unwrap_or_default()]),
            );
        }
        text
    }

    fn after(&self, at: usize) -> usize {
        self.text.char_at(at).map_or(at + 1, |(_, next)| next)
    }
}

type Replacer<'a> = &'a dyn Fn(&mut Cx, &Job, &Groups) -> Result<Str>;

fn replace(
    cx: &mut Cx,
    (pattern, options, ignores_case): (&Str, Option<Str>, bool),
    string: &Str,
    replacer: Replacer<'_>,
) -> Result<Value> {
    if !encoding(cx).is_valid(string) {
        return Ok(Value::NULL);
    }
    let regex = compile(cx, pattern, options, ignores_case)?;
    let Some(job) = Job::new(cx, regex, string) else { return Ok(FALSE) };
    let (mut text, mut copied, mut from) = (Str::empty(), 0, 0);
    while from <= job.text.len() {
        let Some(found) = job.find(cx, from) else { return Ok(FALSE) };
        let Some((whole, groups)) = found.and_then(|groups| Some((groups[0].clone()?, groups))) else { break };
        text.push(&job.text[copied..whole.start.max(copied)]);
        replacer(cx, &job, &groups).and_then(|piece| append(cx, &mut text, &piece))?;
        (copied, from) = (whole.end, if whole.end > from { whole.end } else { job.after(from) });
    }
    text.push(&job.text[copied..]);
    job.encoding.write(cx, text).map(Value::from)
}

fn matches(cx: &mut Cx, pattern: &Str, string: &Str, target: Option<Reference>, ignores_case: bool) -> Result<bool> {
    if pattern.is_empty() {
        return Err(value_error(cx, 0, "must not be empty"));
    }
    assign(cx, target.as_ref(), Array::new());
    let regex = if encoding(cx).is_valid(string) { compile(cx, pattern, None, ignores_case)? } else { None };
    let Some((groups, job)) = Job::new(cx, regex, string).and_then(|job| Some((job.find(cx, 0)??, job))) else {
        return Ok(false);
    };
    job.captures(cx, &groups, &FALSE, &FALSE).map(|all| assign(cx, target.as_ref(), all)).map(|()| true)
}

#[builtins]
impl Functions {
    fn mb_regex_encoding(cx: &mut Cx, encoding: Option<Str>) -> Result<Value> {
        let Some(name) = encoding else { return Ok(self::encoding(cx).name.into()) };
        let charset = find(cx, &name, 0)?;
        if charset.has_state() || matches!(charset.scheme, Scheme::Notation) {
            return Err(value_error(cx, 0, &format!("must be a valid encoding, \"{name}\" given")));
        }
        local::<State>(cx).encoding = Some(charset);
        Ok(TRUE)
    }

    fn mb_regex_set_options(cx: &mut Cx, options: Option<Str>) -> Result<Str> {
        let before = self::options(cx, None)?;
        local::<State>(cx).options = Some(self::options(cx, options)?);
        let has = |letter| before.contains(&letter);
        let is_both = has(b'p') || (has(b'm') && has(b's'));
        let flags = b"ixpmsln"
            .iter()
            .filter(|&&letter| if b"pms".contains(&letter) && is_both { letter == b'p' } else { has(letter) });
        Ok(flags
            .chain(before.iter().rfind(|letter| SYNTAXES.contains(letter)).or(Some(&b'r')))
            .copied()
            .collect::<Vec<_>>()
            .into())
    }

    fn mb_ereg(cx: &mut Cx, pattern: Str, string: Str, matches: Option<Reference>) -> Result<bool> {
        self::matches(cx, &pattern, &string, matches, false)
    }

    fn mb_eregi(cx: &mut Cx, pattern: Str, string: Str, matches: Option<Reference>) -> Result<bool> {
        self::matches(cx, &pattern, &string, matches, true)
    }

    fn mb_ereg_match(cx: &mut Cx, pattern: Str, string: Str, options: Option<Str>) -> Result<bool> {
        let regex = compile(cx, &pattern, options, false)?;
        Ok(Job::new(cx, regex, &string)
            .and_then(|job| job.find(cx, 0)??[0].clone())
            .is_some_and(|whole| whole.start == 0))
    }

    fn mb_ereg_replace(
        cx: &mut Cx,
        pattern: Str,
        replacement: Str,
        string: Str,
        options: Option<Str>,
    ) -> Result<Value> {
        replace(cx, (&pattern, options, false), &string, &|_, job, groups| {
            Ok(job.expand(groups, &job.encoding.read(&replacement)))
        })
    }

    fn mb_eregi_replace(
        cx: &mut Cx,
        pattern: Str,
        replacement: Str,
        string: Str,
        options: Option<Str>,
    ) -> Result<Value> {
        replace(cx, (&pattern, options, true), &string, &|_, job, groups| {
            Ok(job.expand(groups, &job.encoding.read(&replacement)))
        })
    }

    fn mb_ereg_replace_callback(
        cx: &mut Cx,
        pattern: Str,
        callback: Callable,
        string: Str,
        options: Option<Str>,
    ) -> Result<Value> {
        replace(cx, (&pattern, options, false), &string, &|cx, job, groups| {
            let captures = job.captures(cx, groups, &"".into(), &"".into())?;
            callback
                .call(cx, &[captures.into()])
                .and_then(|piece| convert::to_string(cx, &piece))
                .map(|piece| job.encoding.read(&piece))
        })
    }

    fn mb_split(cx: &mut Cx, pattern: Str, string: Str, #[default(-1)] limit: i64) -> Result<Value> {
        let regex = if encoding(cx).is_valid(&string) { compile(cx, &pattern, None, false)? } else { None };
        let Some(job) = Job::new(cx, regex, &string) else { return Ok(FALSE) };
        let (mut pieces, mut start, mut from) = (Array::new(), 0, 0);
        while from < job.text.len() && (limit < 0 || (pieces.len() as i64) < limit - 1) {
            let Some(found) = job.find(cx, from) else { return Ok(FALSE) };
            match found.and_then(|groups| groups[0].clone()) {
                Some(whole) if whole.end <= from => from = job.after(from),
                Some(whole) if whole.start < job.text.len() => {
                    pieces.push(job.piece(cx, start..whole.start.max(start))?);
                    cx.reserve(0, 0)?;
                    (start, from) = (whole.end, whole.end);
                }
                _ => break,
            }
        }
        pieces.push(job.piece(cx, start..job.text.len())?);
        Ok(pieces.into())
    }
}

/// Goes on with the current search, and gives the place of the next match.
fn search(cx: &mut Cx, pattern: Option<Str>, options: Option<Str>) -> Result<Option<Range<usize>>> {
    local::<State>(cx).last = None;
    if let Some(pattern) = pattern {
        let Some(regex) = compile(cx, &pattern, options, false)? else { return Ok(None) };
        local::<State>(cx).regex = Some(regex);
    }
    let State { regex, subject, position, .. } = local::<State>(cx);
    let (regex, subject, position) = match (regex.clone(), subject.clone()) {
        (None, _) => throw!(cx, "Error", "No pattern was provided"),
        (_, None) => throw!(cx, "Error", "No string was provided"),
        (regex, Some(subject)) => (regex, subject, *position),
    };
    let Some(job) = Job::new(cx, regex, &subject) else { return Ok(None) };
    let start = subject
        .get(..position)
        .map(|before| if job.encoding.is_ready(&subject) { position } else { job.encoding.read(&before.into()).len() });
    let found = start.and_then(|start| job.find(cx, start)?).and_then(|groups| Some((groups[0].clone()?, groups)));
    let Some((whole, groups)) = found else {
        local::<State>(cx).position = subject.len();
        return Ok(None);
    };
    let mut own_offset =
        |at| if job.encoding.is_ready(&subject) { Ok(at) } else { job.piece(cx, 0..at).map(|before| before.len()) };
    let whole = own_offset(whole.start)?..own_offset(whole.end)?;
    local::<State>(cx).last = Some(job.captures(cx, &groups, &"".into(), &FALSE)?);
    local::<State>(cx).position = whole.end;
    Ok(Some(whole))
}

#[builtins]
impl Searches {
    fn mb_ereg_search_init(cx: &mut Cx, string: Str, pattern: Option<Str>, options: Option<Str>) -> Result<bool> {
        if let Some(pattern) = pattern {
            if pattern.is_empty() {
                return Err(value_error(cx, 1, "must not be empty"));
            }
            let Some(regex) = compile(cx, &pattern, options, false)? else { return Ok(false) };
            local::<State>(cx).regex = Some(regex);
        }
        let (is_valid, state) = (encoding(cx).is_valid(&string), local::<State>(cx));
        (state.position, state.last, state.subject) = (if is_valid { 0 } else { string.len() }, None, Some(string));
        Ok(is_valid)
    }

    fn mb_ereg_search(cx: &mut Cx, pattern: Option<Str>, options: Option<Str>) -> Result<bool> {
        Ok(search(cx, pattern, options)?.is_some())
    }

    fn mb_ereg_search_pos(cx: &mut Cx, pattern: Option<Str>, options: Option<Str>) -> Result<Value> {
        Ok(search(cx, pattern, options)?.map(|whole| list![whole.start, whole.len()]).or_false())
    }

    fn mb_ereg_search_regs(cx: &mut Cx, pattern: Option<Str>, options: Option<Str>) -> Result<Value> {
        search(cx, pattern, options).map(|_| Self::mb_ereg_search_getregs(cx))
    }

    fn mb_ereg_search_getregs(cx: &mut Cx) -> Value {
        local::<State>(cx).last.clone().or_false()
    }

    fn mb_ereg_search_getpos(cx: &mut Cx) -> usize {
        local::<State>(cx).position
    }

    fn mb_ereg_search_setpos(cx: &mut Cx, offset: i64) -> Result<bool> {
        let length = local::<State>(cx).subject.as_ref().map(|subject| subject.len() as i64);
        let position = if offset < 0 { offset + length.unwrap_or(0) } else { offset };
        if position < 0 || length.is_some_and(|length| position > length) {
            return Err(value_error(cx, 0, "is out of range"));
        }
        local::<State>(cx).position = position as usize;
        Ok(true)
    }
}
