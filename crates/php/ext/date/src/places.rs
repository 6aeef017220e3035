//! Where each zone's city is. Zones that are only kept for their old names have no place.

use creole_heap::Array;
use creole_php_support::record;

pub struct Place {
    pub country: &'static str,
    /// Latitude and longitude by ISO 6709, such as `+5005+01426`.
    coordinates: &'static str,
    pub zone: &'static str,
    comment: &'static str,
}

const NOWHERE: Place = Place { country: "??", coordinates: "-9000-18000", zone: "UTC", comment: "" };

pub fn all() -> impl Iterator<Item = Place> {
    let rows = include_str!("zone.tab").lines().skip(1).map(|row| row.split('\t'));
    let read = |mut it: std::str::Split<'static, char>| {
        Some(Place {
            country: it.next()?,
            coordinates: it.next()?,
            zone: it.next()?,
            comment: it.next().unwrap_or_default(),
        })
    };
    rows.filter_map(read).chain([NOWHERE])
}

/// An angle with so many digits of degrees, cut to five decimals as PHP stores it: from the least value, `-bias`.
fn angle(text: &str, digits: usize, bias: f64) -> f64 {
    let part = |range: std::ops::Range<usize>| text.get(range).and_then(|digits| digits.parse().ok()).unwrap_or(0.0);
    let size = part(1..1 + digits) + part(1 + digits..3 + digits) / 60.0 + part(3 + digits..5 + digits) / 3600.0;
    ((if text.starts_with('-') { bias - size } else { bias + size }) * 1e5).floor() / 1e5 - bias
}

pub fn location(zone: &str) -> Array {
    let place = all().find(|place| place.zone == zone).unwrap_or(NOWHERE);
    let (latitude, longitude) = place.coordinates.split_at(place.coordinates.len() / 2);
    record! {
        "country_code" => place.country, "latitude" => angle(latitude, 2, 90.0), "longitude" => angle(longitude, 3, 180.0),
        "comments" => place.comment,
    }
}

/// The zone that stands for an offset in minutes, in winter or in summer.
pub fn typical(minutes: i64, is_summer: bool) -> Option<&'static str> {
    const WINTER: i64 = 1;
    const SUMMER: i64 = 2;
    const BOTH: i64 = WINTER | SUMMER;
    // Each with its offset in winter.
    let zones = [
        (-660, WINTER, "Pacific/Apia"),
        (-600, WINTER, "Pacific/Honolulu"),
        (-540, BOTH, "America/Anchorage"),
        (-480, BOTH, "America/Los_Angeles"),
        (-420, BOTH, "America/Denver"),
        (-360, BOTH, "America/Chicago"),
        (-300, BOTH, "America/New_York"),
        (-270, WINTER, "America/Caracas"),
        (-240, BOTH, "America/Halifax"),
        (-180, BOTH, "America/Sao_Paulo"),
        (-60, BOTH, "Atlantic/Azores"),
        (0, BOTH, "Europe/London"),
        (60, BOTH, "Europe/Paris"),
        (120, BOTH, "Europe/Helsinki"),
        (180, BOTH, "Europe/Moscow"),
        (240, WINTER, "Asia/Dubai"),
        (300, WINTER, "Asia/Karachi"),
        (300, SUMMER, "Asia/Yekaterinburg"),
        (330, WINTER, "Asia/Kolkata"),
        (345, WINTER, "Asia/Katmandu"),
        (360, SUMMER, "Asia/Novosibirsk"),
        (420, BOTH, "Asia/Krasnoyarsk"),
        (480, WINTER, "Asia/Shanghai"),
        (540, WINTER, "Asia/Tokyo"),
        (570, SUMMER, "Australia/Adelaide"),
        (600, BOTH, "Australia/Melbourne"),
        (720, BOTH, "Pacific/Auckland"),
    ];
    let (winter, season) = if is_summer { (minutes - 60, SUMMER) } else { (minutes, WINTER) };
    zones.into_iter().find(|(own, seasons, _)| *own == winter && seasons & season != 0).map(|it| it.2)
}
