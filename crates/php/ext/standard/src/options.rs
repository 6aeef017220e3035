//! `getopt`.

use creole_heap::{Array, Str, Value};
use creole_php_runtime::{convert, names};
use creole_php_support::{FALSE, assign, element, list};
use creole_vm::{Cx, Reference, Result, builtins};

/// Each option's name, and the number of colons after it: one for a required value, two for an optional one.
struct Known(Vec<(Vec<u8>, usize)>);

impl Known {
    fn colons(&self, name: &[u8]) -> Option<usize> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, colons)| *colons)
    }
}

impl<'a> FromIterator<&'a [u8]> for Known {
    fn from_iter<T: IntoIterator<Item = &'a [u8]>>(specifications: T) -> Self {
        let split = |text: &[u8]| {
            let colons = text.iter().rev().take(2).take_while(|&&byte| byte == b':').count();
            (text[..text.len() - colons].to_vec(), colons)
        };
        Self(specifications.into_iter().map(split).collect())
    }
}

fn note(found: &mut Array, name: &[u8], value: Option<&[u8]>) {
    let (name, value) = (Str::new(name), value.map_or(FALSE, |text| Str::new(text).into()));
    match found.get_mut(&name) {
        Some(earlier) if earlier.as_array().is_some() => _ = earlier.as_array_mut().map(|all| all.push(value)),
        Some(earlier) => *earlier = list![earlier.clone(), value].into(),
        None => found.insert(&name, value),
    }
}

/// The options, and the index of the first word after them.
fn parse(words: &[Str], short: &Known, long: &Known) -> (Array, usize) {
    let (mut found, mut rest) = (Array::new(), words.get(1..).unwrap_or_default());
    while let Some(word) = rest.first().filter(|word| word.len() > 1 && word[0] == b'-') {
        rest = &rest[1..];
        let mut take = |name: &[u8], colons: usize, attached: Option<&[u8]>| match (colons, attached) {
            (1, None) => rest.split_off_first().into_iter().for_each(|value| note(&mut found, name, Some(value))),
            _ => note(&mut found, name, attached.filter(|_| colons > 0)),
        };
        match word.strip_prefix(b"--") {
            Some([]) => break,
            Some(option) => {
                let equals = memchr::memchr(b'=', option).filter(|at| at + 1 < option.len());
                let name = &option[..equals.unwrap_or(option.len())];
                long.colons(name).into_iter().for_each(|colons| take(name, colons, equals.map(|at| &option[at + 1..])));
            }
            None => {
                for at in 1..word.len() {
                    let (name, after) = (&word[at..=at], &word[at + 1..]);
                    let Some(colons) = short.colons(name) else { continue };
                    take(name, colons, (!after.is_empty()).then(|| after.strip_prefix(b"=").unwrap_or(after)));
                    if colons > 0 {
                        break;
                    }
                }
            }
        }
    }
    (found, (words.len() - rest.len()).max(1))
}

fn texts(cx: &mut Cx, array: &Array) -> Result<Vec<Str>> {
    array.values().map(|value| convert::to_string(cx, value)).collect()
}

#[builtins]
impl Functions {
    fn getopt(
        cx: &mut Cx,
        short_options: Str,
        #[default(Array::new())] long_options: Array,
        rest_index: Option<Reference>,
    ) -> Result<Value> {
        let [server, global] = ["_SERVER", "argv"].map(|name| names::global(cx, &name.into()).get(cx).clone());
        let arguments = server.as_array().and_then(|server| element(cx, server, "argv")).unwrap_or(global);
        assign(cx, rest_index.as_ref(), 1);
        let Some(arguments) = arguments.as_array() else { return Ok(FALSE) };
        let short =
            short_options.chunk_by(|_, next| *next == b':').take_while(|it| it[0].is_ascii_alphanumeric()).collect();
        let long = texts(cx, &long_options)?.iter().map(|name| &name[..]).collect();
        let (found, end) = parse(&texts(cx, arguments)?, &short, &long);
        assign(cx, rest_index.as_ref(), end);
        Ok(found.into())
    }
}
