//! Finding a class of the libraries. A source is compiled only when one of its classes is asked for.

use crate::{Source, State};
use creole_bytecode::{ClassPlan, Modifiers};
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

impl Text {
    fn unit(&self, cx: &mut Cx) -> &'static Linked {
        self.unit.get_or_init(|| {
            let source =
                Source { internal: true, short_tags: false, ..Source::file("<library>", self.source.as_bytes()) };
            let unit = (cx.state::<State>().host().compile)(source).expect("the library compiles");
            cx.link(unit, Dict::new()).expect("the library links")
        })
    }
}

/// The unit and the number of a class, by its name in lower case.
pub(crate) fn find(cx: &mut Cx, key: &str) -> Option<(&'static Linked, usize)> {
    index(cx).get(&Str::from(key.rsplit('\\').next()?))?.iter().find_map(|text| {
        let unit = text.unit(cx);
        Some((unit, unit.unit.classes.iter().position(|class| class.name.eq_ignore_ascii_case(key))?))
    })
}

/// The classes that a library shows to programs. This compiles all its sources.
pub fn all(cx: &mut Cx, library: &crate::Library) -> Vec<&'static ClassPlan> {
    let text_of =
        |cx: &mut Cx, source: &str| index(cx).values().flatten().find(|text| std::ptr::eq(text.source, source));
    let units = library.classes.iter().filter_map(|source| Some(text_of(cx, source)?.unit(cx)));
    let is_public = |plan: &&ClassPlan| {
        !plan.modifiers.has(Modifiers::TRAIT | Modifiers::ANONYMOUS)
            && (!plan.name.starts_with("__") || plan.name.starts_with("__PHP"))
    };
    units.flat_map(|unit| &unit.unit.classes).filter(is_public).collect()
}

/// The library that declares a class.
pub fn library_of(cx: &mut Cx, unit: &Linked) -> Option<&'static crate::Library> {
    let mut libraries = cx.state::<State>().host().libraries.iter().copied();
    libraries.find(|library| library.classes.iter().any(|source| *source.as_bytes() == *unit.unit.source))
}
