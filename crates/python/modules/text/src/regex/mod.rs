//! `_sre`: patterns that the library has compiled.

mod characters;
mod class;
mod found;
mod machine;
mod matcher;
mod program;
mod search;
mod translate;
mod tree;

use creole_heap::{Dict, List, Native, Str, Trace, Tuple, Untraced, Value};
use creole_python_runtime::types::{alias, namespace, text::Strand};
use creole_python_runtime::{ModuleDef, TypeDef, bail, buffer, import, mapping, protocol, type_of};
use creole_vm::{Cx, Result, builtins};
use found::{Match, alike, part};
use rustpython_sre_engine::{self as engine, string};
use search::{Anchor, Program, Progress, Spans};
use std::cell::Cell;

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[Functions::BUILTINS],
    finish: Some(|cx, names| {
        for (name, value) in [
            ("MAGIC", engine::SRE_MAGIC),
            ("CODESIZE", engine::CODESIZE),
            ("MAXREPEAT", engine::MAXREPEAT),
            ("MAXGROUPS", engine::MAXGROUPS),
        ] {
            names.set(cx, name, value);
        }
        Ok(())
    }),
    ..ModuleDef::new("_sre")
};

#[derive(Trace)]
pub struct Pattern {
    source: Value,
    flags: i64,
    /// Whether subjects must be text, or must not; a pattern without a source takes both.
    is_text: Option<bool>,
    program: Untraced<Program>,
    names: Dict,
    names_by_number: Tuple,
    /// The last replacement that had escapes, and its pieces.
    last_template: Untraced<Cell<Option<(Str, Tuple)>>>,
}

static PATTERN: TypeDef = TypeDef {
    module: "re",
    methods: &[Methods::BUILTINS],
    class_methods: &[alias::Generic::BUILTINS],
    getters: &[Getters::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Pattern>("Pattern")
};

type This = Native<Pattern>;

#[derive(Trace)]
struct Scanner {
    pattern: This,
    subject: Value,
    limits: [usize; 2],
    progress: Cell<Progress>,
}

static SCANNER: TypeDef = TypeDef {
    module: "_sre",
    methods: &[ScannerMethods::BUILTINS],
    is_final: true,
    next: Some(|cx, this| this.payload::<Scanner>().map_or(Ok(None), |scanner| scanner.next(cx, Anchor::None))),
    ..TypeDef::with_payload::<Scanner>("SRE_Scanner")
};

impl Pattern {
    #[inline(always)]
    fn subject(&self, cx: &mut Cx, subject: &Value) -> Result<Strand> {
        match subject.as_str() {
            Some(text) if self.is_text != Some(false) => Ok(Strand::Text(text.clone())),
            _ => self.other_subject(cx, subject),
        }
    }

    fn other_subject(&self, cx: &mut Cx, subject: &Value) -> Result<Strand> {
        let Some(text) =
            Strand::of(cx, subject).map_or_else(|| buffer::try_read(cx, subject), |text| Ok(Some(text)))?
        else {
            bail!(cx, TYPE_ERROR, "expected string or bytes-like object, got '{}'", type_of(cx, subject).name)
        };
        match (self.is_text, text.is_text()) {
            (Some(true), false) => bail!(cx, TYPE_ERROR, "cannot use a string pattern on a bytes-like object"),
            (Some(false), true) => bail!(cx, TYPE_ERROR, "cannot use a bytes pattern on a string-like object"),
            _ => Ok(text),
        }
    }

    /// Gives each match to a function, up to a number of them unless that is zero, and says how many there were.
    fn each(
        &self,
        cx: &mut Cx,
        text: &Strand,
        mut progress: Progress,
        most: i64,
        mut take: impl FnMut(&mut Cx, Spans, isize) -> Result<()>,
    ) -> Result<i64> {
        let mut count = 0;
        while (most == 0 || count < most)
            && let Some((spans, last_group)) = progress.next(text, &self.program, Anchor::None)
        {
            take(cx, spans, last_group)?;
            count += 1;
        }
        Ok(count)
    }
}

#[inline(always)]
fn within(text: &Strand, start: Option<i64>, end: Option<i64>) -> Progress {
    let count = text.count();
    let clamp = |position: i64| (position.max(0) as usize).min(count);
    Progress { start: start.map_or(0, clamp), end: end.map_or(count, clamp), must_advance: false }
}

#[inline(always)]
fn first_match(
    cx: &mut Cx,
    pattern: &This,
    subject: &Value,
    start: Option<i64>,
    end: Option<i64>,
    anchor: Anchor,
) -> Result<Option<Value>> {
    let text = pattern.subject(cx, subject)?;
    let progress = within(&text, start, end);
    let found = progress.find(&text, &pattern.program, anchor);
    Ok(found.map(|found| Match::make(cx, pattern, subject, [progress.start, progress.end], found)))
}

impl Scanner {
    fn new(cx: &mut Cx, pattern: This, subject: Value, start: Option<i64>, end: Option<i64>) -> Result<Self> {
        let progress = within(&pattern.subject(cx, &subject)?, start, end);
        Ok(Self { pattern, subject, limits: [progress.start, progress.end], progress: progress.into() })
    }

    fn next(&self, cx: &mut Cx, anchor: Anchor) -> Result<Option<Value>> {
        let (text, mut progress) = (self.pattern.subject(cx, &self.subject)?, self.progress.get());
        let found = progress.next(&text, &self.pattern.program, anchor);
        self.progress.set(progress);
        Ok(found.map(|found| Match::make(cx, &self.pattern, &self.subject, self.limits, found)))
    }
}

/// The literal pieces of a replacement, and the numbers of the groups between them. None if it has no escapes.
fn template(cx: &mut Cx, pattern: &This, given: &Value) -> Result<Option<Tuple>> {
    let plain = match Strand::of(cx, given) {
        Some(text) if !text.contains(&b'\\') => return Ok(None),
        Some(text) => alike(&text, text.to_str()),
        None => given.clone(),
    };
    let source = plain.as_str().cloned();
    let pieces = match pattern.last_template.take() {
        Some((last, pieces)) if source.as_ref() == Some(&last) => pieces,
        _ => import::call(cx, "re", "_compile_template", &[pattern.into(), plain])?
            .as_tuple()
            .cloned()
            .unwrap_or_default(),
    };
    pattern.last_template.set(source.map(|source| (source, pieces.clone())));
    Ok(Some(pieces))
}

/// The subject with its matches replaced, and their number.
fn substitute(cx: &mut Cx, pattern: &This, replacement: &Value, subject: &Value, most: i64) -> Result<(Value, i64)> {
    let (text, mut out, mut done) = (pattern.subject(cx, subject)?, Str::empty(), 0);
    let is_function = replacement.as_str().is_none() && protocol::is_callable(cx, replacement);
    let pieces = if is_function { None } else { template(cx, pattern, replacement)? };
    let pieces = pieces.as_ref().map_or(std::slice::from_ref(replacement), |pieces| &pieces[..]);
    let whole = within(&text, None, None);
    let replaced = pattern.each(cx, &text, whole, most, |cx, spans, last_group| {
        out.append(&part(&text, [done, spans[0][0]]).unwrap_or_default());
        done = spans[0][1];
        if !is_function {
            return expand(cx, pieces, &text, &spans, &mut out);
        }
        let found = Match::make(cx, pattern, subject, [0, whole.end], (spans, last_group));
        protocol::call(cx, replacement, &[found])
            .and_then(|piece| if piece.is_null() { Ok(()) } else { append(cx, &text, &piece, &mut out) })
    })?;
    let rest = part(&text, [done, whole.end as i64]).unwrap_or_default();
    Ok((alike(&text, if replaced == 0 { rest } else { (out.append(&rest), out).1 }), replaced))
}

fn append(cx: &mut Cx, text: &Strand, piece: &Value, out: &mut Str) -> Result<()> {
    let Some(piece) = text.like(cx, piece) else {
        bail!(
            cx,
            TYPE_ERROR,
            "expected {}, {} found",
            if text.is_text() { "str instance" } else { "a bytes-like object" },
            type_of(cx, piece).name
        )
    };
    cx.reserve(out.len() + piece.len(), 1).map(|()| out.append(&piece.to_str()))
}

fn expand(cx: &mut Cx, pieces: &[Value], text: &Strand, spans: &Spans, out: &mut Str) -> Result<()> {
    pieces.iter().try_for_each(|piece| match piece.as_int() {
        Some(group) => append(
            cx,
            text,
            &alike(text, spans.get(group as usize).and_then(|&span| part(text, span)).unwrap_or_default()),
            out,
        ),
        None => append(cx, text, piece, out),
    })
}

#[builtins]
impl Functions {
    fn compile(
        cx: &mut Cx,
        source: Value,
        flags: i64,
        code: List,
        groups: i64,
        names: Dict,
        names_by_number: Tuple,
    ) -> Result<This> {
        let Some(code) = code
            .items(cx)
            .iter()
            .map(|word| u32::try_from(creole_python_runtime::unbox(word).as_int()?).ok())
            .collect::<Option<Vec<_>>>()
        else {
            bail!(cx, OVERFLOW_ERROR, "regular expression code size limit exceeded")
        };
        if names_by_number.len() as i64 - 1 != groups || groups < 0 || !program::is_sound(&code, groups as u32) {
            bail!(cx, RUNTIME_ERROR, "invalid SRE code");
        }
        let is_text = Strand::of(cx, &source).map(|source| source.is_text());
        let program = Untraced(Program { code, groups: groups as usize, variants: Default::default() });
        let last_template = Untraced::default();
        Ok(PATTERN.make(cx, Pattern { source, flags, is_text, program, names, names_by_number, last_template }))
    }

    fn template(cx: &mut Cx, _pattern: &Value, pieces: List) -> Tuple {
        Tuple::new(pieces.items(cx))
    }

    fn ascii_iscased(code: i64) -> bool {
        u8::try_from(code).is_ok_and(|byte| byte.is_ascii_alphabetic())
    }

    fn unicode_iscased(code: i64) -> bool {
        [string::lower_unicode, string::upper_unicode].iter().any(|change| change(code as u32) != code as u32)
    }

    fn ascii_tolower(code: i64) -> u32 {
        string::lower_ascii(code as u32)
    }

    fn unicode_tolower(code: i64) -> u32 {
        string::lower_unicode(code as u32)
    }
}

#[builtins]
impl ScannerMethods {
    fn match_(cx: &mut Cx, this: Native<Scanner>) -> Result<Option<Value>> {
        this.next(cx, Anchor::Start)
    }

    fn search(cx: &mut Cx, this: Native<Scanner>) -> Result<Option<Value>> {
        this.next(cx, Anchor::None)
    }
}

#[builtins]
impl Methods {
    fn match_(cx: &mut Cx, this: This, string: &Value, pos: Option<i64>, endpos: Option<i64>) -> Result<Option<Value>> {
        first_match(cx, &this, string, pos, endpos, Anchor::Start)
    }

    fn fullmatch(
        cx: &mut Cx,
        this: This,
        string: &Value,
        pos: Option<i64>,
        endpos: Option<i64>,
    ) -> Result<Option<Value>> {
        first_match(cx, &this, string, pos, endpos, Anchor::Both)
    }

    fn search(cx: &mut Cx, this: This, string: &Value, pos: Option<i64>, endpos: Option<i64>) -> Result<Option<Value>> {
        first_match(cx, &this, string, pos, endpos, Anchor::None)
    }

    #[name("scanner")]
    #[name("finditer")]
    fn scanner(
        cx: &mut Cx,
        this: This,
        string: Value,
        pos: Option<i64>,
        endpos: Option<i64>,
    ) -> Result<Native<Scanner>> {
        Scanner::new(cx, this, string, pos, endpos).map(|scanner| SCANNER.make(cx, scanner))
    }

    fn findall(cx: &mut Cx, this: This, string: &Value, pos: Option<i64>, endpos: Option<i64>) -> Result<List> {
        let (text, all) = (this.subject(cx, string)?, List::new());
        let group = |&span: &[i64; 2]| alike(&text, part(&text, span).unwrap_or_default());
        this.each(cx, &text, within(&text, pos, endpos), 0, |cx, spans, _| {
            all.push(
                cx,
                if spans.len() > 2 {
                    Tuple::new(spans[1..].iter().map(group)).into()
                } else {
                    group(&spans[spans.len() - 1])
                },
            );
            Ok(())
        })?;
        Ok(all)
    }

    fn split(cx: &mut Cx, this: This, string: &Value, #[default(0)] maxsplit: i64) -> Result<List> {
        let (text, mut spans, mut done) = (this.subject(cx, string)?, Vec::new(), 0);
        this.each(cx, &text, within(&text, None, None), maxsplit, |_, mut found, _| {
            (found[0], done) = ([done, found[0][0]], found[0][1]);
            spans.extend(found);
            Ok(())
        })?;
        Ok(spans
            .into_iter()
            .chain([[done, text.count() as i64]])
            .map(|span| part(&text, span).map(|part| alike(&text, part)))
            .collect())
    }

    fn subn(cx: &mut Cx, this: This, repl: &Value, string: &Value, #[default(0)] count: i64) -> Result<Tuple> {
        substitute(cx, &this, repl, string, count).map(|(text, replaced)| Tuple::new([text, replaced.into()]))
    }

    fn sub(cx: &mut Cx, this: This, repl: &Value, string: &Value, #[default(0)] count: i64) -> Result<Value> {
        Ok(substitute(cx, &this, repl, string, count)?.0)
    }

    #[name("__copy__")]
    #[name("__deepcopy__")]
    fn copy(this: Value, _memo: Option<&Value>) -> Value {
        this
    }

    fn __eq__(cx: &mut Cx, this: This, other: &Value) -> Result<Value> {
        let is_same = other.payload::<Pattern>().map(|it| {
            Ok(it.flags == this.flags
                && it.program.code == this.program.code
                && protocol::equal(cx, &it.source, &this.source)?)
        });
        Ok(protocol::or_not_implemented(cx, is_same.transpose()?))
    }

    fn __hash__(cx: &mut Cx, this: This) -> Result<i64> {
        Ok(mapping::hash(cx, &this.source)? ^ this.flags)
    }

    fn __repr__(cx: &mut Cx, this: This) -> Result<String> {
        const NAMES: [&str; 9] =
            ["", "IGNORECASE", "LOCALE", "MULTILINE", "DOTALL", "UNICODE", "VERBOSE", "DEBUG", "ASCII"];
        let flags = if this.source.as_str().is_some() { this.flags & !(1 << 5) } else { this.flags };
        let named = (1..NAMES.len()).filter(|bit| flags >> bit & 1 != 0).map(|bit| format!("re.{}", NAMES[bit]));
        let shown = named
            .chain(Some(flags & !0x1FE).filter(|&rest| rest != 0).map(|rest| format!("{rest:#x}")))
            .collect::<Vec<_>>()
            .join("|");
        Ok(format!(
            "re.compile({:.200}{}{shown})",
            protocol::repr(cx, &this.source)?.lossy(),
            if flags == 0 { "" } else { ", " }
        ))
    }
}

#[builtins]
impl Getters {
    fn pattern(this: This) -> Value {
        this.source.clone()
    }

    fn flags(this: This) -> i64 {
        this.flags
    }

    fn groups(this: This) -> usize {
        this.program.groups
    }

    fn groupindex(cx: &mut Cx, this: This) -> Native<namespace::Proxy> {
        namespace::MAPPING_PROXY.make(cx, namespace::Proxy((&this.names).into()))
    }
}
