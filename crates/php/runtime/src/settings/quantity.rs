//! Numbers in settings, such as `128M` and `0x10k`.

fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn escaped(text: &[u8]) -> String {
    let spelling = |&byte: &u8| match b"\n\r\t\x0c\x0b\x1b\\".iter().position(|&special| special == byte) {
        Some(at) => format!("\\{}", &"nrtfve\\"[at..=at]),
        None if matches!(byte, b' '..=b'~') => char::from(byte).into(),
        None => format!("\\x{byte:02X}"),
    };
    text.iter().map(spelling).collect()
}

/// The power of two that a letter multiplies by.
fn power_of(unit: u8) -> Option<usize> {
    b"KMG".iter().position(|&known| known == unit.to_ascii_uppercase()).map(|at| 10 * (at + 1))
}

/// The base of an unsigned number and what follows its prefix, or else a complaint.
fn base_of<'a>(number: &'a [u8], subject: &str) -> Result<(u32, &'a [u8]), String> {
    let named = |letter: u8| [(b'x', 16), (b'o', 8), (b'b', 2)].into_iter().find(|it| it.0 == letter | 0x20);
    match *number {
        [b'0', b'0'..=b'9', ..] => Ok((8, number)),
        [b'0', letter, ref digits @ ..] if power_of(letter).is_none() => {
            let Some((_, base)) = named(letter) else {
                return Err(format!("Invalid prefix \"0{}\"", char::from(letter)));
            };
            let lacks_digits = match *digits {
                [b'0', second, ..] => named(second).is_some() && !char::from(second).is_digit(base),
                [first, ..] => is_space(&first) || matches!(first, b'+' | b'-'),
                [] => true,
            };
            if lacks_digits { Err(format!("{subject}: no digits after base prefix")) } else { Ok((base, digits)) }
        }
        _ => Ok((10, number)),
    }
}

/// The number that a text stands for, and a warning if it is not well formed.
pub fn parse(given: &[u8]) -> (i64, Option<String>) {
    let end = given.len() - given.iter().rev().take_while(|byte| is_space(byte)).count();
    let text = &given[given[..end].iter().take_while(|byte| is_space(byte)).count()..end];
    let Some(&unit) = text.last() else { return (0, None) };
    let subject = format!("Invalid quantity \"{}\"", escaped(given));
    let taken_as = |why: &str, reading: &[u8]| {
        Some(format!("{why}, interpreting as \"{}\" for backwards compatibility", escaped(reading)))
    };
    let (base, rest) = match base_of(&text[usize::from(matches!(text[0], b'+' | b'-'))..], &subject) {
        Ok(found) => found,
        Err(why) => return (0, taken_as(&why, b"0")),
    };
    let digits: Vec<_> = rest.iter().map_while(|&byte| char::from(byte).to_digit(base)).collect();
    if digits.is_empty() {
        return (0, taken_as(&format!("{subject}: no valid leading digits"), b"0"));
    }
    let size = digits.iter().try_fold(0_u64, |sum, &digit| sum.checked_mul(base.into())?.checked_add(digit.into()));
    let size = i128::from(size.unwrap_or(u64::MAX));
    let exact = i64::try_from(if text[0] == b'-' { -size } else { size }).ok();
    let number = exact.unwrap_or(size as i64);

    let suffix = rest[digits.len()..].iter().skip_while(|byte| is_space(byte)).count();
    let understood = &given[..end - suffix];
    let Some(power) = (if suffix == 0 { Some(0) } else { power_of(unit) }) else {
        return (number, taken_as(&format!("{subject}: unknown multiplier \"{}\"", escaped(&[unit])), understood));
    };
    let warning = match exact.and_then(|number| number.checked_mul(1 << power)) {
        _ if suffix > 1 => taken_as(&subject, &[understood, &[unit]].concat()),
        None => Some(format!("{subject}: value is out of range, using overflow result for backwards compatibility")),
        Some(_) => None,
    };
    (number.wrapping_mul(1 << power), warning)
}
