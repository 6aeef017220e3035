//! Reading dates in free form.

use crate::civil::{Civil, MONTHS, WEEKDAYS};
use crate::grammar::{PARTS, PHRASES, Phrase};
use crate::parsed::{DAY, HOUR, MICRO, MINUTE, MONTH, Parsed, SECOND, Search, YEAR};
use crate::zone::Zone;
use creole_pcre2::{ANCHORED, CASELESS, DUPLICATE_NAMES, Regex, Searcher, Subject};
use creole_php_support::text::Scanner;
use creole_vm::Cx;
use std::cell::{OnceCell, RefCell};

struct Compiled {
    regex: Regex,
    /// Each group's number and letter.
    groups: Vec<(usize, u8)>,
}

struct Grammar {
    phrases: [OnceCell<Compiled>; PHRASES.len()],
    searcher: RefCell<Searcher>,
}

impl Default for Grammar {
    fn default() -> Self {
        Self { phrases: std::array::from_fn(|_| OnceCell::new()), searcher: RefCell::default() }
    }
}

fn compile(pattern: &str) -> Compiled {
    let pattern = PARTS.iter().fold(pattern.to_owned(), |pattern, (name, part)| pattern.replace(name, part));
    let regex =
        Regex::new(pattern.as_bytes(), ANCHORED | CASELESS | DUPLICATE_NAMES, false).expect("the grammar compiles");
    Compiled { groups: regex.names().into_iter().map(|(group, name)| (group, name[0])).collect(), regex }
}

struct Match<'a> {
    phrase: Phrase,
    length: usize,
    groups: Vec<(u8, &'a [u8])>,
}

impl Grammar {
    fn longest<'a>(&self, text: &'a [u8]) -> Option<Match<'a>> {
        let (mut best, mut searcher) = (None::<Match<'_>>, self.searcher.borrow_mut());
        for (&(phrase, pattern), compiled) in PHRASES.iter().zip(&self.phrases) {
            let Compiled { regex, groups } = compiled.get_or_init(|| compile(pattern));
            let Ok(Some(found)) = searcher.find(regex, Subject::Bytes(text), 0, false) else { continue };
            let length = found.group(0)?.end;
            if best.as_ref().is_none_or(|best| length > best.length) {
                best = Some(Match {
                    phrase,
                    length,
                    groups: groups
                        .iter()
                        .filter_map(|&(group, letter)| Some((letter, &text[found.group(group)?])))
                        .collect(),
                });
            }
            if length == text.len() {
                break;
            }
        }
        best
    }
}

/// The position of the name that starts with the same three letters.
pub fn position_by_name(names: &[&str], word: &[u8]) -> Option<i64> {
    (0..)
        .zip(names)
        .find(|(_, name)| word.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(&name.as_bytes()[..3])))
        .map(|it| it.0)
}

pub fn month_number(word: &[u8]) -> Option<i64> {
    let roman = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"]
        .iter()
        .position(|it| word.eq_ignore_ascii_case(it.as_bytes()));
    position_by_name(&MONTHS, word).or(roman.map(|at| at as i64)).map(|at| at + 1)
}

/// The microseconds in the digits after a point.
pub fn fraction(digits: &[u8]) -> i64 {
    (0..6).fold(0, |micro, at| micro * 10 + digits.get(at).map_or(0, |digit| i64::from(digit - b'0')))
}

pub fn full_year(year: i64) -> i64 {
    year + if year < 70 { 2000 } else { 1900 }
}

impl Match<'_> {
    fn text(&self, letter: u8) -> Option<&[u8]> {
        self.groups.iter().find(|(own, _)| *own == letter).map(|(_, text)| *text)
    }

    fn word(&self, letter: u8) -> String {
        String::from_utf8_lossy(self.text(letter).unwrap_or_default()).to_lowercase()
    }

    fn number(&self, letter: u8) -> Option<i64> {
        let mut digits = Scanner::new(self.text(letter)?);
        let minuses = digits.take_while(|byte| b"+- \t".contains(&byte)).iter().filter(|&&byte| byte == b'-').count();
        let size = std::str::from_utf8(digits.rest).ok()?.parse::<i128>().ok()?;
        i64::try_from(if minuses % 2 == 1 { -size } else { size }).ok()
    }

    fn amount(&self) -> i64 {
        let ordinals = [
            "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eight", "ninth", "tenth", "eleventh",
            "twelfth",
        ];
        let word = self.word(b'n');
        self.number(b'n')
            .or(position_by_name(&ordinals, word.as_bytes()).filter(|_| word != "this").map(|at| at + 1))
            .unwrap_or(match &word[..] {
                "this" => 0,
                "next" => 1,
                _ => -1,
            })
    }

    fn hour(&self) -> Option<i64> {
        self.number(b'h').map(|hour| {
            self.text(b'a').map_or(hour, |half| hour % 12 + if half.eq_ignore_ascii_case(b"p") { 12 } else { 0 })
        })
    }
}

type Applied = Result<(), &'static str>;

impl Parsed {
    fn set_time(&mut self, hour: i64, minute: i64) -> Applied {
        if self.times > 0 {
            return Err("Double time specification");
        }
        self.clear_time();
        (self.times, self.fields[HOUR], self.fields[MINUTE]) = (1, Some(hour), Some(minute));
        Ok(())
    }

    /// Makes the time midnight, unless one has been given.
    fn default_time(&mut self) {
        if self.times == 0 {
            self.clear_time();
        }
    }

    fn set_date(&mut self, found: &Match<'_>, month: Option<i64>, day: Option<i64>) -> Applied {
        if std::mem::replace(&mut self.has_date, true) {
            return Err("Double date specification");
        }
        let year = found
            .number(b'y')
            .map(|year| if year < 100 && found.word(b'y').len() < 4 { full_year(year) } else { year });
        [(YEAR, year), (MONTH, month), (DAY, day)]
            .into_iter()
            .for_each(|(at, given)| self.fields[at] = given.or(self.fields[at]));
        Ok(())
    }

    fn set_fields(&mut self, found: &Match<'_>, position: usize) -> Applied {
        if let Some(month) = found.number(b'm').or_else(|| month_number(found.text(b'M')?)) {
            self.set_date(found, Some(month), found.number(b'd').or((found.phrase == Phrase::Month).then_some(1)))?;
        }
        if let Some(hour) = found.hour() {
            self.set_time(hour, found.number(b'i').unwrap_or(0))?;
            (self.fields[SECOND], self.fields[MICRO]) =
                (found.number(b's').or(Some(0)), found.text(b'f').map(fraction).or(Some(0)));
        }
        let Some(zone) = found.text(b'z') else { return Ok(()) };
        self.zones += 1;
        match self.zones {
            1 => {
                self.zone =
                    Some(Zone::read(&mut Scanner::new(zone)).ok_or("The timezone could not be found in the database")?)
            }
            2 => self.warnings.push((position, "Double timezone specification")),
            _ => return Err("Double timezone specification"),
        }
        Ok(())
    }

    fn add(&mut self, amount: i64, unit: &str, search: Search, keeps_time: bool) {
        let mut step = Civil::default();
        match unit.strip_suffix('s').unwrap_or(unit) {
            "m" | "msec" | "millisecond" => step.micro = 1000,
            "µ" | "µsec" | "usec" | "microsecond" => step.micro = 1,
            "sec" | "second" => step.second = 1,
            "min" | "minute" => step.minute = 1,
            "hour" => step.hour = 1,
            "day" => step.day = 1,
            "week" => step.day = 7,
            "fortnight" | "forthnight" => step.day = 14,
            "month" => step.month = 1,
            "year" => step.year = 1,
            "weekday" => self.relative().workdays = Some(amount),
            weekday => {
                (self.relative().weekday, self.relative().search) =
                    (position_by_name(&WEEKDAYS, weekday.as_bytes()), search);
                self.relative().span.day += (amount - i64::from(amount > 0)) * 7;
            }
        }
        if step == Civil::default() && !keeps_time {
            self.default_time();
        }
        self.relative().span = self.relative().span.plus(step.times(amount));
    }

    fn apply_word(&mut self, word: &str) -> Applied {
        match word {
            "now" => {}
            "ago" => {
                let relative = self.relative();
                (relative.span, relative.workdays) = (relative.span.times(-1), relative.workdays.map(|count| -count));
                relative.weekday = relative.weekday.map(|day| if day == 0 { -7 } else { -day });
            }
            "yesterday" | "tomorrow" => {
                self.default_time();
                self.relative().span.day = if word == "tomorrow" { 1 } else { -1 };
            }
            _ => {
                self.times = 0;
                self.clear_time();
                return if word == "noon" { self.set_time(12, 0) } else { Ok(()) };
            }
        }
        Ok(())
    }

    fn apply(&mut self, found: &Match<'_>, position: usize) -> Applied {
        let (amount, unit) = (found.amount(), found.word(b'u'));
        match found.phrase {
            Phrase::Fields | Phrase::Month => self.set_fields(found, position)?,
            Phrase::TimeOrYear if self.times == 1 => {
                (self.fields[YEAR], self.times) =
                    (found.hour().zip(found.number(b'i')).map(|(high, low)| high * 100 + low), 2)
            }
            Phrase::TimeOrYear => self.set_fields(found, position)?,
            Phrase::Word => self.apply_word(&unit)?,
            Phrase::Timestamp => {
                self.set_timestamp(found.number(b'n').ok_or("Number out of range")?);
                self.relative().span.micro =
                    found.text(b'f').map_or(0, fraction) * if found.word(b'n').starts_with('-') { -1 } else { 1 };
                (self.has_date, self.times, self.zones) = (false, 0, self.zones + 1);
            }
            Phrase::Edge => self.relative().edge = Some(amount.max(0)),
            Phrase::Quarter => {
                let (hour, is_past) = (found.hour().unwrap_or(0), found.word(b'n') == "back");
                self.times = 0;
                self.set_time(hour - i64::from(!is_past), if is_past { 15 } else { 45 })?;
            }
            Phrase::WeekdayOf => {
                self.add(amount, &unit, if amount >= 0 { Search::FromToday } else { Search::After }, false);
                self.relative().month_start = Some((amount < 0).into());
            }
            Phrase::Year => self.fields[YEAR] = found.number(b'y'),
            Phrase::DayOfYear => self.set_date(found, Some(1), Some(amount))?,
            Phrase::IsoWeek => {
                self.set_date(found, Some(1), Some(1))?;
                self.relative().span.day =
                    Civil::iso_day(found.number(b'y').unwrap_or(0), amount, found.number(b'u').unwrap_or(1)) - 1;
            }
            Phrase::Weekday => {
                let search = if self.relative().search == Search::InWeek { Search::InWeek } else { Search::FromToday };
                self.add(0, if unit.starts_with("week") { "mon" } else { &unit }, search, false);
            }
            Phrase::Week => {
                self.add(amount, "week", Search::InWeek, true);
                self.relative().search = Search::InWeek;
                self.relative().weekday.get_or_insert(1);
            }
            Phrase::Named => {
                self.add(amount, &unit, if amount == 0 { Search::FromToday } else { Search::After }, false)
            }
            Phrase::Counted => self.add(amount, &unit, Search::FromToday, true),
        }
        Ok(())
    }
}

pub fn parse(cx: &mut Cx, text: &[u8]) -> Parsed {
    let (text, grammar, mut parsed, mut at) = (text.trim_ascii(), cx.state::<Grammar>(), Parsed::default(), 0);
    while at < text.len() {
        let is_gap = b" .,\t\n\0".contains(&text[at]);
        let found = (!is_gap).then(|| grammar.longest(&text[at..])).flatten();
        let problem =
            found.as_ref().map_or((!is_gap).then_some("Unexpected character"), |found| parsed.apply(found, at).err());
        parsed.errors.extend(problem.map(|problem| (at, problem)));
        at += found.map_or(1, |found| found.length);
    }
    parsed.check(text.len() + 1);
    parsed
}
