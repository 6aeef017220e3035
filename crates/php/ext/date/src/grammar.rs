//! The phrases that `strtotime` knows, as regular expressions. At each place the longest match wins, then the first.
//!
//! Groups say what they hold: `y m d h i s f` are fields, `M` a month's name, `a` the half of the day, `z` a zone,
//! `n` an amount and `u` its unit.

#[derive(Clone, Copy, PartialEq)]
pub enum Phrase {
    Fields,
    /// A year and a month, which mean its first day.
    Month,
    Word,
    Timestamp,
    Edge,
    Quarter,
    WeekdayOf,
    TimeOrYear,
    Year,
    DayOfYear,
    IsoWeek,
    Weekday,
    Week,
    Named,
    Counted,
}

use Phrase::*;

/// A part may use those after it.
pub const PARTS: &[(&str, &str)] = &[
    ("{dayOfMonth}", r"{M}[ .\t-]*{d}(?:[,.stndrh\t ]+|$)"),
    ("{time12}", r"{h12}(?:[:.]{ii}|[:.]{i}[:.]{ss})?[ \t]*{a}"),
    ("{time24}", r"t?{h}[:.]{i}(?:[:.]{s}(?:\.(?<f>\d+))?)?"),
    ("{y}", r"(?<y>\d{1,4})"),
    ("{yyyy}", r"(?<y>\d{4})"),
    ("{m}", r"(?<m>1[0-2]|0?\d)"),
    ("{mm}", r"(?<m>0\d|1[0-2])"),
    ("{d}", r"(?<d>3[01]|[0-2]?\d)(?-i:st|nd|rd|th)?"),
    ("{dd}", r"(?<d>[0-2]\d|3[01])"),
    ("{h}", r"(?<h>2[0-4]|[01]?\d)"),
    ("{hh}", r"(?<h>[01]\d|2[0-4])"),
    ("{h12}", r"(?<h>1[0-2]|0?[1-9])"),
    ("{i}", r"(?<i>[0-5]?\d)"),
    ("{ii}", r"(?<i>[0-5]\d)"),
    ("{s}", r"(?<s>60|[0-5]?\d)"),
    ("{ss}", r"(?<s>[0-5]\d|60)"),
    ("{a}", r"(?<a>[ap])\.?m\.?(?:[ \t]|$)"),
    ("{M}", r"(?<M>{month}|(?-i:XII|XI|X|IX|VIII|VII|VI|V|IV|III|II|I))"),
    (
        "{month}",
        "january|february|march|april|may|june|july|august|september|october|november|december|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec",
    ),
    (
        "{offset}",
        r"(?:GMT)?[+-](?:(?:[01]\d|2[0-4])(?:[0-5]\d[0-5]\d|:[0-5]\d:[0-5]\d)|(?:2[0-4]|[01]?\d)(?::?[0-5]?\d)?)",
    ),
    ("{zone}", r"(?-i:[A-Z][a-z]+)(?:[_/-][a-z_]+)+(?:[+-]\d+)?|\(?[a-z]{1,6}\)?"),
    (
        "{ordinal}",
        "(?<n>first|second|third|fourth|fifth|sixth|seventh|eighth?|ninth|tenth|eleventh|twelfth|next|last|previous|this)",
    ),
    (
        "{unit}",
        r"(?<u>(?:msec|millisecond|\xC2\xB5sec|microsecond|usec|second|sec|minute|min|hour|day|fortnight|forthnight|month|year|weekday|week)s?|{weekday}|ms|\xC2\xB5s)",
    ),
    ("{weekday}", "(?:sun|mon|tues|wednes|thurs|fri|satur)days?|tues|wednes|thurs?|sun|mon|tue|wed|thu|fri|sat"),
];

pub const PHRASES: &[(Phrase, &str)] = &[
    (Word, "(?<u>now|yesterday|noon|midnight|today|tomorrow|ago)"),
    (Fields, r"{yyyy}-{m}-{d}T{h}:{i}:{s}(?:\.(?<f>\d+)(?<z>{offset})?)?"),
    (Fields, r"(?<y>[+-]?\d{4}|[+-]\d{5,19})-{mm}-{dd}"),
    (Timestamp, r"@(?<n>-?\d+)(?:\.(?<f>\d{0,6}))?"),
    (Edge, "(?<n>first|last) day of"),
    (Quarter, r"(?<n>back|front) of {h}(?:[ \t]*{a})?"),
    (WeekdayOf, r"{ordinal}[ \t]+(?<u>{weekday})[ \t]+of"),
    (Fields, "{time12}"),
    (Fields, r"{h12}:{ii}:{ss}[:.](?<f>\d+){a}"),
    (Fields, "{time24}|t{h}"),
    (TimeOrYear, "t?{hh}{ii}"),
    (Fields, "t?{hh}{ii}{ss}"),
    (Fields, "{m}/{d}(?:/{y})?"),
    (Fields, "{yyyy}/{m}/{d}/?"),
    (Month, "{yyyy}-{m}"),
    (Fields, "{y}-{m}-{d}"),
    (Fields, r"{d}[ \t.-]*{M}[ .-]*{y}"),
    (Fields, r"{d}[.\t-]{m}[.-]{yyyy}|{d}[.\t]{m}\.(?<y>\d\d)"),
    (Month, r"{M}[ .\t-]*{yyyy}|{yyyy}[ .\t-]*{M}"),
    (Fields, r"{M}[ .\t-]*{d}[,.stndrh\t ]+{y}"),
    (Fields, "{dayOfMonth}"),
    (Fields, r"{d}[ .\t-]*{M}"),
    (Fields, "{yyyy}{mm}{dd}(?:T{h}:{ii}:{ss}|T{h}{ii}{ss})?"),
    (Fields, "{yyyy}:{mm}:{dd} {hh}:{ii}:{ss}"),
    (DayOfYear, r"{yyyy}[.-]?(?<n>00[1-9]|0[1-9]\d|[12]\d\d|3[0-5]\d|36[0-6])"),
    (IsoWeek, r"{yyyy}-?(?-i:W)(?<n>0[1-9]|[1-4]\d|5[0-3])(?:-?(?<u>[0-7]))?"),
    (Fields, "(?<M>{month})-{dd}-{y}|{y}-(?<M>{month})-{dd}"),
    (Fields, r"{d}/(?<M>{month})/{yyyy}:{hh}:{ii}:{ss}[ \t]+(?<z>{offset})"),
    (Year, "{yyyy}"),
    (Weekday, "(?<u>weekdays?|{weekday})"),
    (Week, r"(?<n>next|last|previous|this)[ \t]+week"),
    (Named, r"{ordinal}[ \t]+{unit}"),
    (Fields, "(?<M>{month})"),
    (Fields, "(?<z>{offset}|{zone})"),
    (Fields, "{dayOfMonth}(?:{time12}|{time24})"),
    (Counted, r"(?<n>[+-]*[ \t]*\d{1,13})[ \t]*{unit}"),
];
