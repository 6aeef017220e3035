//! Times of day. Lengths of time are counted in microseconds.

use crate::calendar::check;
use crate::{Field, overlaid};
use creole_python_runtime::bail;
use creole_vm::{Cx, Result};

pub const SECOND: i64 = 1_000_000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

pub fn length([hours, minutes, seconds, microseconds]: [i64; 4]) -> i64 {
    hours * HOUR + minutes * MINUTE + seconds * SECOND + microseconds
}

#[derive(Clone, Copy, Default)]
pub struct Clock {
    pub since_midnight: i64,
    /// Whether it is the second time that clocks show this, after being set back.
    pub fold: bool,
}

impl Clock {
    pub const LAST: Self = Self::at(DAY - 1);

    pub const fn at(since_midnight: i64) -> Self {
        Self { since_midnight, fold: false }
    }

    pub fn new(cx: &mut Cx, [hour, minute, second, microsecond]: [i64; 4], fold: i64) -> Result<Self> {
        check(cx, "hour", hour, 0..=23)?;
        check(cx, "minute", minute, 0..=59)?;
        check(cx, "second", second, 0..=59)?;
        check(cx, "microsecond", microsecond, 0..=SECOND - 1)?;
        if !matches!(fold, 0 | 1) {
            bail!(cx, VALUE_ERROR, "fold must be either 0 or 1, not {fold}");
        }
        Ok(Self { since_midnight: length([hour, minute, second, microsecond]), fold: fold == 1 })
    }

    pub fn replace(self, cx: &mut Cx, given: [Option<Field>; 4], fold: Option<Field>) -> Result<Self> {
        Self::new(cx, overlaid(given, self.fields()), fold.map_or(self.fold.into(), |fold| fold.0))
    }

    /// The hour, minute, second and microsecond.
    pub fn fields(self) -> [i64; 4] {
        let time = self.since_midnight;
        [time / HOUR, time / MINUTE % 60, time / SECOND % 60, time % SECOND]
    }

    /// The fields that a repr shows.
    pub fn listed(self) -> String {
        match self.fields() {
            [hour, minute, 0, 0] => format!("{hour}, {minute}"),
            [hour, minute, second, 0] => format!("{hour}, {minute}, {second}"),
            [hour, minute, second, microsecond] => format!("{hour}, {minute}, {second}, {microsecond}"),
        }
    }

    pub fn iso(self, cx: &mut Cx, precision: Option<&[u8]>) -> Result<String> {
        let [hour, minute, second, microsecond] = self.fields();
        let length = match precision.unwrap_or(b"auto") {
            b"hours" => 2,
            b"minutes" => 5,
            b"seconds" => 8,
            b"auto" if microsecond == 0 => 8,
            b"milliseconds" => 12,
            b"microseconds" | b"auto" => 15,
            _ => bail!(cx, VALUE_ERROR, "Unknown timespec value"),
        };
        let mut text = format!("{hour:02}:{minute:02}:{second:02}.{microsecond:06}");
        text.truncate(length);
        Ok(text)
    }
}
