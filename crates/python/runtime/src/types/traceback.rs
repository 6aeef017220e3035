//! Tracebacks. An exception keeps a list of places, and the objects for them are made when a program asks.

use super::exception_fields::{field, set_field};
use super::frame::{self, Frame};
use crate::{TypeDef, bail};
use creole_heap::{HashMap, Locked, Native, Trace, Tuple, Value};
use creole_vm::{Cx, Result, Thrown, TraceEntry, builtins};

/// The field with the last traceback that was made, and the number of places that it covers.
const MADE: &str = ".traceback";

#[derive(Trace)]
pub struct Traceback {
    frame: Native<Frame>,
    entry: TraceEntry,
    offset: i64,
    line: i64,
    next: Locked<Option<This>>,
}

pub static TRACEBACK: TypeDef = TypeDef {
    methods: &[Methods::BUILTINS],
    getters: &[Getters::BUILTINS],
    setters: &[Setters::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Traceback>("traceback")
};

type This = Native<Traceback>;

fn chain(cx: &Cx, first: Option<This>) -> impl Iterator<Item = This> {
    std::iter::successors(first, |link| link.next.cloned(cx))
}

fn optional(cx: &mut Cx, value: &Value, complaint: &str) -> Result<Option<This>> {
    match value.as_object().and_then(|object| object.native()) {
        None if !value.is_null() => bail!(cx, TYPE_ERROR, "{complaint}"),
        traceback => Ok(traceback),
    }
}

pub fn of(cx: &mut Cx, thrown: &Thrown) -> Option<This> {
    let made = field(cx, thrown, MADE).and_then(|made| made.as_tuple().cloned());
    let (mut last, covered) =
        made.map_or((None, 0), |made| (made[0].as_object().and_then(|it| it.native()), made[1].bits() as usize));
    let (places, mut variables) =
        (thrown.unwound.get(cx).get(covered..).unwrap_or_default().to_vec(), HashMap::default());
    let mut kept = thrown.variables.replace(cx, Vec::new()).into_iter();
    while let Some((place, entry)) =
        kept.next().and_then(|it| Some((it.bits() as usize, *thrown.unwound.get(cx).get(it.bits() as usize)?)))
    {
        variables.insert(place, kept.by_ref().take(entry.code.proto.locals.len()).collect::<Vec<_>>());
    }
    for (place, &entry) in (covered..).zip(&places).filter(|(_, entry)| !entry.code.proto.flags.internal) {
        let has_ended = place + 1 < covered + places.len();
        let variables = variables.remove(&place).or(has_ended.then(Vec::new));
        let frame = Frame::unwound(cx, entry, variables, last.as_ref().map(|link: &This| &link.frame));
        let (offset, line) = (frame::instruction_offset(entry) as i64, entry.position().line.into());
        last = Some(TRACEBACK.make(cx, Traceback { frame, entry, offset, line, next: Locked::new(last) }));
    }
    if !places.is_empty() {
        set_field(cx, thrown, MADE, Tuple::new([Value::from(last.clone()), (covered + places.len()).into()]));
    }
    last
}

pub fn set(cx: &mut Cx, thrown: &Thrown, traceback: &Value) -> Result<()> {
    optional(cx, traceback, "__traceback__ must be a traceback or None").map(|first| replace(cx, thrown, first))
}

fn replace(cx: &mut Cx, thrown: &Thrown, first: Option<This>) {
    let mut entries: Vec<_> = chain(cx, first.clone()).map(|link| link.entry).collect();
    entries.reverse();
    set_field(cx, thrown, MADE, Tuple::new([Value::from(first), entries.len().into()]));
    thrown.unwound.set(cx, entries);
    thrown.variables.set(cx, Vec::new());
}

/// Leaves out the places that a test picks.
pub(crate) fn omit(cx: &mut Cx, thrown: &Thrown, is_left_out: impl Fn(&TraceEntry) -> bool) {
    let (first, mut next) = (of(cx, thrown), None);
    let kept: Vec<_> = chain(cx, first).filter(|link| !is_left_out(&link.entry)).collect();
    for link in kept.into_iter().rev() {
        link.next.set(cx, next);
        next = Some(link);
    }
    replace(cx, thrown, next);
}

#[builtins]
impl Methods {
    fn __new__(
        cx: &mut Cx,
        _class: &Value,
        tb_next: &Value,
        tb_frame: Native<Frame>,
        tb_lasti: i64,
        tb_lineno: i64,
    ) -> Result<This> {
        let (next, entry) = (
            Locked::new(optional(cx, tb_next, "expected traceback object or None")?),
            TraceEntry { code: tb_frame.code(), pc: 0 },
        );
        Ok(TRACEBACK.make(cx, Traceback { frame: tb_frame, entry, offset: tb_lasti, line: tb_lineno, next }))
    }

    fn __dir__(_this: This) -> creole_heap::List {
        ["tb_frame", "tb_next", "tb_lasti", "tb_lineno"].into_iter().collect()
    }
}

#[builtins]
impl Getters {
    fn tb_next(cx: &mut Cx, this: This) -> Option<This> {
        this.next.cloned(cx)
    }

    fn tb_frame(this: This) -> Native<Frame> {
        this.frame.clone()
    }

    fn tb_lineno(this: This) -> i64 {
        this.line
    }

    fn tb_lasti(this: This) -> i64 {
        this.offset
    }
}

#[builtins]
impl Setters {
    fn tb_next(cx: &mut Cx, this: This, next: &Value) -> Result<()> {
        let next = optional(cx, next, "expected traceback object or None")?;
        if chain(cx, next.clone()).any(|link| link.object() == this.object()) {
            bail!(cx, VALUE_ERROR, "traceback loop detected");
        }
        this.next.set(cx, next);
        Ok(())
    }
}
