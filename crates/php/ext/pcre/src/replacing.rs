//! Replacing matches.

use crate::matching::groups;
use crate::pattern::{Matches, pattern};
use creole_heap::{Array, KeyRef, Str, Value};
use creole_pcre2::Found;
use creole_php_runtime::{Callable, callable, convert, errors};
use creole_php_support::text::{Scanner, append};
use creole_php_support::{Texts, assign, resolved};
use creole_vm::{Cx, Reference, Result, builtins};

enum Replacement<'a> {
    Template(Str),
    Callback(&'a Callable, i64),
}

/// The group that `\1`, `$1` or `${1}` names, if one of them comes next.
fn group_number(template: &mut Scanner<'_>) -> Option<usize> {
    let mut ahead = *template;
    let is_braced = ahead.byte() == Some(b'$') && ahead.eat(b'{');
    let number = ahead.digits(2, 10).filter(|_| !is_braced || ahead.eat(b'}'))?;
    *template = ahead;
    Some(number as usize)
}

fn expand(result: &mut Str, template: &[u8], subject: &[u8], found: &Found<'_>) {
    let mut template = Scanner::new(template);
    loop {
        result.push(template.take_while(|byte| byte != b'\\' && byte != b'$'));
        match (group_number(&mut template), template.rest) {
            (Some(group), _) => {
                result.push(found.group(group).and_then(|range| subject.get(range)).unwrap_or_default())
            }
            (_, []) => return,
            (_, [b'\\', byte @ (b'\\' | b'$'), rest @ ..] | [byte, rest @ ..]) => {
                result.push([*byte]);
                template.rest = rest;
            }
        }
    }
}

fn replace(
    cx: &mut Cx,
    source: &Str,
    replacement: &Replacement<'_>,
    subject: Str,
    limit: i64,
    count: &mut i64,
) -> Result<Option<Str>> {
    let Some(pattern) = pattern(cx, source)? else { return Ok(None) };
    let (mut search, mut result, mut copied) = (Matches::new(cx, &pattern, &subject, 0), None, 0);
    for _ in 0..limit as u64 {
        let step = search.next(|found, whole| {
            let result = result.get_or_insert_with(|| Str::with_capacity(subject.len() + 16));
            result.push(&subject[std::mem::replace(&mut copied, whole.end)..whole.start]);
            match replacement {
                Replacement::Template(template) => (expand(result, template, &subject, found), None).1,
                Replacement::Callback(callback, flags) => Some((callback, groups(&pattern, &subject, found, *flags))),
            }
        });
        match (step, &mut result) {
            (None, _) => break,
            (Some(Some((callback, groups))), Some(result)) => {
                let text = callback.call(cx, &[groups.into()]).and_then(|text| convert::to_string(cx, &text))?;
                append(cx, result, &text)?;
            }
            _ => cx.reserve(0, 0)?,
        }
        *count += 1;
    }
    result.iter_mut().for_each(|result| result.push(&subject[copied..]));
    Ok(search.finish(cx, result.unwrap_or_else(|| subject.clone())))
}

/// Applies each pattern in turn. With `filters`, a subject that nothing matches is left out.
fn replace_all(
    cx: &mut Cx,
    steps: &[(Str, Replacement<'_>)],
    subject: &Texts,
    limit: i64,
    count: Option<Reference>,
    filters: bool,
) -> Result<Value> {
    let mut total = 0;
    let result = subject.map(cx, |cx, subject| {
        let before = total;
        let step = |text: Option<Str>, (source, replacement): &(Str, _)| {
            text.map_or(Ok(None), |text| replace(cx, source, replacement, text, limit, &mut total))
        };
        Ok(steps.iter().try_fold(Some(subject), step)?.filter(|_| !filters || total > before))
    })?;
    assign(cx, count.as_ref(), total);
    Ok(result)
}

fn templates(cx: &mut Cx, patterns: &Texts, templates: &Texts) -> Result<Vec<(Str, Replacement<'static>)>> {
    if let (Texts::One(_), Texts::Many(_)) = (patterns, templates) {
        return Err(errors::argument_error(
            cx,
            "TypeError",
            0,
            "must be of type array when argument #2 ($replacement) is an array, string given",
        ));
    }
    let mut templates = templates.padded();
    patterns
        .values()
        .map(|source| {
            Ok((
                convert::to_string(cx, &source)?,
                Replacement::Template(convert::to_string(cx, &templates.next().into())?),
            ))
        })
        .collect()
}

#[builtins]
impl Functions {
    fn preg_replace(
        cx: &mut Cx,
        pattern: Texts,
        replacement: Texts,
        subject: Texts,
        #[default(-1)] limit: i64,
        count: Option<Reference>,
    ) -> Result<Value> {
        templates(cx, &pattern, &replacement).and_then(|steps| replace_all(cx, &steps, &subject, limit, count, false))
    }

    fn preg_filter(
        cx: &mut Cx,
        pattern: Texts,
        replacement: Texts,
        subject: Texts,
        #[default(-1)] limit: i64,
        count: Option<Reference>,
    ) -> Result<Value> {
        templates(cx, &pattern, &replacement).and_then(|steps| replace_all(cx, &steps, &subject, limit, count, true))
    }

    fn preg_replace_callback(
        cx: &mut Cx,
        pattern: Texts,
        callback: Callable,
        subject: Texts,
        #[default(-1)] limit: i64,
        count: Option<Reference>,
        #[default(0)] flags: i64,
    ) -> Result<Value> {
        let steps = pattern
            .values()
            .map(|source| Ok((convert::to_string(cx, &source)?, Replacement::Callback(&callback, flags))));
        steps.collect::<Result<Vec<_>>>().and_then(|steps| replace_all(cx, &steps, &subject, limit, count, false))
    }

    fn preg_replace_callback_array(
        cx: &mut Cx,
        pattern: Array,
        subject: Texts,
        #[default(-1)] limit: i64,
        count: Option<Reference>,
        #[default(0)] flags: i64,
    ) -> Result<Value> {
        let mut callbacks = Vec::new();
        for (source, callback) in pattern.iter() {
            let KeyRef::Str(source) = source else {
                return Err(errors::argument_error(cx, "TypeError", 0, "must contain only string patterns as keys"));
            };
            let callback = callable::resolve(cx, &resolved(cx, callback))?;
            callbacks.push((
                source,
                Callable(
                    callback
                        .map_err(|_| errors::argument_error(cx, "TypeError", 0, "must contain only valid callbacks"))?,
                ),
            ));
        }
        let steps: Vec<_> = callbacks
            .iter()
            .map(|(source, callback)| (Str::clone(source), Replacement::Callback(callback, flags)))
            .collect();
        replace_all(cx, &steps, &subject, limit, count, false)
    }
}
