//! Time zones, and moments in them.

use crate::civil::{Civil, DAY, ERA, MILLION};
use creole_php_runtime::local;
use creole_php_support::ini;
use creole_php_support::text::Scanner;
use creole_vm::Cx;
use jiff::Timestamp;
use jiff::tz::TimeZone;

/// Each with its offset in minutes, whether it is a summer time, and a place that uses it.
pub const ABBREVIATIONS: &[(&str, i64, bool, &str)] = &[
    ("UTC", 0, false, "UTC"),
    ("GMT", 0, false, "UTC"),
    ("UCT", 0, false, "Etc/UTC"),
    ("Z", 0, false, "UTC"),
    ("WET", 0, false, "Atlantic/Azores"),
    ("WEST", 60, true, "Europe/Lisbon"),
    ("BST", 60, true, "Europe/London"),
    ("CET", 60, false, "Europe/Berlin"),
    ("CEST", 120, true, "Europe/Berlin"),
    ("MET", 60, false, "MET"),
    ("MEST", 120, true, "MET"),
    ("EET", 120, false, "Europe/Helsinki"),
    ("EEST", 180, true, "Europe/Helsinki"),
    ("MSK", 180, false, "Europe/Moscow"),
    ("MSD", 240, true, "Europe/Moscow"),
    ("WAT", 60, false, "Africa/Lagos"),
    ("CAT", 120, false, "Africa/Maputo"),
    ("SAST", 120, false, "Africa/Johannesburg"),
    ("EAT", 180, false, "Africa/Nairobi"),
    ("IST", 120, false, "Asia/Jerusalem"),
    ("IDT", 180, true, "Asia/Jerusalem"),
    ("PKT", 300, false, "Asia/Karachi"),
    ("WIB", 420, false, "Asia/Jakarta"),
    ("HKT", 480, false, "Asia/Hong_Kong"),
    ("JST", 540, false, "Asia/Tokyo"),
    ("KST", 510, false, "Asia/Seoul"),
    ("AWST", 480, false, "Australia/Perth"),
    ("ACST", 570, false, "Australia/Adelaide"),
    ("ACDT", 630, true, "Australia/Adelaide"),
    ("AEST", 600, false, "Australia/Sydney"),
    ("AEDT", 660, true, "Australia/Sydney"),
    ("NZST", 720, false, "Pacific/Auckland"),
    ("NZDT", 780, true, "Pacific/Auckland"),
    ("NST", -210, false, "America/St_Johns"),
    ("NDT", -150, true, "America/St_Johns"),
    ("AST", -240, false, "America/Halifax"),
    ("ADT", -180, true, "America/Halifax"),
    ("EST", -300, false, "America/New_York"),
    ("EDT", -240, true, "America/New_York"),
    ("CST", -360, false, "America/Chicago"),
    ("CDT", -300, true, "America/Chicago"),
    ("MST", -420, false, "America/Denver"),
    ("MDT", -360, true, "America/Denver"),
    ("PST", -480, false, "America/Los_Angeles"),
    ("PDT", -420, true, "America/Los_Angeles"),
    ("AKST", -540, false, "America/Anchorage"),
    ("AKDT", -480, true, "America/Anchorage"),
    ("HST", -600, false, "Pacific/Honolulu"),
    ("SST", -660, false, "Pacific/Samoa"),
];

#[derive(Clone, PartialEq)]
pub enum Zone {
    Offset(i64),
    Abbreviation { name: String, offset: i64, is_summer: bool },
    Named(TimeZone),
}

/// `+01:00`, or with the seconds if there are any and they are wanted.
pub fn offset_text(offset: i64, separator: &str, has_seconds: bool) -> String {
    let (sign, size) = (if offset < 0 { '-' } else { '+' }, offset.abs());
    let seconds = if has_seconds && size % 60 != 0 { format!(":{:02}", size % 60) } else { String::new() };
    format!("{sign}{:02}{separator}{:02}{seconds}", size / 3600, size / 60 % 60)
}

/// A moment that the database covers, and whose rules are those of this one.
pub fn timestamp(seconds: i64) -> Timestamp {
    const LATE: i64 = 10 * ERA * DAY;
    Timestamp::from_second(if seconds > LATE { LATE + seconds % (ERA * DAY) } else { seconds.max(-LATE) })
        .unwrap_or_default()
}

impl Zone {
    pub const UTC: Self = Self::Named(TimeZone::UTC);

    pub fn named(name: &str) -> Option<Self> {
        if name.eq_ignore_ascii_case("utc") {
            Some(Self::UTC)
        } else {
            TimeZone::get(name).ok().filter(|it| !it.is_unknown()).map(Self::Named)
        }
    }

    fn offset_in(digits: &[u8]) -> Option<i64> {
        let number = |digits: &[u8]| std::str::from_utf8(digits).ok()?.parse::<u8>().ok().map(i64::from);
        let parts: Vec<_> = if digits.contains(&b':') {
            digits.split(|&byte| byte == b':').collect()
        } else {
            digits.rchunks(2).rev().collect()
        };
        let seconds = parts.iter().zip([3600, 60, 1]).map(|(part, unit)| Some(number(part)? * unit));
        seconds.sum::<Option<i64>>().filter(|_| (1..=3).contains(&parts.len()))
    }

    /// Reads an offset, an abbreviation or a name.
    pub fn read(input: &mut Scanner<'_>) -> Option<Self> {
        input.take_while(|byte| b" \t(".contains(&byte));
        if matches!(input.rest.get(3), Some(b'+' | b'-')) {
            input.eat_word("GMT");
        }
        let zone = match input.byte_if(|byte| b"+-".contains(&byte)) {
            Some(sign) => Self::offset_in(input.take_while(|byte| byte.is_ascii_digit() || byte == b':'))
                .map(|size| Self::Offset(if sign == b'-' { -size } else { size })),
            None => {
                let word = String::from_utf8_lossy(
                    input.take_while(|byte| byte.is_ascii_alphanumeric() || b"/_+-".contains(&byte)),
                );
                let (name, military) = (
                    word.to_uppercase(),
                    "YXWVUTSRQPONZABCDEFGHIKLM".find(&word.to_uppercase()).filter(|_| word.len() == 1),
                );
                let known = ABBREVIATIONS[1..]
                    .iter()
                    .find(|it| it.0 == name)
                    .map(|it| (it.1, it.2))
                    .or(military.map(|at| ((at as i64 - 12) * 60, false)));
                known
                    .map(|(minutes, is_summer)| Self::Abbreviation { name, offset: minutes * 60, is_summer })
                    .or_else(|| Self::named(&word))
            }
        };
        input.take_while(|byte| byte == b')');
        zone
    }

    /// The number that PHP shows as `timezone_type`.
    pub fn kind(&self) -> i64 {
        match self {
            Self::Offset(_) => 1,
            Self::Abbreviation { .. } => 2,
            Self::Named(_) => 3,
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Offset(offset) => offset_text(*offset, ":", true),
            Self::Abbreviation { name, .. } => name.clone(),
            Self::Named(zone) => zone.iana_name().unwrap_or("UTC").into(),
        }
    }

    pub fn offset_at(&self, seconds: i64) -> i64 {
        match self {
            Self::Offset(offset) | Self::Abbreviation { offset, .. } => *offset,
            Self::Named(zone) => zone.to_offset(timestamp(seconds)).seconds().into(),
        }
    }

    /// The abbreviation, and whether it is summer time.
    pub fn season_at(&self, seconds: i64) -> (String, bool) {
        match self {
            Self::Offset(offset) => (format!("GMT{}", offset_text(*offset, "", false)), false),
            Self::Abbreviation { name, is_summer, .. } => (name.clone(), *is_summer),
            Self::Named(zone) => {
                let info = zone.to_offset_info(timestamp(seconds));
                (info.abbreviation().into(), info.dst().is_dst())
            }
        }
    }
}

/// The zone that `date_default_timezone_set` has chosen.
#[derive(Default)]
pub struct Chosen(pub Option<Zone>);

/// Refuses a value of `date.timezone` that names no zone.
pub fn check_setting(cx: &mut Cx, name: &str, value: &creole_heap::Str) -> creole_vm::Result<bool> {
    if name == "date.timezone" && Zone::named(&value.lossy()).is_none() {
        let kept = Zone::named(&ini::text(cx, name).lossy()).unwrap_or(Zone::UTC).name();
        return creole_php_support::warning(
            cx,
            format!("Invalid date.timezone value '{value}', using '{kept}' instead"),
        )
        .map(|()| false);
    }
    Ok(true)
}

pub fn default_zone(cx: &mut Cx) -> Zone {
    local::<Chosen>(cx).0.clone().or_else(|| Zone::named(&ini::text(cx, "date.timezone").lossy())).unwrap_or(Zone::UTC)
}

#[derive(Clone)]
pub struct Moment {
    pub seconds: i64,
    /// Below a million.
    pub micro: i64,
    pub zone: Zone,
}

impl Moment {
    pub fn now(zone: Zone) -> Self {
        let now = Timestamp::now();
        Self { seconds: now.as_second(), micro: now.subsec_microsecond().into(), zone }
    }

    /// A whole second, or else the present one.
    pub fn at(seconds: Option<i64>, zone: Zone) -> Self {
        Self { seconds: seconds.unwrap_or_else(|| Timestamp::now().as_second()), micro: 0, zone }
    }

    /// A reading that is skipped moves on. One that is repeated is the first in the west, and the second in the east.
    pub fn from_civil(civil: Civil, zone: Zone) -> Self {
        let wall = civil.seconds();
        let [before, after] = [-DAY, DAY].map(|shift| zone.offset_at(wall.saturating_add(shift)));
        let offset = [zone.offset_at(wall), before, after]
            .into_iter()
            .find(|&offset| zone.offset_at(wall.wrapping_sub(offset)) == offset)
            .unwrap_or(before);
        Self { seconds: wall.wrapping_sub(offset), micro: civil.micro.rem_euclid(MILLION), zone }
    }

    pub fn offset(&self) -> i64 {
        self.zone.offset_at(self.seconds)
    }

    pub fn civil(&self) -> Civil {
        Civil::from_seconds(self.seconds.wrapping_add(self.offset()), self.micro)
    }

    pub fn instant(&self) -> (i64, i64) {
        (self.seconds, self.micro)
    }

    /// The moment with another reading. If that is the same, so is the moment, even in a repeated hour.
    pub fn with(&self, civil: Civil) -> Self {
        if civil == self.civil() { self.clone() } else { Self::from_civil(civil, self.zone.clone()) }
    }

    /// Lets the time in a difference pass, and ignores its days.
    pub fn after(self, span: Civil) -> Self {
        let micro = self.micro.wrapping_add(span.micro);
        Self {
            seconds: self.seconds.wrapping_add(span.time()).wrapping_add(micro.div_euclid(MILLION)),
            micro: micro.rem_euclid(MILLION),
            ..self
        }
    }
}
