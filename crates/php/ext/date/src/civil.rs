//! The proleptic Gregorian calendar, for any year that a count of seconds can reach.

pub const DAY: i64 = 86_400;
pub const MILLION: i64 = 1_000_000;
pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
/// The days in 400 years, after which the calendar repeats.
pub const ERA: i64 = 146_097;
/// From 1 March of the year 0 to 1970.
const EPOCH: i64 = 719_468;

/// A reading of a clock, or a difference of two. Any field may be out of its range.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Civil {
    pub year: i64,
    pub month: i64,
    pub day: i64,
    pub hour: i64,
    pub minute: i64,
    pub second: i64,
    pub micro: i64,
}

pub fn is_leap(year: i64) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

pub fn month_length(year: i64, month: i64) -> i64 {
    match month {
        2 => 28 + i64::from(is_leap(year)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

pub fn is_date(year: i64, month: i64, day: i64) -> bool {
    (1..=12).contains(&month) && (1..=month_length(year, month)).contains(&day)
}

impl Civil {
    pub fn date(year: i64, month: i64, day: i64) -> Self {
        Self { year, month, day, ..Self::default() }
    }

    pub fn from_fields([year, month, day, hour, minute, second, micro]: [i64; 7]) -> Self {
        Self { year, month, day, hour, minute, second, micro }
    }

    pub fn fields(self) -> [i64; 7] {
        [self.year, self.month, self.day, self.hour, self.minute, self.second, self.micro]
    }

    pub fn times(self, factor: i64) -> Self {
        Self::from_fields(self.fields().map(|field| field.wrapping_mul(factor)))
    }

    pub fn plus(self, other: Self) -> Self {
        Self::from_fields(std::array::from_fn(|at| self.fields()[at].wrapping_add(other.fields()[at])))
    }

    pub fn date_only(self) -> Self {
        Self::date(self.year, self.month, self.day)
    }

    pub fn from_seconds(seconds: i64, micro: i64) -> Self {
        let (days, time) = (seconds.div_euclid(DAY) + EPOCH, seconds.rem_euclid(DAY));
        let in_era = days.rem_euclid(ERA);
        let year = (in_era - in_era / 1460 + in_era / 36_524 - in_era / (ERA - 1)) / 365;
        let since_march = in_era - (365 * year + year / 4 - year / 100);
        let month = (5 * since_march + 2) / 153;
        let (year, day) = (days.div_euclid(ERA) * 400 + year + month / 10, since_march - (153 * month + 2) / 5 + 1);
        Self {
            year,
            month: (month + 2) % 12 + 1,
            day,
            hour: time / 3600,
            minute: time / 60 % 60,
            second: time % 60,
            micro,
        }
    }

    /// The days since 1970 began, without the time.
    pub fn days(self) -> i64 {
        let months = i128::from(self.year) * 12 + i128::from(self.month) - 3;
        let (year, month) = (months.div_euclid(12), months.rem_euclid(12));
        let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
        (365 * year + leap_days + (153 * month + 2) / 5 + i128::from(self.day) - 1 - i128::from(EPOCH)) as i64
    }

    /// The hours, minutes and seconds, in seconds.
    pub fn time(self) -> i64 {
        self.hour.wrapping_mul(3600).wrapping_add(self.minute.wrapping_mul(60)).wrapping_add(self.second)
    }

    pub fn seconds(self) -> i64 {
        self.days().wrapping_mul(DAY).wrapping_add(self.time()).wrapping_add(self.micro.div_euclid(MILLION))
    }

    pub fn normal(self) -> Self {
        Self::from_seconds(self.seconds(), self.micro.rem_euclid(MILLION))
    }

    /// 0 is Sunday.
    pub fn weekday(self) -> i64 {
        self.days().wrapping_add(4).rem_euclid(7)
    }

    /// From 0.
    pub fn day_of_year(self) -> i64 {
        self.days() - Self::date(self.year, 1, 1).days()
    }

    /// The year and the week by ISO 8601, where a week belongs to the year of its Thursday.
    pub fn iso_week(self) -> (i64, i64) {
        // The calendar repeats, so a year of the first era stands for one whose seconds might overflow.
        let in_era = self.year.rem_euclid(400);
        let thursday = Self::date(in_era, self.month, self.day + 3 - (self.weekday() + 6) % 7).normal();
        (thursday.year - in_era + self.year, thursday.day_of_year() / 7 + 1)
    }

    /// The day of January, however large, that a week and a day of it stand for.
    pub fn iso_day(year: i64, week: i64, day: i64) -> i64 {
        (week.wrapping_sub(1).wrapping_mul(7))
            .wrapping_add(day)
            .wrapping_add(3 - (Self::date(year, 1, 4).weekday() + 6) % 7)
    }
}
