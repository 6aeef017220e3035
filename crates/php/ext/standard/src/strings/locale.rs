//! Locales. Only C's is there, with or without UTF-8.

use creole_heap::{Array, Str, Value};
use creole_php_runtime::{arrays, convert, local};
use creole_php_support::{FALSE, record, warning};
use creole_vm::{Cx, Result, builtins};

const ALL: usize = 6;
const CATEGORIES: [&str; 13] = [
    "CTYPE",
    "NUMERIC",
    "TIME",
    "COLLATE",
    "MONETARY",
    "MESSAGES",
    "ALL",
    "PAPER",
    "NAME",
    "ADDRESS",
    "TELEPHONE",
    "MEASUREMENT",
    "IDENTIFICATION",
];

struct Locales([String; 13]);

impl Default for Locales {
    fn default() -> Self {
        Self(std::array::from_fn(|category| if category == 0 { "C.UTF-8" } else { "C" }.into()))
    }
}

impl Locales {
    fn name(&self, category: usize) -> String {
        let all = CATEGORIES.iter().zip(&self.0).filter(|(name, _)| **name != "ALL");
        if category != ALL || self.0.iter().all(|name| *name == self.0[0]) {
            return self.0[category].clone();
        }
        all.map(|(category, name)| format!("LC_{category}={name}")).collect::<Vec<_>>().join(";")
    }

    fn choose(&mut self, category: usize, name: &str) -> bool {
        let from_environment =
            || ["LC_ALL", "LANG"].into_iter().filter_map(|key| std::env::var(key).ok()).find(|it| !it.is_empty());
        let name = match name {
            "" => from_environment().unwrap_or("C".into()),
            "POSIX" => "C".into(),
            "C" | "C.UTF-8" | "C.utf8" => name.into(),
            _ => {
                let setting = |part: &str| {
                    part.strip_prefix("LC_").and_then(|part| part.split_once('=')).is_some_and(|(own, name)| {
                        CATEGORIES
                            .iter()
                            .position(|it| *it == own)
                            .is_some_and(|own| !name.contains('=') && self.choose(own, name))
                    })
                };
                return name == "0" || (category == ALL && name.split(';').all(setting));
            }
        };
        self.0
            .iter_mut()
            .enumerate()
            .filter(|(own, _)| category == ALL || *own == category)
            .for_each(|(_, it)| it.clone_from(&name));
        true
    }
}

#[builtins]
impl Functions {
    fn setlocale(cx: &mut Cx, category: i64, locales: &Value, rest: &[Value]) -> Result<Value> {
        for choices in std::iter::once(locales).chain(rest).filter(|_| (0..13).contains(&category)) {
            for choice in arrays::as_array(cx, choices)?.unwrap_or_else(|| [choices].into_iter().collect()).values() {
                let name: Str = convert::to_string(cx, choice)?;
                if name.len() >= 255 {
                    warning(cx, "Specified locale name is too long")?;
                } else if local::<Locales>(cx).choose(category as usize, &name.lossy()) {
                    return Ok(local::<Locales>(cx).name(category as usize).into());
                }
            }
        }
        Ok(FALSE)
    }

    fn localeconv() -> Array {
        let mut conventions = record! { "decimal_point" => "." };
        let texts = [
            "thousands_sep",
            "int_curr_symbol",
            "currency_symbol",
            "mon_decimal_point",
            "mon_thousands_sep",
            "positive_sign",
            "negative_sign",
        ];
        let numbers = [
            "int_frac_digits",
            "frac_digits",
            "p_cs_precedes",
            "p_sep_by_space",
            "n_cs_precedes",
            "n_sep_by_space",
            "p_sign_posn",
            "n_sign_posn",
        ];
        texts.into_iter().for_each(|key| conventions.put(key, ""));
        numbers.into_iter().for_each(|key| conventions.put(key, 127));
        ["grouping", "mon_grouping"].into_iter().for_each(|key| conventions.put(key, Array::new()));
        conventions
    }
}
