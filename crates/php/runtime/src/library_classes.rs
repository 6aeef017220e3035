//! Finding a class of the libraries. A source is compiled only when one of its classes is asked for.

use crate::{Source, State};
use creole_heap::{Dict, HashMap, Str};
use creole_vm::{Cx, Linked};
use std::cell::OnceCell;

struct Text {
    source: &'static str,
    unit: OnceCell<&'static Linked>,
}

/// The sources in which each word follows a declaring keyword, by the word in lower case.
#[derive(Default)]
struct Index(OnceCell<HashMap<Str, Vec<&'static Text>>>);

fn index(cx: &mut Cx) -> &'static HashMap<Str, Vec<&'static Text>> {
    cx.state::<Index>().0.get_or_init(|| {
        let finders = ["class ", "interface ", "trait ", "enum "].map(memchr::memmem::Finder::new);
        let mut index = HashMap::<_, Vec<_>>::default();
        for &source in cx.state::<State>().host().libraries.iter().flat_map(|library| library.classes) {
            let text = &*Box::leak(Box::new(Text { source, unit: OnceCell::new() }));
            for start in finders.iter().flat_map(|it| it.find_iter(source.as_bytes()).map(|at| at + it.needle().len()))
            {
                let word = source[start..].split([' ', '\n', ':']).next().unwrap_or_default();
                index.entry(word.to_ascii_lowercase().into()).or_default().push(text);
            }
        }
        index
    })
}

/// The unit and the number of a class, by its name in lower case.
pub(crate) fn find(cx: &mut Cx, key: &str) -> Option<(&'static Linked, usize)> {
    index(cx).get(&Str::from(key.rsplit('\\').next()?))?.iter().find_map(|text| {
        let unit = *text.unit.get_or_init(|| {
            let source =
                Source { path: "<library>", text: text.source.as_bytes(), starts_in_code: false, internal: true };
            let unit = (cx.state::<State>().host().compile)(source).expect("the library compiles");
            cx.link(unit, Dict::new()).expect("the library links")
        });
        Some((unit, unit.unit.classes.iter().position(|class| class.name.eq_ignore_ascii_case(key))?))
    })
}
