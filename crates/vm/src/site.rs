//! Sites and recipes.
//!
//! A site caches, for each key that it has met, a neutral action. The key is an object's shape, or any other value's
//! tag. The interpreter runs the actions, and the JIT compiles them; neither knows the rules that chose them.

use crate::{Cx, Language};
use creole_heap::{Cell, HashMap, HashSet, Heap, Shape, Str, Tags, Value};
use std::cell::{Cell as Mutable, OnceCell, RefCell};

const MORE_ENTRIES: usize = 7;
/// A site that has learned this often stops, which bounds what its recipes keep alive.
const MAX_LESSONS: u8 = 40;
/// The same for the keys that found no room among the entries, and for the shapes that pass a check.
const MAX_OVERFLOW: usize = 1024;
const MAX_SHARED_SITES: usize = 4096;
const RECENT_SHARED_SITES: usize = 512;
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
    overflow: OnceCell<Box<RefCell<HashSet<usize>>>>,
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
        self.shapes.iter().any(|known| known.get() == shape) || self.overflows_with(shape)
    }

    #[inline(never)]
    fn overflows_with(&self, shape: usize) -> bool {
        self.overflow.get().is_some_and(|more| more.borrow().contains(&shape))
    }

    /// Whether more shapes pass than [`Accepts::shapes`] gives.
    pub fn has_overflowed(&self) -> bool {
        self.overflow.get().is_some()
    }

    /// The addresses of the shapes that are known to pass.
    pub fn shapes(&self) -> impl Iterator<Item = usize> {
        self.shapes.iter().map(Mutable::get).filter(|&shape| shape != 0)
    }

    /// Remembers that objects with this one's shape pass.
    pub fn learn(&self, value: &Value) {
        if value.as_object().is_some() && !self.passes(value) {
            if let Some(free) = self.shapes.iter().find(|shape| shape.get() == 0) {
                return free.set(site_key(value));
            }
            let mut more = self.overflow.get_or_init(Box::default).borrow_mut();
            if more.len() < MAX_OVERFLOW {
                more.insert(site_key(value));
            }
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
    /// Has the asking language bind a member of a class to the receiver: an instance of it, or else the class itself.
    Bind {
        member: &'static Value,
        to_instance: bool,
    },
    /// A function that takes the second value as its first argument.
    MethodOf(&'static Value, &'static Value),
    /// Binds the function in a cell to the receiver, in an object of this shape.
    Bound(&'static Cell, &'static Shape),
    /// Gives what a function of the asking language makes of the receiver.
    Getter(&'static Value),
    /// Reads the attribute from the dict that the object has spilled to. If that lacks it, there may be another action.
    Spilled(Option<&'static Action>),
    /// Writes the attribute to that dict.
    StoreSpilled,
    /// There is no such member.
    Absent,
    /// Reads the first cell that is set.
    Names(&'static [Cell]),
}

impl Action {
    pub fn cell(cell: Cell) -> Self {
        Self::Cell(Box::leak(Box::new(cell)))
    }
}

/// What an action finds without running anything.
#[derive(Clone, Copy)]
pub enum Reading<'a> {
    Value(&'a Value),
    /// A function, and its first argument.
    Method(&'a Value, &'a Value),
    Absent,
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
            site.overflow.get().inspect(|more| more.borrow_mut().entries.clear());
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

/// The entries that a site has no room for.
#[derive(Default)]
struct Overflow {
    entries: HashMap<usize, Entry>,
    lessons: usize,
}

/// Sites for the requests that come from no instruction, by all that decides the answer but the receiver.
#[derive(Default)]
pub(crate) struct SharedSites {
    all: HashMap<(Str, u32, usize), &'static Site>,
    /// The sites that were asked for last, by the name's hash.
    recent: Vec<Option<(u32, usize, &'static Site)>>,
}

impl SharedSites {
    #[inline]
    pub fn of(&mut self, request: crate::Request<'_>) -> Option<&'static Site> {
        let asker =
            request.scope.map_or(std::ptr::from_ref(request.language).addr(), |it| std::ptr::from_ref(it).addr());
        let flags = request.flags << 1 | u32::from(request.for_call);
        let place = (request.name.hash_code() as usize ^ flags as usize ^ asker >> 4) % RECENT_SHARED_SITES;
        match self.recent.get(place) {
            Some(&Some((same, by, site))) if same == flags && by == asker && site.name == *request.name => Some(site),
            _ => self.search(place, (request.name.clone(), flags, asker)),
        }
    }

    #[inline(never)]
    fn search(&mut self, place: usize, key: (Str, u32, usize)) -> Option<&'static Site> {
        let (name, flags, asker) = key.clone();
        (self.all.len() < MAX_SHARED_SITES || self.all.contains_key(&key)).then_some(())?;
        let site = *self.all.entry(key).or_insert_with(|| Box::leak(Box::new(Site::new(name, Tags::NONE))));
        self.recent.resize(RECENT_SHARED_SITES, None);
        self.recent[place] = Some((flags, asker, site));
        Some(site)
    }
}

pub struct Site {
    first: Mutable<Entry>,
    more: OnceCell<Box<[Mutable<Entry>; MORE_ENTRIES]>>,
    overflow: OnceCell<Box<RefCell<Overflow>>>,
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
            overflow: OnceCell::new(),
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

    /// [`Site::entry`], or one that has overflowed.
    #[inline]
    pub fn any_entry(&self, key: usize) -> Option<Entry> {
        // SAFETY: the entry is copied at once.
        let own = self.find(key).map(|entry| unsafe { *entry });
        own.or_else(|| self.overflow.get()?.borrow().entries.get(&key).copied())
    }

    /// Whether it has met more keys than it has room for.
    pub fn has_overflowed(&self) -> bool {
        self.overflow.get().is_some()
    }

    /// The member of a receiver, if a recipe finds it without running or converting anything.
    #[inline]
    pub fn read<'a>(&self, heap: &'a Heap, receiver: &'a Value) -> Option<Reading<'a>> {
        let entry = self.any_entry(site_key(receiver))?;
        let plain = |value: &'a Value| value.if_set().filter(|value| entry.lets_through(value)).map(Reading::Value);
        let mut action = entry.action;
        if let Action::Spilled(otherwise) = action {
            match receiver.as_object()?.spilled(heap)?.get(heap, &self.name) {
                Some(value) => return plain(value),
                None => action = *otherwise?,
            }
        }
        match action {
            Action::Slot { slot, .. } => plain(receiver.as_object()?.slots(heap).get(slot as usize)?.resolve(heap)),
            Action::Cell(cell) => plain(cell.get(heap)),
            Action::Constant(value) => plain(value),
            _ if entry.crosses => None,
            Action::Method(function) => Some(Reading::Method(function, receiver)),
            Action::MethodOf(function, first) => Some(Reading::Method(function, first)),
            Action::Absent => Some(Reading::Absent),
            _ => None,
        }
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
        if ![NO_KEY, key].contains(&self.first.get().key) {
            self.more.get_or_init(|| Box::new([const { Mutable::new(Entry::EMPTY) }; MORE_ENTRIES]));
        }
        let place = self.entries_mut().find(|place| [NO_KEY, key].contains(&place.get().key));
        if let Some(place) = place.filter(|_| self.lessons.get() < MAX_LESSONS) {
            self.lessons.update(|lessons| lessons + 1);
            place.set(entry);
        } else {
            let mut more = self.overflow.get_or_init(Box::default).borrow_mut();
            if more.lessons == MAX_OVERFLOW {
                return entry;
            }
            more.lessons += 1;
            more.entries.insert(key, entry);
        }
        recipe.assumes.iter().for_each(|watch| watch.sites.borrow_mut().push(self));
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
