//! The built-in types of XML Schema.

use crate::Host;
use crate::names::{collapse, continues_name, is_local_name, is_name, is_qualified_name};

const DATE: &str = r"-?\d{4,}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])";
const TIME: &str = r"(([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?|24:00:00)";
const ZONE: &str = r"(Z|[+-](0\d|1[0-4]):[0-5]\d)?";

fn integer_range(name: &str) -> Option<(i128, i128)> {
    let signed = |bits: u32| (-(1 << (bits - 1)), (1 << (bits - 1)) - 1);
    Some(match name {
        "integer" => (i128::MIN, i128::MAX),
        "nonNegativeInteger" => (0, i128::MAX),
        "positiveInteger" => (1, i128::MAX),
        "nonPositiveInteger" => (i128::MIN, 0),
        "negativeInteger" => (i128::MIN, -1),
        "long" => signed(64),
        "int" => signed(32),
        "short" => signed(16),
        "byte" => signed(8),
        "unsignedLong" => (0, u64::MAX.into()),
        "unsignedInt" => (0, u32::MAX.into()),
        "unsignedShort" => (0, u16::MAX.into()),
        "unsignedByte" => (0, u8::MAX.into()),
        _ => return None,
    })
}

fn pattern(name: &str) -> Option<String> {
    Some(match name {
        "decimal" => r"[+-]?(\d+\.?\d*|\.\d+)".into(),
        "float" | "double" => r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|-?INF|NaN".into(),
        "language" => "[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*".into(),
        "hexBinary" => "([0-9a-fA-F]{2})*+".into(),
        "base64Binary" => "[A-Za-z0-9+/ ]*(= ?){0,2}".into(),
        "duration" => r"-?P(?=.)(\d+Y)?(\d+M)?(\d+D)?(T(?=.)(\d+H)?(\d+M)?(\d+(\.\d+)?S)?)?".into(),
        "date" => format!("{DATE}{ZONE}"),
        "time" => format!("{TIME}{ZONE}"),
        "dateTime" => format!("{DATE}T{TIME}{ZONE}"),
        "gYear" => format!(r"-?\d{{4,}}{ZONE}"),
        "gYearMonth" => format!(r"-?\d{{4,}}-(0[1-9]|1[0-2]){ZONE}"),
        "gMonth" => format!("--(0[1-9]|1[0-2]){ZONE}"),
        "gMonthDay" => format!(r"--(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01]){ZONE}"),
        "gDay" => format!(r"---(0[1-9]|[12]\d|3[01]){ZONE}"),
        _ => return None,
    })
}

/// Whether the day of a date that is well spelled is in its month.
fn is_real_day(date: &str) -> Option<bool> {
    let mut parts =
        date.trim_start_matches('-').split(|it: char| !it.is_ascii_digit()).map(|it| it.parse::<u64>().ok());
    let (year, month, day) = (parts.next()??, parts.next()??, parts.next()??);
    let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    Some(day <= if month == 2 { 28 + u64::from(is_leap) } else { 30 + (month + month / 8) % 2 })
}

pub fn is_numeric(name: &str) -> bool {
    integer_range(name).is_some() || matches!(name, "decimal" | "float" | "double")
}

/// A value with its spaces as a type reads them.
pub fn normalise(name: &str, value: &str) -> String {
    match name {
        "string" | "anySimpleType" | "anyType" => value.into(),
        "normalizedString" => value.replace(['\t', '\n', '\r'], " "),
        _ => collapse(value),
    }
}

/// Whether a normalised value is of a type; `None` if there is no such type.
pub fn accepts(host: &mut dyn Host, name: &str, value: &str) -> Option<bool> {
    let is_token = |word: &str| !word.is_empty() && word.chars().all(continues_name);
    Some(match name {
        "string" | "normalizedString" | "token" | "anySimpleType" | "anyType" | "anyURI" => true,
        "boolean" => matches!(value, "true" | "false" | "1" | "0"),
        "Name" => is_name(value),
        "NCName" | "ID" | "IDREF" | "ENTITY" => is_local_name(value),
        "IDREFS" | "ENTITIES" => value.split(' ').all(is_local_name),
        "QName" | "NOTATION" => is_qualified_name(value),
        "NMTOKEN" => is_token(value),
        "NMTOKENS" => value.split(' ').all(is_token),
        _ if let Some((least, most)) = integer_range(name) => {
            value.parse().is_ok_and(|it| (least..=most).contains(&it))
        }
        _ => {
            host.matches(&format!("^(?:{})$", pattern(name)?), value)
                && !(name.starts_with("date") && is_real_day(value) == Some(false))
        }
    })
}
