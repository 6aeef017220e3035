//! When the sun rises and sets, from the mean elements of the Earth's orbit as Paul Schlyter gives them.

use crate::civil::DAY;
use crate::zone::{Moment, default_zone};
use creole_heap::{Array, Value};
use creole_php_runtime::convert;
use creole_php_support::{FALSE, deprecated_function, ini, value_error};
use creole_vm::{Cx, Result, builtins};

/// Noon of 1 January 2000.
const EPOCH: i64 = 946_728_000;

/// The sun's course over a place on one day.
struct Course {
    /// The start of that date in Greenwich.
    midnight: i64,
    latitude: f64,
    /// The hour of noon, in Greenwich's time.
    noon: f64,
    declination: f64,
    /// Of the disc, in degrees.
    radius: f64,
}

impl Course {
    fn new(moment: &Moment, latitude: f64, longitude: f64) -> Self {
        let midnight = moment.civil().date_only().seconds();
        let days = midnight.wrapping_sub(EPOCH) as f64 / DAY as f64 + 2.0 - longitude / 360.0;
        let (anomaly, perihelion) = (356.0470 + 0.985_600_258_5 * days, 282.9404 + 4.70935e-5 * days);
        let (mean, eccentricity) = (anomaly.rem_euclid(360.0).to_radians(), 0.016_709 - 1.151e-9 * days);
        let eccentric = mean + eccentricity * mean.sin() * (1.0 + eccentricity * mean.cos());
        let (x, y) = (eccentric.cos() - eccentricity, (1.0 - eccentricity * eccentricity).sqrt() * eccentric.sin());
        let (along, tilt) = (y.atan2(x) + perihelion.to_radians(), (23.4393 - 3.563e-7 * days).to_radians());
        let ascension = (along.sin() * tilt.cos()).atan2(along.cos()).to_degrees();
        let hour_angle = (anomaly + perihelion + longitude - ascension + 180.0).rem_euclid(360.0) - 180.0;
        let declination = (along.sin() * tilt.sin()).asin();
        Self {
            midnight,
            latitude: latitude.to_radians(),
            noon: 12.0 - hour_angle / 15.0,
            declination,
            radius: 0.2666 / x.hypot(y),
        }
    }

    /// The hours at which the sun's centre passes an altitude, or else whether it stays above that.
    fn crossings(&self, altitude: f64) -> std::result::Result<[f64; 2], bool> {
        let cosine = (altitude.to_radians().sin() - self.latitude.sin() * self.declination.sin())
            / (self.latitude.cos() * self.declination.cos());
        let half = cosine.acos().to_degrees() / 15.0;
        if cosine.abs() < 1.0 { Ok([self.noon - half, self.noon + half]) } else { Err(cosine < 0.0) }
    }

    fn timestamp(&self, hour: f64) -> i64 {
        (hour * 3600.0 + self.midnight as f64) as i64
    }
}

/// The rise (0) or the setting (1). The settings give the latitude, the longitude and the zenith that are missing.
fn event(
    cx: &mut Cx,
    which: usize,
    timestamp: i64,
    format: i64,
    given: [Option<f64>; 3],
    offset: Option<f64>,
) -> Result<Value> {
    deprecated_function(cx, "8.1, use date_sun_info() instead")?;
    if !(0..=2).contains(&format) {
        return Err(value_error(
            cx,
            1,
            "must be one of SUNFUNCS_RET_TIMESTAMP, SUNFUNCS_RET_STRING, or SUNFUNCS_RET_DOUBLE",
        ));
    }
    let names =
        ["date.default_latitude", "date.default_longitude", ["date.sunrise_zenith", "date.sunset_zenith"][which]];
    let mut setting = |name| convert::numeric(&ini::text(cx, name)).map_or(0.0, |number| convert::as_float(&number));
    let [latitude, longitude, zenith] = std::array::from_fn(|at| given[at].unwrap_or_else(|| setting(names[at])));
    let moment = Moment::at(Some(timestamp), default_zone(cx));
    let course = Course::new(&moment, latitude, longitude);
    let Ok(hours) = course.crossings(90.0 - zenith - course.radius) else { return Ok(FALSE) };
    let hour = (hours[which] + offset.unwrap_or(moment.zone.offset_at(0) as f64 / 3600.0)).rem_euclid(24.0);
    Ok(match format {
        0 => course.timestamp(hours[which]).into(),
        _ if !hour.is_finite() => FALSE,
        1 => format!("{:02}:{:02}", hour as i64, (hour.fract() * 60.0) as i64).into(),
        _ => hour.into(),
    })
}

#[builtins]
impl Functions {
    fn date_sun_info(cx: &mut Cx, timestamp: i64, latitude: f64, longitude: f64) -> Result<Array> {
        if let Some(index) = [latitude, longitude].iter().position(|angle| !angle.is_finite()) {
            return Err(value_error(cx, index + 1, "must be finite"));
        }
        let (course, mut all) =
            (Course::new(&Moment::at(Some(timestamp), default_zone(cx)), latitude, longitude), Array::new());
        let add = |all: &mut Array, names: [String; 2], altitude| {
            for (which, name) in names.iter().enumerate() {
                all.put(
                    name,
                    course.crossings(altitude).map_or_else(Value::bool, |hours| course.timestamp(hours[which]).into()),
                );
            }
        };
        add(&mut all, ["sunrise".into(), "sunset".into()], -35.0 / 60.0 - course.radius);
        all.put("transit", course.timestamp(course.noon));
        for (kind, altitude) in [("civil", -6.0), ("nautical", -12.0), ("astronomical", -18.0)] {
            add(&mut all, ["begin", "end"].map(|end| format!("{kind}_twilight_{end}")), altitude);
        }
        Ok(all)
    }

    fn date_sunrise(
        cx: &mut Cx,
        timestamp: i64,
        #[default(1)] returnFormat: i64,
        latitude: Option<f64>,
        longitude: Option<f64>,
        zenith: Option<f64>,
        utcOffset: Option<f64>,
    ) -> Result<Value> {
        event(cx, 0, timestamp, returnFormat, [latitude, longitude, zenith], utcOffset)
    }

    fn date_sunset(
        cx: &mut Cx,
        timestamp: i64,
        #[default(1)] returnFormat: i64,
        latitude: Option<f64>,
        longitude: Option<f64>,
        zenith: Option<f64>,
        utcOffset: Option<f64>,
    ) -> Result<Value> {
        event(cx, 1, timestamp, returnFormat, [latitude, longitude, zenith], utcOffset)
    }
}
