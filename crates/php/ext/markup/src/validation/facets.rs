//! The facets that restrict a simple type.

use super::datatypes::is_numeric;
use crate::Host;
use std::cmp::Ordering;

/// Rewrites a schema's regular expression in Perl's syntax.
fn translate(pattern: &str) -> String {
    const FIRST: &str = r"\p{L}_:";
    const LATER: &str = r"\p{L}\p{N}\p{M}_:.\-";
    let (mut output, mut classes, mut characters) = (String::from("^(?:"), Vec::new(), pattern.chars().peekable());
    while let Some(character) = characters.next() {
        match character {
            '\\' => match (characters.next().unwrap_or('\\'), classes.is_empty()) {
                ('i', false) => output += FIRST,
                ('c', false) => output += LATER,
                (class @ ('i' | 'c' | 'I' | 'C'), _) => {
                    let members = if class.eq_ignore_ascii_case(&'i') { FIRST } else { LATER };
                    output += &format!("[{}{members}]", if class.is_uppercase() { "^" } else { "" });
                }
                (other, _) => output.extend(['\\', other]),
            },
            // A class that is subtracted becomes a look behind.
            '-' if !classes.is_empty() && characters.peek() == Some(&'[') => {
                output += "](?<!";
                classes.last_mut().into_iter().for_each(|is_subtracting| *is_subtracting = true);
            }
            '[' => {
                classes.push(false);
                output += "(?:[";
            }
            ']' if let Some(is_subtracting) = classes.pop() => output += if is_subtracting { "))" } else { "])" },
            '^' | '$' if classes.is_empty() => output.extend(['\\', character]),
            _ => output.push(character),
        }
    }
    output + ")$"
}

/// A value that its built-in type has accepted.
pub struct Subject<'a> {
    pub value: &'a str,
    /// Empty for a list.
    pub builtin: &'a str,
}

impl Subject<'_> {
    pub fn compare(&self, other: &str) -> Option<Ordering> {
        match is_numeric(self.builtin) {
            true => self.value.parse::<f64>().ok()?.partial_cmp(&other.trim().parse().ok()?),
            false => Some(self.value.cmp(other)),
        }
    }

    fn length(&self) -> usize {
        match self.builtin {
            "" => self.value.split_ascii_whitespace().count(),
            "hexBinary" => self.value.len() / 2,
            "base64Binary" => self.value.bytes().filter(|byte| !b" =".contains(byte)).count() * 3 / 4,
            _ => self.value.chars().count(),
        }
    }

    /// The number and the words of the complaint, if the value breaks a facet.
    pub fn breaks(&self, host: &mut dyn Host, facet: &str, limit: &str) -> Option<(u32, String)> {
        let (value, order, count) = (self.value, self.compare(limit), limit.trim().parse().unwrap_or(0));
        let (whole, fraction) = value
            .trim_start_matches(['+', '-', '0'])
            .split_once('.')
            .unwrap_or((value.trim_start_matches(['+', '-', '0']), ""));
        let fraction = fraction.trim_end_matches('0').len();
        let sized =
            |verdict: &str| format!("The value has a length of '{}'; this {verdict} of '{limit}'.", self.length());
        let (code, complaint) = match facet {
            "length" if self.length() != count => (1830, sized("differs from the allowed length")),
            "minLength" if self.length() < count => (1831, sized("underruns the allowed minimum length")),
            "maxLength" if self.length() > count => (1832, sized("exceeds the allowed maximum length")),
            "minInclusive" if order.is_none_or(Ordering::is_lt) => {
                (1833, format!("The value '{value}' is less than the minimum value allowed ('{limit}')."))
            }
            "maxInclusive" if order.is_none_or(Ordering::is_gt) => {
                (1834, format!("The value '{value}' is greater than the maximum value allowed ('{limit}')."))
            }
            "minExclusive" if order.is_none_or(Ordering::is_le) => {
                (1835, format!("The value '{value}' must be greater than '{limit}'."))
            }
            "maxExclusive" if order.is_none_or(Ordering::is_ge) => {
                (1836, format!("The value '{value}' must be less than '{limit}'."))
            }
            "totalDigits" if whole.len() + fraction > count => {
                (1837, format!("The value '{value}' has more digits than are allowed ('{limit}')."))
            }
            "fractionDigits" if fraction > count => {
                (1838, format!("The value '{value}' has more fractional digits than are allowed ('{limit}')."))
            }
            "pattern" if !host.matches(&translate(limit), value) => {
                (1839, format!("The value '{value}' is not accepted by the pattern '{limit}'."))
            }
            _ => return None,
        };
        Some((code, format!("[facet '{facet}'] {complaint}")))
    }
}
