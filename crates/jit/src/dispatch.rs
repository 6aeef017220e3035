//! The worker's one dispatch table, which does the work of every class's v-table.
//!
//! A row is found by a receiver's shape and by who asks, such as a site, in constant time and without a call. It holds
//! one word. The table only caches: a row may be replaced by any other at any time.

use creole_heap::{HashSet, Shape, Tag, Value, layout};
use creole_vm::{Action, Cx, Language, Lent, Quick, Site, Type, quick, site_key};
use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;

pub const ROW_BITS: u32 = 12;
pub const MULTIPLIER: usize = 0x9E37_79B9_7F4A_7C15;
/// A read's word is an offset in the receiver if it is less than this, and else the address of a value.
pub const OFFSETS: usize = 1 << 15;
/// A write's word has the shape that follows, the offset from this bit up, and the two flags.
pub const OFFSET_SHIFT: u32 = 48;
pub const MUST_BE_UNSET: usize = 1;
pub const MUST_BE_SET: usize = 2;

/// How a site uses its member. A write adds the value's tag to this, and the sum goes to the site's address.
#[derive(Clone, Copy)]
pub enum Access {
    Read,
    ReadAcross,
    Method,
    Write,
}

#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub struct Row {
    pub key: usize,
    pub asker: usize,
    /// Zero if the answer needs more than the table.
    pub word: usize,
}

pub struct Dispatch {
    pub rows: Box<[Cell<Row>]>,
    /// The sites that may have rows.
    sites: RefCell<HashSet<usize>>,
    has_verdicts: Cell<bool>,
}

impl Default for Dispatch {
    fn default() -> Self {
        Self {
            rows: vec![Cell::default(); 1 << ROW_BITS].into(),
            sites: RefCell::default(),
            has_verdicts: false.into(),
        }
    }
}

impl Dispatch {
    fn keep(&self, key: usize, asker: usize, word: usize) -> usize {
        let index = (key ^ asker).wrapping_mul(MULTIPLIER) >> (usize::BITS - ROW_BITS);
        self.rows[index].set(Row { key, asker, word });
        word
    }

    fn keep_verdict(&self, value: &Value, asker: usize, holds: bool) -> usize {
        self.has_verdicts.set(true);
        self.keep(site_key(value), asker, 1 + usize::from(holds))
    }

    /// Forgets what rested on the site at an address, or on the ancestry of types.
    pub fn invalidate(&self, address: usize) {
        if address == creole_vm::tier::ANCESTRY && self.has_verdicts.take() {
            self.rows.iter().for_each(|row| row.set(Row::default()));
        } else if self.sites.borrow_mut().remove(&address) {
            let is_stale = |row: &&Cell<Row>| (address..address + size_of::<Site>()).contains(&row.get().asker);
            self.rows.iter().filter(is_stale).for_each(|row| row.set(Row::default()));
        }
    }
}

const _: () = assert!(Access::Write as usize + Tag::ALL.len() <= size_of::<Site>());

// Each of these is called on a miss. It gives the word, and keeps that if it will be the same next time.

pub extern "C" fn member(table: &Dispatch, shape: &Shape, site: &Site, access: usize) -> usize {
    const READ: usize = Access::Read as usize;
    const READ_ACROSS: usize = Access::ReadAcross as usize;
    const METHOD: usize = Access::Method as usize;
    const WRITE: usize = Access::Write as usize;

    let Some(entry) = site.any_entry(shape.address()) else { return 0 };
    let (address, offset) = (std::ptr::from_ref(site).addr(), entry.offset as usize);
    let word = match (access, entry.action) {
        (METHOD, Action::Method(function)) => function.as_object().map_or(0, |function| function.address()),
        _ if offset >= OFFSETS || (entry.crosses && access != READ_ACROSS) => 0,
        (READ | READ_ACROSS, Action::Slot { .. }) => offset,
        (READ | READ_ACROSS, Action::Cell(cell)) => cell.address() + layout::CELL_VALUE,
        (READ | READ_ACROSS, Action::Constant(value)) => std::ptr::from_ref(value).addr(),
        (WRITE.., Action::Extend { shape, .. }) => shape.address() | offset << OFFSET_SHIFT,
        (WRITE.., Action::Store { if_unset, if_set, accepts, .. })
            if accepts.is_none_or(|accepts| accepts.tags.has(Tag::ALL[access - WRITE])) =>
        {
            let demands = usize::from(!if_set) * MUST_BE_UNSET + usize::from(!if_unset) * MUST_BE_SET;
            shape.address() | offset << OFFSET_SHIFT | demands
        }
        _ => 0,
    };
    table.sites.borrow_mut().insert(address);
    table.keep(shape.address(), address + access, word)
}

pub extern "C" fn is_accepted(table: &Dispatch, shape: usize, accepts: &creole_vm::Accepts) -> usize {
    if accepts.knows(shape) { table.keep(shape, std::ptr::from_ref(accepts).addr(), 1) } else { 0 }
}

type Pair = [ManuallyDrop<Value>; 2];

/// Gives 1 for false and 2 for true. The asker is the class's shape, mixed with the language.
pub extern "C" fn is_a(table: &Dispatch, asker: usize, language: &Language, [value, class]: &Pair) -> usize {
    quick::is_a(language, value, class).map_or(0, |holds| table.keep_verdict(value, asker, holds))
}

/// The same for a builtin that judges by class. The asker is mixed with its quick answer.
pub extern "C" fn judge(table: &Dispatch, asker: usize, cx: &mut Cx, quick: Quick, pair: &Pair) -> usize {
    let arguments = [Value::clone(&pair[0]), Value::clone(&pair[1])];
    match quick(cx, Lent::new(&arguments)).as_bool() {
        Some(holds) if Type::from_value(&pair[1]).is_some() => table.keep_verdict(&pair[0], asker, holds),
        holds => holds.map_or(0, |holds| 1 + usize::from(holds)),
    }
}
