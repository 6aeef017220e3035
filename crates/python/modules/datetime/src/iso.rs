//! Reading the forms of ISO 8601 that `fromisoformat` takes.

use crate::calendar;
use crate::clock::{self, Clock};
use crate::{delta, timezone};
use creole_heap::Value;
use creole_python_runtime::{bail, protocol, unbox};
use creole_vm::{Cx, Result};

pub fn parse<T>(cx: &mut Cx, given: &Value, read: impl FnOnce(&[u8]) -> Option<T>) -> Result<T> {
    match unbox(given).as_str().map(|text| read(text)) {
        Some(Some(found)) => Ok(found),
        Some(None) => bail!(cx, VALUE_ERROR, "Invalid isoformat string: {}", protocol::repr(cx, given)?),
        None => bail!(cx, TYPE_ERROR, "fromisoformat: argument must be str"),
    }
}

fn count_digits(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_digit()).count()
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn skip(&mut self, prefix: &str) -> bool {
        self.0.strip_prefix(prefix.as_bytes()).map(|rest| self.0 = rest).is_some()
    }

    /// A number with so many digits, after a prefix. Nothing is taken unless both are there.
    fn number(&mut self, prefix: &str, length: usize) -> Option<i64> {
        let (digits, rest) = self.0.strip_prefix(prefix.as_bytes())?.split_at_checked(length)?;
        let number =
            digits.iter().try_fold(0, |sum, &digit| Some(sum * 10 + i64::from(char::from(digit).to_digit(10)?)))?;
        self.0 = rest;
        Some(number)
    }

    /// Hours, and as many of the smaller units as follow. A space may end them, unless it cuts a fraction short.
    fn units(&mut self) -> Option<[i64; 4]> {
        let mut units = [self.number("", 2)?, 0, 0, 0];
        let separator = if self.0.starts_with(b":") { ":" } else { "" };
        let found =
            (1..=2).take_while(|&index| self.number(separator, 2).map(|it| units[index] = it).is_some()).count();
        if found == 2 && (self.skip(".") || self.skip(",")) {
            let length = Some(count_digits(self.0)).filter(|&length| length > 0)?;
            units[3] = self.number("", length.min(6))? * 10_i64.pow(6 - length.min(6) as u32);
            self.0 = &self.0[length.saturating_sub(6)..];
            if length < 6 {
                return Some(units);
            }
        }
        if matches!(self.0, [b' ', b'+' | b'-' | b'Z', ..]) {
            self.skip(" ");
        }
        Some(units)
    }
}

/// A year, a month and a day, which may not exist.
pub fn date(text: &[u8]) -> Option<[i64; 3]> {
    let mut reader = Reader(text);
    let (year, separator) = (reader.number("", 4)?, if reader.skip("-") { "-" } else { "" });
    let fields = match reader.number("W", 2) {
        Some(week) => {
            let weekday = Some(reader.number(separator, 1).unwrap_or(1)).filter(|day| (1..=7).contains(day))?;
            calendar::split(calendar::monday(year, week).filter(|_| year > 0)? + weekday - 1)
        }
        None => [year, reader.number("", 2)?, reader.number(separator, 2)?],
    };
    reader.0.is_empty().then_some(fields)
}

/// A time as it is written, which may not exist.
#[derive(Clone, Copy, Default)]
pub struct Written {
    units: [i64; 4],
    ahead: Option<i64>,
}

impl Written {
    pub fn ends_day(self) -> bool {
        self.units[0] == 24
    }

    /// The time and its zone.
    pub fn resolve(self, cx: &mut Cx) -> Result<(Clock, Value)> {
        let zone = self.ahead.map(|ahead| delta::small(cx, ahead)).map(|it| timezone::new(cx, it, None)).transpose()?;
        match self.units {
            [24, 0, 0, 0] => Ok((Clock::default(), zone.into())),
            [24, ..] => bail!(cx, VALUE_ERROR, "minute, second, and microsecond must be 0 when hour is 24"),
            units => Ok((Clock::new(cx, units, 0)?, zone.into())),
        }
    }
}

pub fn time(text: &[u8]) -> Option<Written> {
    let mut reader = Reader(text);
    let (units, is_behind) = (reader.units()?, reader.skip("-"));
    let ahead = if is_behind || reader.skip("+") {
        Some(clock::length(reader.units()?) * if is_behind { -1 } else { 1 })
    } else {
        reader.skip("Z").then_some(0)
    };
    reader.0.is_empty().then_some(Written { units, ahead })
}

/// Any character may part the two, even a digit, so a week's date ends where that leaves a time its pairs of digits.
pub fn date_and_time(text: &[u8]) -> Option<([i64; 3], Written)> {
    let length = match text.get(4..)? {
        [b'-', b'W', _, _, b'-', rest @ ..] if count_digits(rest) < 2 => 10,
        [b'-', b'W', ..] => 8,
        [b'-', ..] => 10,
        [b'W', rest @ ..] if count_digits(rest) < 4 => 5 + count_digits(rest),
        [b'W', rest @ ..] => 8 - count_digits(rest) % 2,
        _ => 8,
    };
    let (day, rest) = text.split_at_checked(length)?;
    let Some((_, rest)) = rest.split_first() else { return Some((date(day)?, Written::default())) };
    Some((date(day)?, time(&rest[rest.iter().position(|byte| byte & 0xC0 != 0x80)?..])?))
}
