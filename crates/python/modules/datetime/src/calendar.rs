//! The Gregorian calendar, taken back to the year 1.

use creole_python_runtime::bail;
use creole_vm::{Cx, Result};
use std::ops::RangeInclusive;

pub const YEARS: RangeInclusive<i64> = 1..=9999;
pub const ORDINALS: RangeInclusive<i64> = 1..=Day::LAST.ordinal();

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Day {
    pub year: i32,
    pub month: u8,
    pub day: u8,
}

/// The days before a month, counted from March, so that the leap day comes last.
const fn since_march(months: i64) -> i64 {
    (153 * months + 2) / 5
}

/// The ordinal of the 1st of March.
const fn march(year: i64) -> i64 {
    365 * year + year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400) - 305
}

const fn first_of(year: i64, month: i64) -> i64 {
    if month > 2 { march(year) + since_march(month - 3) } else { march(year - 1) + since_march(month + 9) }
}

/// The year, month and day of an ordinal.
pub fn split(ordinal: i64) -> [i64; 3] {
    let guess = ((ordinal + 306) * 400).div_euclid(146_097);
    let year = guess + i64::from(march(guess + 1) <= ordinal) - i64::from(march(guess) > ordinal);
    let days = ordinal - march(year);
    let months = (5 * days + 2) / 153;
    [year + i64::from(months > 9), (months + 2) % 12 + 1, days - since_march(months) + 1]
}

/// The ordinal of the Monday that starts an ISO year.
fn first_monday(year: i64) -> i64 {
    let fourth = first_of(year, 1) + 3;
    fourth - (fourth - 1).rem_euclid(7)
}

/// The ordinal of a week's Monday, if the ISO year has that week.
pub fn monday(year: i64, week: i64) -> Option<i64> {
    Some(first_monday(year) + 7 * (week - 1)).filter(|&monday| week > 0 && monday < first_monday(year + 1))
}

pub fn check(cx: &mut Cx, name: &str, field: i64, range: RangeInclusive<i64>) -> Result<()> {
    if !range.contains(&field) {
        bail!(cx, VALUE_ERROR, "{name} must be in {}..{}, not {field}", range.start(), range.end());
    }
    Ok(())
}

impl Day {
    pub const FIRST: Self = Self { year: 1, month: 1, day: 1 };
    pub const LAST: Self = Self { year: 9999, month: 12, day: 31 };

    pub fn new(cx: &mut Cx, [year, month, day]: [i64; 3]) -> Result<Self> {
        check(cx, "year", year, YEARS)?;
        check(cx, "month", month, 1..=12)?;
        let length = if month == 12 { 31 } else { first_of(year, month + 1) - first_of(year, month) };
        if !(1..=length).contains(&day) {
            bail!(cx, VALUE_ERROR, "day {day} must be in range 1..{length} for month {month} in year {year}");
        }
        Ok(Self { year: year as i32, month: month as u8, day: day as u8 })
    }

    pub fn from_ordinal(cx: &mut Cx, ordinal: i64) -> Result<Self> {
        let [year, month, day] = split(ordinal);
        check(cx, "year", year, YEARS).map(|()| Self { year: year as i32, month: month as u8, day: day as u8 })
    }

    pub fn fields(self) -> [i64; 3] {
        [self.year.into(), self.month.into(), self.day.into()]
    }

    pub const fn ordinal(self) -> i64 {
        first_of(self.year as i64, self.month as i64) + self.day as i64 - 1
    }

    /// Monday is 0.
    pub fn weekday(self) -> i64 {
        (self.ordinal() - 1).rem_euclid(7)
    }

    pub fn day_of_year(self) -> i64 {
        self.ordinal() - first_of(self.year.into(), 1) + 1
    }

    /// The ISO year, week and weekday. A week belongs to the year of its Thursday.
    pub fn week_date(self) -> [i64; 3] {
        let [year, ..] = split(self.ordinal() - self.weekday() + 3);
        [year, (self.ordinal() - first_monday(year)) / 7 + 1, self.weekday() + 1]
    }
}

impl std::fmt::Display for Day {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{:04}-{:02}-{:02}", self.year, self.month, self.day)
    }
}
