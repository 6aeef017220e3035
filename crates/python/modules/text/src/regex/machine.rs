//! Running a hot pattern as PCRE2's machine code.

use super::search::{Anchor, Outcome, Program, Progress};
use super::translate::{Encoding, Translation, translate};
use super::tree;
use creole_pcre2::{Searcher, Subject};
use creole_python_runtime::types::text::Strand;
use std::cell::{Cell, OnceCell, RefCell};

/// The uses after which a pattern is translated.
const HOT: usize = 64;
/// A search counts as one more use for each stretch of this many characters.
const STRETCH: usize = 64;
const STACK: usize = 4 << 20;

thread_local! {
    static SEARCHER: RefCell<Searcher> = {
        let mut searcher = Searcher::with_stack(STACK);
        searcher.set_limits(u32::MAX, u32::MAX);
        searcher.into()
    };
}

#[derive(Default)]
pub struct Variants {
    uses: Cell<usize>,
    /// By encoding and anchor. `None` is a refusal.
    translations: [[OnceCell<Option<Box<Translation>>>; 3]; 3],
}

impl Program {
    /// Gives nothing where the interpreting engine must answer.
    #[inline(always)]
    pub fn run(&self, text: &Strand, progress: Progress, anchor: Anchor) -> Option<Outcome> {
        let encoding = match text {
            Strand::Text(text) if text.is_ascii() => Encoding::Ascii,
            Strand::Text(text) => text.is_utf8().then_some(Encoding::Utf8)?,
            _ => Encoding::Bytes,
        };
        let translation = match self.variants.translations[encoding as usize][anchor as usize].get() {
            Some(known) => known.as_deref()?,
            None => self.warm(encoding, anchor, progress.end - progress.start)?,
        };
        let start = if encoding == Encoding::Utf8 { text.offset(progress.start) } else { progress.start };
        if let (Some(first_bytes), Some(&byte)) = (&translation.first_bytes, text.get(start))
            && !first_bytes[usize::from(byte)]
        {
            return Some(None);
        }
        translation.run(text, start, progress)
    }

    #[inline(never)]
    fn warm(&self, encoding: Encoding, anchor: Anchor, length: usize) -> Option<&Translation> {
        let Variants { uses, translations } = &self.variants;

        uses.set(uses.get() + 1 + if anchor == Anchor::None { length / STRETCH } else { 0 });
        if uses.get() <= HOT {
            return None;
        }
        let make = || translate(&tree::parse(&self.code)?, self.groups, encoding, anchor).map(Box::new);
        translations[encoding as usize][anchor as usize].get_or_init(make).as_deref()
    }
}

impl Translation {
    /// `start` is the offset of the first character.
    fn run(&self, text: &Strand, start: usize, progress: Progress) -> Option<Outcome> {
        let subject = match text.wide() {
            Some(wide) => Subject::Text(wide.to_str()?.get(..wide.char_offset(progress.end))?),
            None => Subject::Bytes(text.get(..progress.end)?),
        };
        let search = |searcher: &RefCell<Searcher>| {
            let mut searcher = searcher.borrow_mut();
            let Some(found) = searcher.find_onward(&self.regex, subject, start, progress.must_advance).ok()? else {
                return Some(None);
            };
            let groups = (1..self.regex.groups).map(|number| found.group(number));
            let spans = progress.spans(text, start, found.group(0)?, groups);
            self.last_group(&spans).map(|last_group| Some((spans, last_group)))
        };
        SEARCHER.try_with(search).ok()?
    }

    /// The group that closed last, if the spans leave no doubt.
    fn last_group(&self, spans: &[[i64; 2]]) -> Option<isize> {
        let matched = || self.closings.iter().filter(|(number, _)| spans[*number][0] >= 0);
        match matched().next_back() {
            None => Some(-1),
            Some(&(number, place)) if !place.is_repeated => Some(number as isize),
            Some(_) => {
                let &(last, _) = matched().max_by_key(|(number, _)| spans[*number][1])?;
                // An empty group in the same place may belong to a later turn of a loop.
                let may_be_later = |number| number != last && spans[number] == [spans[last][1]; 2];
                let is_doubtful =
                    matched().any(|&(number, place)| place.is_in_look || place.is_repeated && may_be_later(number));
                (!is_doubtful).then_some(last as isize)
            }
        }
    }
}
