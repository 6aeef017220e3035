//! `_sre`: patterns that the library has compiled.

mod found;
mod program;
mod search;

use creole_heap::{Dict, List, Native, Str, Trace, Tuple, Value};
use creole_python_runtime::types::{alias, namespace, text::Strand};
use creole_python_runtime::{ModuleDef, TypeDef, bail, buffer, import, mapping, protocol, type_of};
use creole_vm::{Cx, Result, builtins};
use found::{MATCH, Match, alike, part};
use rustpython_sre_engine::{self as engine, string};
use search::{Anchor, Progress, Spans};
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
    code: Vec<u32>,
    groups: usize,
    names: Dict,
    names_by_number: Tuple,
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
    fn subject(&self, cx: &mut Cx, subject: &Value) -> Result<Strand> {
        let Some(text) =
            Strand::of(cx, subject).map_or_else(|| buffer::try_read(cx, subject), |text| Ok(Some(text)))?
        else {
            bail!(cx, TYPE_ERROR, "expected string or bytes-like object, got '{}'", type_of(cx, subject).name)
        };
        match (Strand::of(cx, &self.source).map(|source| source.is_text()), text.is_text()) {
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
            && let Some((spans, last_group)) = progress.next(text, &self.code, self.groups, Anchor::None)
        {
            take(cx, spans, last_group)?;
            count += 1;
        }
        Ok(count)
    }
}

fn within(text: &Strand, start: Option<i64>, end: Option<i64>) -> Progress {
    let [start, end] =
        [start.unwrap_or(0), end.unwrap_or(i64::MAX)].map(|position| position.clamp(0, text.count() as i64) as usize);
    Progress { start, end, must_advance: false }
}

impl Scanner {
    fn new(cx: &mut Cx, pattern: This, subject: Value, start: Option<i64>, end: Option<i64>) -> Result<Self> {
        let progress = within(&pattern.subject(cx, &subject)?, start, end);
        Ok(Self { pattern, subject, limits: [progress.start, progress.end], progress: progress.into() })
    }

    fn next(&self, cx: &mut Cx, anchor: Anchor) -> Result<Option<Value>> {
        let (text, mut progress) = (self.pattern.subject(cx, &self.subject)?, self.progress.get());
        let found = progress.next(&text, &self.pattern.code, self.pattern.groups, anchor);
        self.progress.set(progress);
        Ok(found.map(|(spans, last_group)| {
            MATCH
                .make(
                    cx,
                    Match {
                        pattern: self.pattern.clone(),
                        subject: self.subject.clone(),
                        limits: self.limits,
                        spans,
                        last_group,
                    },
                )
                .into()
        }))
    }
}

/// The literal pieces of a replacement, and the numbers of the groups between them.
fn template(cx: &mut Cx, pattern: &This, given: &Value) -> Result<Tuple> {
    let plain = match Strand::of(cx, given) {
        Some(text) if !text.contains(&b'\\') => return Ok(Tuple::new([given])),
        Some(text) => alike(&text, text.to_str()),
        None => given.clone(),
    };
    Ok(import::call(cx, "re", "_compile_template", &[pattern.into(), plain])?.as_tuple().cloned().unwrap_or_default())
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
        Ok(PATTERN.make(cx, Pattern { source, flags, code, groups: groups as usize, names, names_by_number }))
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
    fn match_(cx: &mut Cx, this: This, string: Value, pos: Option<i64>, endpos: Option<i64>) -> Result<Option<Value>> {
        Scanner::new(cx, this, string, pos, endpos)?.next(cx, Anchor::Start)
    }

    fn fullmatch(
        cx: &mut Cx,
        this: This,
        string: Value,
        pos: Option<i64>,
        endpos: Option<i64>,
    ) -> Result<Option<Value>> {
        Scanner::new(cx, this, string, pos, endpos)?.next(cx, Anchor::Both)
    }

    fn search(cx: &mut Cx, this: This, string: Value, pos: Option<i64>, endpos: Option<i64>) -> Result<Option<Value>> {
        Scanner::new(cx, this, string, pos, endpos)?.next(cx, Anchor::None)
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
        let (text, mut out, mut done) = (this.subject(cx, string)?, Str::empty(), 0);
        let pieces = (repl.as_str().is_some() || !protocol::is_callable(cx, repl))
            .then(|| template(cx, &this, repl))
            .transpose()?;
        let replaced = this.each(cx, &text, within(&text, None, None), count, |cx, spans, last_group| {
            out.append(&part(&text, [done, spans[0][0]]).unwrap_or_default());
            done = spans[0][1];
            if let Some(pieces) = &pieces {
                return expand(cx, pieces, &text, &spans, &mut out);
            }
            let found = MATCH.make(
                cx,
                Match { pattern: this.clone(), subject: string.clone(), limits: [0, text.count()], spans, last_group },
            );
            protocol::call(cx, repl, &[found.into()])
                .and_then(|piece| if piece.is_null() { Ok(()) } else { append(cx, &text, &piece, &mut out) })
        })?;
        let rest = part(&text, [done, text.count() as i64]).unwrap_or_default();
        Ok(Tuple::new([alike(&text, if replaced == 0 { rest } else { (out.append(&rest), out).1 }), replaced.into()]))
    }

    fn sub(cx: &mut Cx, this: This, repl: &Value, string: &Value, #[default(0)] count: i64) -> Result<Value> {
        Ok(Self::subn(cx, this, repl, string, count)?[0].clone())
    }

    #[name("__copy__")]
    #[name("__deepcopy__")]
    fn copy(this: Value, _memo: Option<&Value>) -> Value {
        this
    }

    fn __eq__(cx: &mut Cx, this: This, other: &Value) -> Result<Value> {
        let is_same = other.payload::<Pattern>().map(|it| {
            Ok(it.flags == this.flags && it.code == this.code && protocol::equal(cx, &it.source, &this.source)?)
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
        this.groups
    }

    fn groupindex(cx: &mut Cx, this: This) -> Native<namespace::Proxy> {
        namespace::MAPPING_PROXY.make(cx, namespace::Proxy((&this.names).into()))
    }
}
