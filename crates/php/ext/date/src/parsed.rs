//! What a text says about a date, and the moment that it means beside another one.

use crate::civil::{Civil, is_date};
use crate::zone::{Moment, Zone};
use creole_heap::{Array, Value};
use creole_php_support::{OrFalse, record};

/// The indexes of [`Parsed::fields`].
pub const YEAR: usize = 0;
pub const MONTH: usize = 1;
pub const DAY: usize = 2;
pub const HOUR: usize = 3;
pub const MINUTE: usize = 4;
pub const SECOND: usize = 5;
pub const MICRO: usize = 6;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Search {
    #[default]
    After,
    FromToday,
    /// In the same week, which starts on Monday.
    InWeek,
}

#[derive(Clone, Default)]
pub struct Relative {
    pub span: Civil,
    /// 0 is Sunday. A negative one is sought backward.
    pub weekday: Option<i64>,
    pub search: Search,
    pub workdays: Option<i64>,
    /// The months to add before a weekday is sought from the first of the month.
    pub month_start: Option<i64>,
    /// The first day of the month (1), or the last (0).
    pub edge: Option<i64>,
}

impl Relative {
    pub fn is_special(&self) -> bool {
        self.weekday.is_some() || self.workdays.is_some()
    }

    fn days_to_weekday(&self, today: i64) -> i64 {
        match self.weekday {
            None => 0,
            Some(wanted) if self.search == Search::InWeek => (wanted + 6).rem_euclid(7) - (today + 6) % 7,
            Some(wanted @ ..0) => -wanted - today - 7,
            Some(wanted) => {
                wanted - today
                    + if wanted < today || (wanted == today && self.span.day >= 0 && self.search == Search::After) {
                        7
                    } else {
                        0
                    }
            }
        }
    }

    /// Moves the date, but not the time.
    pub fn shift(&self, mut civil: Civil) -> Civil {
        let (mut span, days) = (self.span.date_only(), |count| Civil::date(0, 0, count));
        if let Some(months) = self.month_start {
            civil =
                Civil { day: 1, ..civil }.plus(Civil::date(0, std::mem::take(&mut span.month).wrapping_add(months), 0));
        }
        civil = Civil { day: self.edge.map_or(civil.day, |_| 1), ..civil }.normal();
        civil = civil.plus(days(self.days_to_weekday(civil.weekday()))).normal().plus(span);
        civil =
            self.edge.map_or(civil, |day| Civil { day, month: civil.month.wrapping_add(1 - day), ..civil }).normal();
        civil.plus(days(self.workdays.map_or(0, |count| {
            // A weekend counts as the Friday before it when going on, and as the Monday after it otherwise.
            let today = (civil.weekday() + 6) % 7;
            let target = count.wrapping_add(today.min(if count > 0 { 4 } else { 5 }));
            target.div_euclid(5).wrapping_mul(7).wrapping_add(target.rem_euclid(5) - today)
        })))
    }
}

#[derive(Clone, Default)]
pub struct Parsed {
    pub fields: [Option<i64>; 7],
    pub zone: Option<Zone>,
    pub relative: Option<Relative>,
    pub has_date: bool,
    pub times: u32,
    pub zones: u32,
    /// Each with its position in the text.
    pub warnings: Vec<(usize, &'static str)>,
    pub errors: Vec<(usize, &'static str)>,
}

impl Parsed {
    pub fn relative(&mut self) -> &mut Relative {
        self.relative.get_or_insert_default()
    }

    pub fn clear_time(&mut self) {
        self.fields[HOUR..].fill(Some(0));
    }

    pub fn set_timestamp(&mut self, seconds: i64) {
        self.fields = Civil::date(1970, 1, 1).fields().map(Some);
        self.relative().span.second = self.relative().span.second.wrapping_add(seconds);
        self.zone = Some(Zone::Offset(0));
    }

    /// Warns of fields that are out of range.
    pub fn check(&mut self, position: usize) {
        if let [.., Some(24..), _, _, _] | [.., Some(60..), _, _] | [.., Some(60..), _] = self.fields {
            self.warnings.push((position, "The parsed time was invalid"));
        }
        if let [year, Some(month), Some(day), ..] = self.fields
            && !is_date(year.unwrap_or(2000), month, day)
        {
            self.warnings.push((position, "The parsed date was invalid"));
        }
    }

    /// Takes what is missing from another moment. A date alone means its midnight, unless `keeps_time`.
    pub fn resolve(&self, base: &Moment, keeps_time: bool) -> Moment {
        let mut known = base.civil();
        if self.has_date && self.times == 0 && !keeps_time {
            known = known.date_only();
        } else if self.fields[if keeps_time { HOUR } else { YEAR }..].iter().any(Option::is_some) {
            known.micro = 0;
        }
        let civil = Civil::from_fields(std::array::from_fn(|at| self.fields[at].unwrap_or(known.fields()[at])));
        let relative = self.relative.clone().unwrap_or_default();
        // Hours in words are counted on the wall clock, unlike an interval's.
        let civil = relative.shift(civil).plus(Civil { year: 0, month: 0, day: 0, ..relative.span });
        self.zone.clone().map_or_else(|| base.with(civil), |zone| Moment::from_civil(civil, zone))
    }

    pub fn problems(&self) -> Array {
        let [warnings, errors] = [&self.warnings, &self.errors].map(|problems| {
            let mut by_position = Array::new();
            problems.iter().for_each(|&(position, message)| by_position.insert(position as i64, message));
            by_position
        });
        record! { "warning_count" => self.warnings.len(), "warnings" => warnings, "error_count" => self.errors.len(), "errors" => errors }
    }

    /// The result of `date_parse`.
    pub fn report(&self) -> Array {
        let (names, mut report) = (["year", "month", "day", "hour", "minute", "second"], Array::new());
        names.into_iter().zip(self.fields).for_each(|(name, field)| report.put(name, field.or_false()));
        report.put("fraction", self.fields[MICRO].map(|micro| micro as f64 / 1e6).or_false());
        self.problems().iter().for_each(|(key, value)| report.insert(key, value));
        report.put("is_localtime", self.zone.is_some() || self.zones > 0);
        if self.zone.is_some() || self.zones > 0 {
            report.put(
                "zone_type",
                self.zone.as_ref().map_or(0, |zone| if *zone == Zone::UTC { 2 } else { zone.kind() }),
            );
        }
        let details = match &self.zone {
            Some(Zone::Offset(offset)) => record! { "zone" => *offset, "is_dst" => false },
            Some(Zone::Abbreviation { name, offset, is_summer }) => {
                record! { "zone" => offset - 3600 * i64::from(*is_summer), "is_dst" => *is_summer, "tz_abbr" => &name[..] }
            }
            Some(zone) if *zone == Zone::UTC => record! { "zone" => 0, "is_dst" => false, "tz_abbr" => "UTC" },
            Some(zone) => record! { "tz_id" => zone.name() },
            None => Array::new(),
        };
        details.iter().for_each(|(key, value)| report.insert(key, value));
        if let Some(relative) = &self.relative {
            let (mut parts, edge) = (
                Array::new(),
                relative.edge.map(|day| (["last_day_of_month", "first_day_of_month"][day as usize], Value::bool(true))),
            );
            names.into_iter().zip(relative.span.fields()).for_each(|(name, field)| parts.put(name, field));
            let extras = [
                relative.weekday.map(|day| ("weekday", day.into())),
                relative.workdays.map(|count| ("weekdays", count.into())),
                edge,
            ];
            extras.into_iter().flatten().for_each(|(name, value)| parts.put(name, value));
            report.put("relative", parts);
        }
        report
    }
}
