//! `DateTimeZone`.

use crate::objects::{self, with_saving};
use crate::zone::{ABBREVIATIONS, Moment, Zone, timestamp};
use creole_heap::{Array, Object, Str, Value};
use creole_php_runtime::throw;
use creole_php_support::text::Scanner;
use creole_php_support::{FALSE, Path, element, inner, list, record, value_error};
use creole_vm::{Cx, Result, builtins};

const REGIONS: [&str; 11] = [
    "Africa/",
    "America/",
    "Antarctica/",
    "Arctic/",
    "Asia/",
    "Atlantic/",
    "Australia/",
    "Europe/",
    "Indian/",
    "Pacific/",
    "UTC",
];

pub fn zone_from(name: &[u8]) -> std::result::Result<Zone, String> {
    let mut input = Scanner::new(name);
    match Zone::read(&mut input).filter(|_| input.rest.is_empty()) {
        Some(Zone::Offset(offset)) if offset.abs() >= 100 * 3600 => Err("Timezone offset is out of range"),
        zone => zone.ok_or("Unknown or bad timezone"),
    }
    .map_err(|why| format!("{why} ({})", String::from_utf8_lossy(name)))
}

pub fn shown(zone: &Zone) -> Array {
    record! { "timezone_type" => zone.kind(), "timezone" => zone.name() }
}

pub fn restored(cx: &mut Cx, saved: &Array) -> Option<Zone> {
    let (kind, name) =
        (element(cx, saved, "timezone_type")?.as_int()?, element(cx, saved, "timezone")?.as_str()?.clone());
    Zone::named(&name.lossy())
        .filter(|_| kind == 3)
        .or_else(|| zone_from(&name).ok())
        .filter(|_| (1..=3).contains(&kind))
}

with_saving!(Methods Statics Zone, &["timezone_type", "timezone"], {
    fn __construct(cx: &mut Cx, this: Object, timezone: Path) -> Result<()> {
        let refuse = |why| throw!(cx, "DateInvalidTimeZoneException", "DateTimeZone::__construct(): {why}");
        zone_from(&timezone).or_else(refuse).map(|zone| inner::set(cx, &this, zone))
    }

    pub fn getName(object: Zone) -> String { object.name() }

    pub fn getOffset(object: Zone, datetime: Moment) -> i64 { object.offset_at(datetime.seconds) }

    pub fn getTransitions(object: Zone, #[default(i64::MIN)] timestampBegin: i64, #[default(i32::MAX.into())] timestampEnd: i64) -> Value {
        let Zone::Named(rules) = &object else { return FALSE };
        let later = rules.following(timestamp(timestampBegin)).map(|change| change.timestamp().as_second());
        let changes = [timestampBegin].into_iter().chain(later.take_while(|&seconds| (timestampBegin..timestampEnd).contains(&seconds)));
        changes.map(|seconds| {
            let ((name, is_summer), time) = (object.season_at(seconds), crate::format::date(br"x-m-d\TH:i:sP", &Moment::at(Some(seconds), Zone::UTC)));
            record! { "ts" => seconds, "time" => time, "offset" => object.offset_at(seconds), "isdst" => is_summer, "abbr" => name }
        }).collect::<Array>().into()
    }

    pub fn getLocation(object: Zone) -> Value {
        if let Zone::Named(_) = object { crate::places::location(&object.name()).into() } else { FALSE }
    }

    fn __compare(cx: &mut Cx, this: Object, other: Object) -> Result<Option<i64>> {
        match (inner::get::<Zone>(cx, &this), inner::get::<Zone>(cx, &other)) {
            (Some(own), Some(other)) if own.kind() == other.kind() => Ok((own.name() == other.name()).then_some(0)),
            (Some(_), Some(_)) => throw!(cx, "DateException", "Cannot compare two different kinds of DateTimeZone objects"),
            _ if !creole_php_runtime::names::is_instance(&other.into(), "DateTimeZone") => Ok(None),
            _ => throw!(cx, "DateObjectError", "Trying to compare uninitialized DateTimeZone objects"),
        }
    }
} {
    pub fn listIdentifiers(cx: &mut Cx, _class: &Value, #[default(2047)] timezoneGroup: i64, countryCode: Option<Str>) -> Result<Array> {
        let country = countryCode.unwrap_or_default();
        let is_wanted = |place: &crate::places::Place| match timezoneGroup {
            4096 => country.eq_ignore_ascii_case(place.country.as_bytes()),
            _ => (0..).zip(REGIONS).any(|(bit, region)| timezoneGroup >> bit & 1 == 1 && place.zone.starts_with(region)),
        };
        let mut names: Vec<_> = match timezoneGroup {
            4096 if country.len() != 2 => {
                let index = 1 + usize::from(creole_php_runtime::errors::current_function(cx).contains("::"));
                let complaint = "must be a two-letter ISO 3166-1 compatible country code when argument #1 ($timezoneGroup) is DateTimeZone::PER_COUNTRY";
                return Err(value_error(cx, index, complaint));
            }
            4095 => jiff::tz::db().available().map(|name| name.to_string()).collect(),
            _ => crate::places::all().filter(is_wanted).map(|place| place.zone.into()).collect(),
        };
        names.sort_by_key(|name| name.to_lowercase());
        Ok(names.into_iter().collect())
    }

    pub fn listAbbreviations(_class: &Value) -> Array {
        let mut all = Array::new();
        for &(name, minutes, is_summer, place) in ABBREVIATIONS {
            all.insert(&Str::from(name.to_lowercase()), list![record! { "dst" => is_summer, "offset" => minutes * 60, "timezone_id" => place }]);
        }
        all
    }
});
