//! `nl_langinfo`, for C's locale and with the GNU C library's numbers.

use creole_heap::Value;
use creole_php_support::fail;
use creole_vm::{Cx, Result, builtins};

const DAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const MONTHS: [&str; 12] = [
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
/// Each with its first number, its words, and whether they are cut to three letters.
const SERIES: [(&str, i64, &[&str], bool); 4] = [
    ("ABDAY_", 0x20000, &DAYS, true),
    ("DAY_", 0x20007, &DAYS, false),
    ("ABMON_", 0x2000E, &MONTHS, true),
    ("MON_", 0x2001A, &MONTHS, false),
];
const ITEMS: [(&str, i64, &str); 30] = [
    ("CODESET", 14, "UTF-8"),
    ("DECIMAL_POINT", 0x10000, "."),
    ("RADIXCHAR", 0x10000, "."),
    ("THOUSANDS_SEP", 0x10001, ""),
    ("THOUSEP", 0x10001, ""),
    ("GROUPING", 0x10002, ""),
    ("AM_STR", 0x20026, "AM"),
    ("PM_STR", 0x20027, "PM"),
    ("D_T_FMT", 0x20028, "%a %b %e %H:%M:%S %Y"),
    ("D_FMT", 0x20029, "%m/%d/%y"),
    ("T_FMT", 0x2002A, "%H:%M:%S"),
    ("T_FMT_AMPM", 0x2002B, "%I:%M:%S %p"),
    ("ERA", 0x2002C, ""),
    ("ERA_YEAR", 0x2002D, ""),
    ("ERA_D_FMT", 0x2002E, ""),
    ("ALT_DIGITS", 0x2002F, ""),
    ("ERA_D_T_FMT", 0x20030, ""),
    ("ERA_T_FMT", 0x20031, ""),
    ("INT_CURR_SYMBOL", 0x40000, ""),
    ("CURRENCY_SYMBOL", 0x40001, ""),
    ("MON_DECIMAL_POINT", 0x40002, ""),
    ("MON_THOUSANDS_SEP", 0x40003, ""),
    ("MON_GROUPING", 0x40004, ""),
    ("POSITIVE_SIGN", 0x40005, ""),
    ("NEGATIVE_SIGN", 0x40006, ""),
    ("CRNCYSTR", 0x4000F, "-"),
    ("YESEXPR", 0x50000, "^[yY]"),
    ("NOEXPR", 0x50001, "^[nN]"),
    ("YESSTR", 0x50002, ""),
    ("NOSTR", 0x50003, ""),
];

pub fn constant(name: &str) -> Option<Value> {
    let in_series = SERIES.iter().find_map(|(prefix, first, words, _)| {
        let number = name.strip_prefix(prefix).filter(|digits| !digits.starts_with(['0', '+']))?.parse::<i64>().ok()?;
        (1..=words.len() as i64).contains(&number).then(|| first + number - 1)
    });
    in_series.or_else(|| ITEMS.iter().find(|it| it.0 == name).map(|it| it.1)).map(Value::int)
}

#[builtins]
impl Functions {
    fn nl_langinfo(cx: &mut Cx, item: i64) -> Result<Value> {
        let in_series = SERIES.iter().find_map(|(_, first, words, is_cut)| {
            words
                .get(usize::try_from(item.checked_sub(*first)?).ok()?)
                .map(|word| if *is_cut { &word[..3] } else { *word })
        });
        let text = in_series.or_else(|| ITEMS.iter().find(|it| it.1 == item).map(|it| it.2));
        text.map_or_else(|| fail(cx, format!("Item '{item}' is not valid")), |text| Ok(text.into()))
    }
}
