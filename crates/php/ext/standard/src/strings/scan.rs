//! `sscanf`.

use super::Mask;
use creole_heap::{Array, Str, Value};
use creole_php_runtime::{convert, throw_error};
use creole_php_support::text::{Scanner, is_space};
use creole_vm::{Cx, Result, builtins};

/// The most values that a format may number when no variables are given.
const MOST_NUMBERED: usize = 255;

enum Directive {
    Space,
    Literal(u8),
    Field { letter: u8, width: usize, set: Mask, target: Option<usize> },
}

fn set(format: &mut Scanner<'_>) -> Option<Mask> {
    let (is_negated, mut mask) = (format.eat(b'^'), Mask::default());
    let end = 1 + format.rest.get(1..)?.iter().position(|&byte| byte == b']')?;
    let mut list = &format.take(end + 1)?[..end];
    while let Some((&first, rest)) = list.split_first() {
        let (last, rest) = if let [b'-', last, rest @ ..] = rest { (*last, rest) } else { (first, rest) };
        (first.min(last)..=first.max(last)).for_each(|byte| mask.add(byte));
        list = rest;
    }
    Some(if is_negated { Mask(mask.0.map(|bits| !bits)) } else { mask })
}

/// The directives, and how many values they fill.
fn parse(format: &[u8], variables: usize) -> std::result::Result<(Vec<Directive>, usize), String> {
    let (mut format, mut directives, mut uses, mut numbering) =
        (Scanner::new(format), Vec::new(), vec![0; variables], None);
    let mut next = 0;
    while let Some(byte) = format.byte_if(|byte| byte != 0) {
        if byte != b'%' || format.eat(b'%') {
            directives.push(if is_space(byte) { Directive::Space } else { Directive::Literal(byte) });
            continue;
        }
        let (is_kept, mut ahead) = (!format.eat(b'*'), format);
        let position = ahead.number().filter(|_| is_kept && ahead.eat(b'$')).inspect(|_| format = ahead);
        if is_kept && *numbering.get_or_insert(position.is_some()) != position.is_some() {
            return Err("cannot mix \"%\" and \"%n$\" conversion specifiers".into());
        }
        let target = is_kept.then(|| position.map_or(next, |position| (position as usize).wrapping_sub(1)));
        match target {
            Some(target) if position.is_some() && target >= if variables > 0 { variables } else { MOST_NUMBERED } => {
                return Err("\"%n$\" argument index out of range".into());
            }
            Some(target) if variables > 0 && target >= variables => {
                return Err("Different numbers of variable names and field specifiers".into());
            }
            Some(target) => {
                uses.resize(uses.len().max(target + 1), 0);
                uses[target] += 1;
                next += 1;
            }
            None => {}
        }
        let width = format.number().unwrap_or(0) as usize;
        format.byte_if(|byte| b"lLh".contains(&byte));
        let (letter, set) = match format.byte().unwrap_or(0) {
            b'[' => (b'[', set(&mut format).ok_or("Unmatched [ in format string")?),
            letter if b"ndDioxXufeEgsc".contains(&letter) => (letter, Mask::default()),
            letter => {
                return Err(format!(
                    "Bad scan conversion character \"{}\"",
                    if letter == 0 { "\\0".into() } else { char::from(letter).to_string() }
                ));
            }
        };
        directives.push(Directive::Field { letter, width, set, target });
    }
    match uses.iter().find(|&&count| count > 1 || (count == 0 && variables > 0)) {
        Some(0) => Err("Variable is not assigned by any conversion specifiers".into()),
        Some(_) => Err("Variable is assigned by multiple \"%n$\" conversion specifiers".into()),
        None => Ok((directives, uses.len())),
    }
}

fn integer(input: &mut Scanner<'_>, letter: u8) -> Option<Value> {
    let is_negative = input.minus();
    let has_prefix = matches!(input.rest, [b'0', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit());
    let radix = match letter {
        b'x' | b'X' | b'i' if has_prefix => input.take(2).map(|_| 16)?,
        b'x' | b'X' => 16,
        b'i' if input.peek() == Some(b'0') => 8,
        b'o' => 8,
        _ => 10,
    };
    let digits = input
        .take_while(|byte| char::from(byte).is_digit(radix))
        .iter()
        .filter_map(|&byte| char::from(byte).to_digit(radix));
    let magnitude = digits.map(i128::from).reduce(|number, digit| (number * i128::from(radix) + digit).min(1 << 64))?;
    let number = if is_negative { -magnitude } else { magnitude };
    Some(match if magnitude == 1 << 64 { u64::MAX } else { number as u64 } {
        unsigned if letter == b'u' => i64::try_from(unsigned).map_or_else(|_| unsigned.to_string().into(), Value::int),
        _ => (number.clamp(i64::MIN.into(), i64::MAX.into()) as i64).into(),
    })
}

fn float(input: &mut Scanner<'_>) -> Option<Value> {
    let start = input.rest;
    input.minus();
    input.number().or(input.eat(b'.').then(|| input.number()).flatten())?;
    let mut ahead = *input;
    if ahead.eat_word("e") && (ahead.minus(), ahead.number()).1.is_some() {
        *input = ahead;
    }
    convert::numeric(&start[..start.len() - input.rest.len()]).map(|number| convert::as_float(&number).into())
}

/// Gives the values, or assigns them to the variables and gives their number.
pub fn scan(cx: &mut Cx, text: &[u8], format: &[u8], variables: &[Value]) -> Result<Value> {
    let (directives, total) = parse(format, variables.len()).map_err(|why| throw_error(cx, "ValueError", why))?;
    let text = text.split(|&byte| byte == 0).next().unwrap_or_default();
    let (mut input, mut values, mut count, mut ran_out) = (Scanner::new(text), vec![Value::NULL; total], 0, false);
    for directive in directives {
        if matches!(directive, Directive::Space)
            || matches!(directive, Directive::Field { letter, .. } if !b"nc[".contains(&letter))
        {
            input.take_while(is_space);
        }
        let (target, value) = match directive {
            Directive::Space => continue,
            Directive::Field { letter: b'n', target, .. } => (target, Some((text.len() - input.rest.len()).into())),
            _ if input.peek().is_none() => {
                ran_out = true;
                break;
            }
            Directive::Literal(byte) if input.eat(byte) => continue,
            Directive::Literal(_) => break,
            Directive::Field { letter, width, set, target } => {
                let width = if width > 0 {
                    width
                } else if letter == b'c' {
                    1
                } else {
                    usize::MAX
                }
                .min(input.rest.len());
                let mut field =
                    Scanner::new(&input.rest[..if b"sc[".contains(&letter) { width } else { width.min(63) }]);
                let before = field.rest.len();
                let value = match letter {
                    b's' | b'c' => Some(Str::new(field.take_while(|byte| !is_space(byte))).into()),
                    b'[' => Some(Str::new(field.take_while(|byte| set.has(byte))))
                        .filter(|text| !text.is_empty())
                        .map(Value::from),
                    b'f' | b'e' | b'E' | b'g' => float(&mut field),
                    _ => integer(&mut field, letter),
                };
                input.take(before - field.rest.len());
                ran_out = value.is_none() && input.peek().is_none();
                (target, value)
            }
        };
        let Some(value) = value else { break };
        match target.map(|target| (target, variables.get(target).and_then(Value::as_cell))) {
            Some((_, Some(variable))) => variable.set(cx, value),
            Some((target, None)) => values[target] = value,
            None => {}
        }
        count += 1;
    }
    Ok(match (ran_out && count == 0, variables) {
        (true, []) => Value::NULL,
        (true, _) => Value::int(-1),
        (false, []) => Array::from_iter(values).into(),
        (false, _) => Value::int(count),
    })
}

#[builtins]
impl Functions {
    #[rest_by_reference]
    fn sscanf(cx: &mut Cx, string: Str, format: Str, vars: &[Value]) -> Result<Value> {
        scan(cx, &string, &format, vars)
    }
}
