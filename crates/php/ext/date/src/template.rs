//! Reading dates in a given format.

use crate::civil::{Civil, WEEKDAYS};
use crate::parsed::{DAY, HOUR, MICRO, MINUTE, MONTH, Parsed, SECOND, Search, YEAR};
use crate::phrases::{fraction, full_year, month_number, position_by_name};
use crate::zone::Zone;
use creole_php_support::text::Scanner;

const SEPARATORS: &[u8] = b";:/.,-()";

struct Reader<'a> {
    input: Scanner<'a>,
    format: Scanner<'a>,
    parsed: Parsed,
    length: usize,
    allows_rest: bool,
    /// Whether the fields that are not given are those of 1970's first moment.
    resets: bool,
}

impl<'a> Reader<'a> {
    fn position(&self) -> usize {
        self.length - self.input.rest.len()
    }

    /// The next digits, if there are that many. Anything before them is reported and skipped.
    fn digits(&mut self, fewest: usize, most: usize) -> Option<&'a [u8]> {
        let position = self.position();
        if !self.input.take_while(|byte| !byte.is_ascii_digit()).is_empty() {
            self.parsed.errors.push((position, "Unexpected data found."));
        }
        Some(self.input.take_up_to(most, |byte| byte.is_ascii_digit())).filter(|digits| digits.len() >= fewest)
    }

    fn number(&mut self, fewest: usize, most: usize) -> Option<i64> {
        Scanner::new(self.digits(fewest, most)?).number()
    }

    fn signed(&mut self) -> Option<i64> {
        let sign = if self.input.minus() { -1 } else { 1 };
        self.number(1, 19).map(|size| sign * size)
    }

    fn word(&mut self) -> &'a [u8] {
        self.input.take_while(|byte| byte.is_ascii_alphabetic())
    }

    fn read(&mut self, letter: u8) -> Result<(), &'static str> {
        let (field, value) = match letter {
            b'd' | b'j' => (DAY, self.number(1, 2).ok_or("A two digit day could not be found")?),
            b'm' | b'n' => (MONTH, self.number(1, 2).ok_or("A two digit month could not be found")?),
            b'M' | b'F' => (MONTH, month_number(self.word()).ok_or("A textual month could not be found")?),
            b'y' => (YEAR, full_year(self.number(1, 2).ok_or("A two digit year could not be found")?)),
            b'Y' => (YEAR, self.number(4, 4).ok_or("A four digit year could not be found")?),
            b'x' | b'X' => (YEAR, self.signed().ok_or("An expanded digit year could not be found")?),
            b'G' | b'H' => (HOUR, self.number(1, 2).ok_or("A two digit hour could not be found")?),
            b'g' | b'h' => {
                let hour = self.number(1, 2).ok_or("A two digit hour could not be found")?;
                (HOUR, Some(hour).filter(|&hour| hour <= 12).ok_or("Hour cannot be higher than 12")?)
            }
            b'a' | b'A' => {
                let hour = self.parsed.fields[HOUR].ok_or("Meridian can only come after an hour has been found")?;
                let half = ["am", "pm", "a.m.", "p.m."]
                    .iter()
                    .position(|half| self.input.eat_word(half))
                    .ok_or("A meridian could not be found")?;
                (
                    HOUR,
                    Some(hour).filter(|&hour| hour <= 12).ok_or("Hour cannot be higher than 12")? % 12
                        + half as i64 % 2 * 12,
                )
            }
            b'i' => (MINUTE, self.number(2, 2).ok_or("A two digit minute could not be found")?),
            b's' => (SECOND, self.number(2, 2).ok_or("A two digit second could not be found")?),
            b'u' => (MICRO, fraction(self.digits(1, 6).ok_or("A six digit microsecond could not be found")?)),
            b'v' => (MICRO, fraction(self.digits(1, 3).ok_or("A three digit millisecond could not be found")?)),
            b'z' => {
                let year =
                    self.parsed.fields[YEAR].ok_or("A 'day of year' can only come after a year has been found")?;
                let date =
                    Civil::date(year, 1, 1 + self.number(1, 3).ok_or("A three digit day-of-year could not be found")?)
                        .normal();
                (self.parsed.fields[YEAR], self.parsed.fields[MONTH]) = (Some(date.year), Some(date.month));
                (DAY, date.day)
            }
            _ => return self.read_other(letter),
        };
        self.parsed.fields[field] = Some(value);
        Ok(())
    }

    fn read_other(&mut self, letter: u8) -> Result<(), &'static str> {
        let check = |holds: bool, problem| if holds { Ok(()) } else { Err(problem) };
        match letter {
            b'D' | b'l' => {
                let weekday = position_by_name(&WEEKDAYS, self.word()).ok_or("A textual day could not be found")?;
                (self.parsed.relative().weekday, self.parsed.relative().search) = (Some(weekday), Search::FromToday);
            }
            b'S' => check(
                ["st", "nd", "rd", "th"].iter().any(|suffix| self.input.eat_word(suffix)),
                "A two digit suffix could not be found",
            )?,
            b'U' => {
                let seconds = self.signed().ok_or("A unix timestamp could not be found")?;
                self.parsed.fields[..MICRO]
                    .copy_from_slice(&Civil::from_seconds(seconds, 0).fields().map(Some)[..MICRO]);
                self.parsed.zone = Some(Zone::Offset(0));
            }
            b'e' | b'P' | b'p' | b'T' | b'O' => {
                self.parsed.zone =
                    Some(Zone::read(&mut self.input).ok_or("The timezone could not be found in the database")?)
            }
            b' ' => {
                while self.input.eat(b' ')
                    || self.input.eat(b'\t')
                    || self.input.eat_text("\u{A0}")
                    || self.input.eat_text("\u{202F}")
                {}
            }
            b'#' => check(
                self.input.byte_if(|byte| SEPARATORS.contains(&byte)).is_some(),
                "The separation symbol ([;:/.,-]) could not be found",
            )?,
            b'!' => (self.parsed.fields, self.parsed.zone, self.resets) = ([None; 7], None, true),
            b'|' => self.resets = true,
            b'+' => self.allows_rest = true,
            b'?' => _ = self.input.byte(),
            b'*' => {
                _ = (
                    self.input.byte(),
                    self.input.take_while(|byte| !byte.is_ascii_digit() && !b" \t.,:;/-".contains(&byte)),
                )
            }
            b'\\' => check(
                self.input.eat(self.format.byte().ok_or("Escaped character expected")?),
                "The escaped character could not be found",
            )?,
            _ if SEPARATORS.contains(&letter) => {
                check(self.input.eat(letter), "The separation symbol could not be found")?
            }
            _ => check(self.input.byte() == Some(letter), "The format separator does not match")?,
        }
        Ok(())
    }
}

pub fn parse(format: &[u8], text: &[u8]) -> Parsed {
    let mut reader = Reader {
        input: Scanner::new(text),
        format: Scanner::new(format),
        parsed: Parsed::default(),
        length: text.len(),
        allows_rest: false,
        resets: false,
    };
    while let Some(letter) = reader.format.byte() {
        let position = reader.position();
        if position == text.len() && !b"!|+*".contains(&letter) {
            reader.parsed.errors.push((position, "Not enough data available to satisfy format"));
            break;
        } else if let Err(problem) = reader.read(letter) {
            reader.parsed.errors.push((position, problem));
            if letter == b'z' {
                return reader.parsed;
            }
        }
    }
    let (position, Reader { mut parsed, allows_rest, resets, .. }) = (reader.position(), reader);
    if position < text.len() {
        if allows_rest { &mut parsed.warnings } else { &mut parsed.errors }.push((position, "Trailing data"));
    }
    let has_time = parsed.fields[HOUR..].iter().any(Option::is_some);
    let defaults = parsed.fields.iter_mut().zip(Civil::date(1970, 1, 1).fields()).enumerate();
    defaults
        .filter(|(at, _)| resets || (has_time && *at >= HOUR))
        .for_each(|(_, (field, default))| _ = field.get_or_insert(default));
    parsed.check(position);
    parsed
}
