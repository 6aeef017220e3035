//! What `xml_parse_into_struct` collects.

use creole_heap::{Array, Str, Value};
use creole_php_markup::content::is_blank;
use creole_php_support::{record, warning};
use creole_vm::{Cx, Result};

const DEEPEST: usize = 255;

#[derive(Clone, Copy, Default, PartialEq)]
enum Last {
    Open,
    Text,
    #[default]
    Close,
}

#[derive(Default)]
pub struct Structure {
    pub values: Vec<Array>,
    /// The positions of the values, by tag.
    pub index: Array,
    open: Vec<Str>,
    last: Last,
}

impl Structure {
    fn add(&mut self, tag: &Str, entry: Array, last: Last) {
        if self.index.get(tag).is_none() {
            self.index.insert(tag, Array::new());
        }
        self.index.get_mut(tag).and_then(Value::as_array_mut).map(|positions| positions.push(self.values.len()));
        self.values.push(entry);
        self.last = last;
    }

    pub fn open(&mut self, cx: &mut Cx, tag: Str, attributes: Array) -> Result<()> {
        self.open.push(tag.clone());
        if self.open.len() > DEEPEST {
            return if self.open.len() == DEEPEST + 1 {
                warning(cx, "Maximum depth exceeded - Results truncated")
            } else {
                Ok(())
            };
        }
        let mut entry = record! {"tag" => &tag, "type" => "open", "level" => self.open.len()};
        (!attributes.is_empty()).then(|| entry.put("attributes", attributes));
        self.add(&tag, entry, Last::Open);
        Ok(())
    }

    pub fn close(&mut self) {
        let level = self.open.len();
        match (self.open.pop().filter(|_| level <= DEEPEST), self.values.last_mut()) {
            (Some(_), Some(entry)) if self.last == Last::Open => {
                entry.put("type", "complete");
                self.last = Last::Close;
            }
            (Some(tag), _) => self.add(&tag, record! {"tag" => &tag, "type" => "close", "level" => level}, Last::Close),
            (None, _) => {}
        }
    }

    pub fn text(&mut self, text: Str, skips_blanks: bool) {
        let mut entry = self.values.last_mut().filter(|_| self.last != Last::Close);
        let Some(tag) = self.open.last().filter(|_| self.open.len() <= DEEPEST).cloned() else { return };
        if let Some(known) = entry.as_mut().and_then(|it| it.get_mut(&Str::from("value"))?.as_str_mut()) {
            return known.append(&text);
        }
        match entry {
            _ if skips_blanks && is_blank(&text) => {}
            Some(entry) => entry.put("value", text),
            None => self.add(
                &tag,
                record! {"tag" => &tag, "value" => text, "type" => "cdata", "level" => self.open.len()},
                Last::Text,
            ),
        }
    }
}
