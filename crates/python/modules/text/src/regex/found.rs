//! `re.Match`.

use super::Pattern;
use super::search::Spans;
use creole_heap::{Dict, Native, Str, Trace, Tuple, Untraced, Value};
use creole_python_runtime::types::{alias, int, text::Strand};
use creole_python_runtime::{TypeDef, errors, mapping, protocol, raise};
use creole_vm::{Cx, Result, builtins};

#[derive(Trace)]
pub struct Match {
    pub pattern: Native<Pattern>,
    pub subject: Value,
    pub limits: [usize; 2],
    pub spans: Untraced<Spans>,
    pub last_group: isize,
}

pub static MATCH: TypeDef = TypeDef {
    module: "re",
    methods: &[Methods::BUILTINS],
    class_methods: &[alias::Generic::BUILTINS],
    getters: &[Getters::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Match>("Match")
};

type This = Native<Match>;

/// What a span covers, as text or as bytes.
pub fn part(text: &Strand, [start, end]: [i64; 2]) -> Option<Str> {
    let range = (start >= 0).then(|| text.offset(start as usize)..text.offset(end as usize))?;
    Some(if let Strand::Text(whole) = text { whole.slice(range) } else { Str::new(&text[range]) })
}

pub fn alike(text: &Strand, part: Str) -> Value {
    if text.is_text() { part.into() } else { Value::bytes(part) }
}

impl Match {
    pub fn make(
        cx: &mut Cx,
        pattern: &Native<Pattern>,
        subject: &Value,
        limits: [usize; 2],
        (spans, last_group): (Spans, isize),
    ) -> Value {
        let (pattern, subject) = (pattern.clone(), subject.clone());
        MATCH.make(cx, Self { pattern, subject, limits, spans: Untraced(spans), last_group }).into()
    }

    fn span(&self, cx: &mut Cx, group: Option<&Value>) -> Result<[i64; 2]> {
        let number = match group {
            None => Some(0),
            Some(group) if group.as_int().is_some() => group.as_int(),
            Some(group) => int::try_index(cx, group)?
                .map_or_else(|| mapping::get(cx, &self.pattern.names, group), |it| Ok(Some(it)))?
                .and_then(|it| it.as_int()),
        };
        number
            .and_then(|number| self.spans.get(number as usize))
            .copied()
            .ok_or_else(|| raise(cx, &errors::INDEX_ERROR, "no such group"))
    }

    fn text(&self, cx: &Cx, span: [i64; 2]) -> Option<Value> {
        let text = Strand::of(cx, &self.subject)?;
        part(&text, span).map(|part| alike(&text, part))
    }
}

#[builtins]
impl Methods {
    fn __getitem__(cx: &mut Cx, this: This, group: Option<&Value>) -> Result<Value> {
        this.span(cx, group).map(|span| this.text(cx, span).into())
    }

    fn group(cx: &mut Cx, this: This, groups: &[Value]) -> Result<Value> {
        if groups.len() < 2 {
            return Self::__getitem__(cx, this, groups.first());
        }
        groups
            .iter()
            .map(|group| Self::__getitem__(cx, this.clone(), Some(group)))
            .collect::<Result<Tuple>>()
            .map(Value::from)
    }

    fn groups(cx: &Cx, this: This, default: Option<Value>) -> Tuple {
        Tuple::new(this.spans[1..].iter().map(|&span| this.text(cx, span).or(default.clone())))
    }

    fn groupdict(cx: &mut Cx, this: This, default: Option<Value>) -> Result<Dict> {
        let groups = Dict::new();
        for (name, number) in this.pattern.names.pairs(cx) {
            let text = this.span(cx, Some(&number)).map(|span| this.text(cx, span).or(default.clone()))?;
            mapping::insert(cx, &groups, name, text.into())?;
        }
        Ok(groups)
    }

    fn start(cx: &mut Cx, this: This, group: Option<&Value>) -> Result<i64> {
        Ok(this.span(cx, group)?[0])
    }

    fn end(cx: &mut Cx, this: This, group: Option<&Value>) -> Result<i64> {
        Ok(this.span(cx, group)?[1])
    }

    fn span(cx: &mut Cx, this: This, group: Option<&Value>) -> Result<Tuple> {
        this.span(cx, group).map(Tuple::new)
    }

    fn expand(cx: &mut Cx, this: This, template: &Value) -> Result<Value> {
        let (pieces, text, mut out) =
            (super::template(cx, &this.pattern, template)?, this.pattern.subject(cx, &this.subject)?, Str::empty());
        let pieces = pieces.as_ref().map_or(std::slice::from_ref(template), |pieces| &pieces[..]);
        super::expand(cx, pieces, &text, &this.spans, &mut out).map(|()| alike(&text, out))
    }

    #[name("__copy__")]
    #[name("__deepcopy__")]
    fn copy(this: Value, _memo: Option<&Value>) -> Value {
        this
    }

    fn __repr__(cx: &mut Cx, this: This) -> Result<String> {
        let ([start, end], whole) = (this.spans[0], this.text(cx, this.spans[0]).into());
        Ok(format!("<re.Match object; span=({start}, {end}), match={:.50}>", protocol::repr(cx, &whole)?.lossy()))
    }
}

#[builtins]
impl Getters {
    fn string(this: This) -> Value {
        this.subject.clone()
    }

    fn re(this: This) -> Native<Pattern> {
        this.pattern.clone()
    }

    fn pos(this: This) -> usize {
        this.limits[0]
    }

    fn endpos(this: This) -> usize {
        this.limits[1]
    }

    fn regs(this: This) -> Tuple {
        this.spans.iter().map(|&span| Tuple::new(span)).collect()
    }

    fn lastindex(this: This) -> Option<usize> {
        this.last_group.try_into().ok()
    }

    fn lastgroup(this: This) -> Option<Value> {
        this.pattern.names_by_number.get(this.last_group as usize).cloned()
    }
}
