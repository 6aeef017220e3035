//! Writing dates.

use crate::civil::{DAY, MONTHS, WEEKDAYS, is_leap, month_length};
use crate::zone::{Moment, offset_text};
use creole_heap::Str;
use creole_php_support::text::Scanner;

pub fn date(format: &[u8], moment: &Moment) -> Str {
    let (it, offset, mut format, mut text) =
        (moment.civil(), moment.offset(), Scanner::new(format), Str::with_capacity(32));
    let (weekday, month, hour) =
        (WEEKDAYS[it.weekday() as usize], MONTHS[it.month as usize - 1], (it.hour + 11) % 12 + 1);
    let year = |plus| format!("{}{:04}", if it.year < 0 { "-" } else { plus }, it.year.abs());
    while let Some(letter) = format.byte() {
        let (number, width) = match letter {
            b'd' => (it.day, 2),
            b'j' => (it.day, 1),
            b'w' => (it.weekday(), 1),
            b'N' => ((it.weekday() + 6) % 7 + 1, 1),
            b'z' => (it.day_of_year(), 1),
            b'W' => (it.iso_week().1, 2),
            b'o' => (it.iso_week().0, 1),
            b'm' => (it.month, 2),
            b'n' => (it.month, 1),
            b't' => (month_length(it.year, it.month), 1),
            b'L' => (is_leap(it.year).into(), 1),
            b'y' => (it.year.rem_euclid(100), 2),
            b'B' => ((moment.seconds % DAY + 3600).rem_euclid(DAY) * 1000 / DAY, 3),
            b'g' => (hour, 1),
            b'G' => (it.hour, 1),
            b'h' => (hour, 2),
            b'H' => (it.hour, 2),
            b'i' => (it.minute, 2),
            b's' => (it.second, 2),
            b'u' => (it.micro, 6),
            b'v' => (it.micro / 1000, 3),
            b'I' => (moment.zone.season_at(moment.seconds).1.into(), 1),
            b'Z' => (offset, 1),
            b'U' => (moment.seconds, 1),
            _ => (0, 0),
        };
        match letter {
            _ if width > 0 => text.push(format!("{number:0width$}")),
            b'D' => text.push(&weekday[..3]),
            b'l' => text.push(weekday),
            b'S' => text
                .push(["th", "st", "nd", "rd"].get(it.day as usize % 10).filter(|_| it.day / 10 != 1).unwrap_or(&"th")),
            b'F' => text.push(month),
            b'M' => text.push(&month[..3]),
            b'Y' => text.push(year("")),
            b'x' => text.push(year(if it.year > 9999 { "+" } else { "" })),
            b'X' => text.push(year("+")),
            b'a' => text.push(if it.hour < 12 { "am" } else { "pm" }),
            b'A' => text.push(if it.hour < 12 { "AM" } else { "PM" }),
            b'p' if ["UTC", "Z", "GMT+0000"].contains(&&*moment.zone.season_at(moment.seconds).0) => text.push("Z"),
            b'P' | b'p' => text.push(offset_text(offset, ":", false)),
            b'O' => text.push(offset_text(offset, "", false)),
            b'T' => text.push(moment.zone.season_at(moment.seconds).0),
            b'e' => text.push(moment.zone.name()),
            b'c' => text.push(date(br"Y-m-d\TH:i:sP", moment)),
            b'r' => text.push(date(b"D, d M Y H:i:s O", moment)),
            b'\\' => text.push([format.byte().unwrap_or(0)]),
            _ => text.push([letter]),
        }
    }
    text
}

/// C's `strftime`, in C's locale.
pub fn in_c_style(format: &[u8], moment: &Moment) -> Str {
    const SAME: [(u8, &str); 27] = [
        (b'a', "D"),
        (b'A', "l"),
        (b'b', "M"),
        (b'h', "M"),
        (b'B', "F"),
        (b'd', "d"),
        (b'D', "m/d/y"),
        (b'x', "m/d/y"),
        (b'F', "Y-m-d"),
        (b'G', "o"),
        (b'H', "H"),
        (b'I', "h"),
        (b'm', "m"),
        (b'M', "i"),
        (b'p', "A"),
        (b'P', "a"),
        (b'r', "h:i:s A"),
        (b'R', "H:i"),
        (b's', "U"),
        (b'S', "s"),
        (b'T', "H:i:s"),
        (b'X', "H:i:s"),
        (b'u', "N"),
        (b'V', "W"),
        (b'w', "w"),
        (b'y', "y"),
        (b'z', "O"),
    ];
    let (it, mut format, mut text) = (moment.civil(), Scanner::new(format), Str::empty());
    loop {
        text.push(format.take_while(|byte| byte != b'%'));
        let Some(letter) =
            format.byte().map(|_| (format.byte_if(|byte| b"EO".contains(&byte)), format.byte().unwrap_or(b'%')).1)
        else {
            return text;
        };
        match letter {
            _ if let Some((_, same)) = SAME.iter().find(|(own, _)| *own == letter) => {
                text.push(date(same.as_bytes(), moment))
            }
            b'c' => text.push(in_c_style(b"%a %b %e %T %Y", moment)),
            b'C' => text.push(format!("{:02}", it.year / 100)),
            b'e' => text.push(format!("{:2}", it.day)),
            b'g' => text.push(format!("{:02}", it.iso_week().0 % 100)),
            b'j' => text.push(format!("{:03}", it.day_of_year() + 1)),
            b'k' => text.push(format!("{:2}", it.hour)),
            b'l' => text.push(format!("{:2}", (it.hour + 11) % 12 + 1)),
            b'U' => text.push(format!("{:02}", (it.day_of_year() + 7 - it.weekday()) / 7)),
            b'W' => text.push(format!("{:02}", (it.day_of_year() + 7 - (it.weekday() + 6) % 7) / 7)),
            b'Y' => text.push_int(it.year),
            b'Z' => text.push(moment.zone.season_at(moment.seconds).0),
            b'n' => text.push("\n"),
            b't' => text.push("\t"),
            b'%' => text.push("%"),
            _ => text.push([b'%', letter]),
        }
    }
}
