//! Sites and recipes.
//!
//! A site caches, for each key that it has met, a neutral action. The key is an object's shape, or any other value's
//! tag. The interpreter runs the actions, and the JIT compiles them; neither knows the rules that chose them.

use crate::{Cx, Language};
use creole_heap::{Cell, Shape, Str, Tags, Value};
use std::cell::{Cell as Mutable, OnceCell, RefCell};

const MORE_ENTRIES: usize = 7;
/// A site that has learned this often stops, which bounds what its recipes keep alive.
const MAX_LESSONS: u8 = 40;
const NO_KEY: usize = usize::MAX;

#[inline(always)]
pub fn site_key(value: &Value) -> usize {
    value.as_object().map_or(value.tag() as usize, |object| object.shape().address())
}

/// The values that are known to satisfy a constraint as they are.
#[derive(Default)]
pub struct Accepts {
    pub tags: Tags,
    shapes: [Mutable<usize>; 6],
}

impl Accepts {
    pub fn new(tags: Tags) -> Self {
        Self { tags, ..Self::default() }
    }

    #[inline(always)]
    pub fn passes(&self, value: &Value) -> bool {
        self.tags.has(value.tag()) || value.as_object().is_some_and(|object| self.knows(object.shape().address()))
    }

    #[inline(always)]
    pub fn knows(&self, shape: usize) -> bool {
        self.shapes.iter().any(|known| known.get() == shape)
    }

    /// The addresses of the shapes that are known to pass.
    pub fn shapes(&self) -> impl Iterator<Item = usize> {
        self.shapes.iter().map(Mutable::get).filter(|&shape| shape != 0)
    }

    /// Remembers that objects with this one's shape pass.
    pub fn learn(&self, value: &Value) {
        if value.as_object().is_some() && !self.passes(value) {
            let free = self.shapes.iter().find(|shape| shape.get() == 0);
            free.unwrap_or(&self.shapes[self.shapes.len() - 1]).set(site_key(value));
        }
    }
}

#[derive(Clone, Copy)]
pub enum Action {
    None,
    /// Reads a slot, unless it is unset. With `ties`, a foreign reader's view is tied to the slot.
    Slot {
        slot: u32,
        ties: bool,
    },
    /// Writes a slot, if it is in one of the states that are allowed and the value is accepted.
    Store {
        slot: u32,
        if_unset: bool,
        if_set: bool,
        accepts: Option<&'static Accepts>,
    },
    /// Moves the object to a shape with one more slot, and writes that.
    Extend {
        slot: u32,
        shape: &'static Shape,
    },
    /// Reads a cell, unless it is unset.
    Cell(&'static Cell),
    /// Writes a cell, if it is set and the value is accepted.
    StoreCell(&'static Cell, Option<&'static Accepts>),
    Constant(&'static Value),
    /// A function that takes the receiver as its first argument.
    Method(&'static Value),
    /// Reads the first cell that is set.
    Names(&'static [Cell]),
}

impl Action {
    pub fn cell(cell: Cell) -> Self {
        Self::Cell(Box::leak(Box::new(cell)))
    }
}

pub struct Recipe {
    pub action: Action,
    /// The recipe holds until any of these breaks.
    pub assumes: Vec<&'static Watch>,
}

impl From<Action> for Recipe {
    fn from(action: Action) -> Self {
        Self { action, assumes: Vec::new() }
    }
}

/// Something that recipes may assume until it is broken. Its address names it to the tier.
#[derive(Default)]
pub struct Watch {
    sites: RefCell<Vec<&'static Site>>,
}

impl Watch {
    pub fn invalidate(&self, cx: &Cx) {
        for site in self.sites.take() {
            site.entries_mut().for_each(|entry| entry.set(Entry::EMPTY));
            cx.tier.inspect(|tier| tier.invalidate(std::ptr::from_ref(site) as usize));
        }
    }
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub key: usize,
    pub action: Action,
    /// Where the action's slot lies in an object with this key.
    pub offset: u32,
    /// Whether values cross between languages here.
    pub crosses: bool,
}

impl Entry {
    const EMPTY: Self = Self { key: NO_KEY, action: Action::None, offset: 0, crosses: false };
}

pub struct Site {
    first: Mutable<Entry>,
    more: OnceCell<Box<[Mutable<Entry>; MORE_ENTRIES]>>,
    lessons: Mutable<u8>,
    pub name: Str,
    /// For a site that checks a constraint.
    pub accepts: Accepts,
}

impl Site {
    pub(crate) fn new(name: Str, tags: Tags) -> Self {
        Self {
            first: Mutable::new(Entry::EMPTY),
            more: OnceCell::new(),
            lessons: 0.into(),
            name,
            accepts: Accepts::new(tags),
        }
    }

    fn entries_mut(&self) -> impl Iterator<Item = &Mutable<Entry>> {
        std::iter::once(&self.first).chain(self.more.get().into_iter().flat_map(|more| more.iter()))
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.entries_mut().map(Mutable::get).filter(|entry| entry.key != NO_KEY)
    }

    /// The entry for a key, which stays valid until the site learns or is invalidated.
    #[inline(always)]
    pub(crate) fn find(&self, key: usize) -> Option<*const Entry> {
        // SAFETY: the entry is only read, and no reference to it is kept.
        let matching =
            |entry: &Mutable<Entry>| (unsafe { (*entry.as_ptr()).key } == key).then_some(entry.as_ptr().cast_const());
        matching(&self.first).or_else(|| self.more.get()?.iter().find_map(matching))
    }

    #[inline(always)]
    pub(crate) fn first(&self) -> *const Entry {
        self.first.as_ptr()
    }

    #[inline]
    pub fn entry(&self, key: usize) -> Option<Entry> {
        self.entries().find(|entry| entry.key == key)
    }

    /// Caches a recipe for a key. Slots are checked against the shape here, so that no user of the entry need do so.
    pub(crate) fn learn(&'static self, key: usize, shape: Option<&Shape>, recipe: Recipe, crosses: bool) -> Entry {
        let offset = match recipe.action {
            Action::Slot { slot, .. } | Action::Store { slot, .. } | Action::Extend { slot, .. } => {
                let shape = shape.expect("only objects have slots");
                assert!(!matches!(recipe.action, Action::Extend { shape: next, .. } if !next.fits(shape)));
                shape.offset_of(slot as usize) as u32
            }
            _ => 0,
        };
        let entry = Entry { key, action: recipe.action, offset, crosses };
        if self.lessons.get() < MAX_LESSONS {
            self.lessons.update(|lessons| lessons + 1);
            if ![NO_KEY, key].contains(&self.first.get().key) {
                self.more.get_or_init(|| Box::new([const { Mutable::new(Entry::EMPTY) }; MORE_ENTRIES]));
            }
            if let Some(place) = self.entries_mut().find(|place| [NO_KEY, key].contains(&place.get().key)) {
                place.set(entry);
                recipe.assumes.iter().for_each(|watch| watch.sites.borrow_mut().push(self));
            }
        }
        entry
    }
}

impl Entry {
    /// Whether a value can pass through this entry as it is.
    #[inline(always)]
    pub(crate) fn lets_through(&self, value: &Value) -> bool {
        !self.crosses || !Language::may_change(value)
    }
}
