//! The one string layout: bytes inline, with a cached hash and cached facts about their encoding.
//!
//! The bytes change only through a unique handle, which clears what was cached. Text is UTF-8 in which each
//! surrogate is encoded separately, so a character starts at every byte that is not a continuation byte.

use crate::Tag;
use crate::alloc::{GRAIN, allocate_plain, cold, free_plain, grow_plain, state};
use crate::header::{Counted, Header};
use std::cell::Cell;
use std::hash::{BuildHasher, Hasher};
use std::ptr::NonNull;
use std::rc::Rc;

pub(crate) const SCANNED: u8 = 1;
pub(crate) const ASCII: u8 = 2;
pub(crate) const UTF8: u8 = 4;
const INDEXED: u8 = 8;
const KNOWN_ASCII: u8 = SCANNED | ASCII | UTF8;
/// The index records the offset of one character in this many; shorter strings get none.
const INDEX_STRIDE: usize = 32;

#[repr(C)]
pub(crate) struct StrBody {
    header: Header,
    pub len: usize,
    capacity: usize,
    /// Zero until computed.
    hash: Cell<u64>,
}

static SEEDS: std::sync::OnceLock<(u64, foldhash::SharedSeed)> = std::sync::OnceLock::new();

fn seeds(seed: u64) -> (u64, foldhash::SharedSeed) {
    (foldhash::quality::FixedState::default().hash_one(seed), foldhash::SharedSeed::from_u64(seed))
}

const BODY: usize = size_of::<StrBody>();

pub(crate) struct CharIndex {
    count: usize,
    offsets: Vec<usize>,
}

#[derive(Clone)]
#[repr(transparent)]
pub struct Str(pub(crate) Counted<StrBody>);

impl Str {
    /// An empty string with room to append that many bytes.
    #[inline]
    pub fn with_capacity(capacity: usize) -> Self {
        let size = (BODY + capacity).next_multiple_of(GRAIN);
        let block = allocate_plain(size).cast::<StrBody>();
        let header = Header::new(Tag::Str, KNOWN_ASCII, size);
        // SAFETY: the block is new and large enough.
        unsafe { block.write(StrBody { header, len: 0, capacity: size - BODY, hash: Cell::new(0) }) };
        Self(Counted(block))
    }

    #[inline]
    pub fn new(bytes: &[u8]) -> Self {
        match *bytes {
            [] => Self::empty(),
            [byte] => Self::byte(byte),
            _ => Self::copy_of(bytes, 0),
        }
    }

    #[inline]
    fn copy_of(bytes: &[u8], flags: u8) -> Self {
        let mut text = Self::with_capacity(bytes.len());
        text.write(bytes, flags);
        text
    }

    #[inline]
    pub fn empty() -> Self {
        Self::shared(256)
    }

    /// The shared string of one byte.
    #[inline]
    pub fn byte(byte: u8) -> Self {
        Self::shared(byte.into())
    }

    #[inline]
    fn shared(index: usize) -> Self {
        #[cold]
        fn make(index: usize) -> NonNull<StrBody> {
            let text = std::mem::ManuallyDrop::new(Str::copy_of(u8::try_from(index).ok().as_slice(), 0));
            text.scan();
            state().characters[index].set(text.0.address());
            text.0.0
        }
        let block = NonNull::new(state().characters[index].get() as *mut StrBody).unwrap_or_else(|| make(index));
        let text = Self(Counted(block));
        text.0.header().retain();
        text
    }

    /// One character, which may be a surrogate.
    pub fn from_code_point(code: u32) -> Self {
        if code < 0x80 {
            return Self::byte(code as u8);
        }
        let mut text = Self::with_capacity(4);
        text.push_code_point(code);
        text
    }

    #[inline]
    pub fn from_int(value: i64) -> Self {
        Self::copy_of(itoa::Buffer::new().format(value).as_bytes(), KNOWN_ASCII)
    }

    #[inline]
    pub fn concat(left: &Self, right: &Self) -> Self {
        if right.is_empty() {
            return left.clone();
        }
        let mut text = Self::with_capacity(left.len() + right.len());
        text.write(left, left.0.header().flags.get());
        text.write(right, right.0.header().flags.get());
        text
    }

    /// The bytes in a range, as a string.
    #[inline]
    pub fn slice(&self, range: std::ops::Range<usize>) -> Self {
        match &self[range] {
            bytes if bytes.len() == self.len() => self.clone(),
            bytes if bytes.len() < 2 => Self::new(bytes),
            bytes => Self::copy_of(bytes, self.0.header().flags.get()),
        }
    }

    /// Appends to a unique string that has room. Only ASCII stays known through a join or a cut.
    #[inline(always)]
    fn write(&mut self, bytes: &[u8], flags: u8) {
        let header = self.0.header();
        header.flags.set(if header.flags.get() & flags & ASCII != 0 { KNOWN_ASCII } else { 0 });
        let body = self.0.0.as_ptr();
        // SAFETY: every caller has made the string unique, with room for the bytes, which lie in another block.
        unsafe {
            body.add(1).cast::<u8>().add((*body).len).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            (*body).len += bytes.len();
        }
    }

    /// Makes the string unique, with room for `more` bytes.
    #[inline]
    pub fn reserve(&mut self, more: usize) {
        let body = self.0.body();
        if !self.0.is_unique() || body.capacity - body.len < more || body.header.has(INDEXED) {
            self.regrow(more);
        }
        self.0.body().hash.set(0);
    }

    #[inline(never)]
    fn regrow(&mut self, more: usize) {
        let (len, capacity) = (self.len(), self.0.body().capacity);
        if !self.0.is_unique() {
            let mut copy = Self::with_capacity(len + more);
            copy.write(self, self.0.header().flags.get());
            *self = copy;
            return;
        }
        forget_index(self.0.header());
        if capacity - len < more {
            let size = (BODY + (len + more).max(capacity + capacity / 2)).next_multiple_of(GRAIN);
            // SAFETY: the string is unique, so ours is the only pointer to the block that moves.
            unsafe {
                self.0.0 = grow_plain(self.0.0.cast(), BODY + capacity, size).cast();
                self.0.0.as_mut().capacity = size - BODY;
            }
        }
    }

    /// Appends bytes, in place if the string is not shared.
    #[inline]
    pub fn push(&mut self, bytes: impl AsRef<[u8]>) {
        let bytes = bytes.as_ref();
        self.reserve(bytes.len());
        self.write(bytes, 0);
    }

    /// Appends a string, and keeps what is known about both.
    #[inline]
    pub fn append(&mut self, other: &Self) {
        self.reserve(other.len());
        self.write(other, other.0.header().flags.get());
    }

    #[inline]
    pub fn push_int(&mut self, value: i64) {
        let mut digits = itoa::Buffer::new();
        let digits = digits.format(value).as_bytes();
        self.reserve(digits.len());
        self.write(digits, KNOWN_ASCII);
    }

    pub fn push_code_point(&mut self, code: u32) {
        match char::from_u32(code) {
            Some(character) => self.push(character.encode_utf8(&mut [0; 4])),
            None => self.push([0xE0 | (code >> 12) as u8, 0x80 | (code >> 6 & 63) as u8, 0x80 | (code & 63) as u8]),
        }
    }

    #[inline]
    pub fn address(&self) -> usize {
        self.0.address()
    }

    /// The bytes, copied first if they are shared.
    pub fn make_mut(&mut self) -> &mut [u8] {
        self.reserve(0);
        self.0.header().flags.set(0);
        // SAFETY: the string is unique, and `len` bytes follow the body.
        unsafe { std::slice::from_raw_parts_mut(self.0.0.as_ptr().add(1).cast(), self.len()) }
    }

    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        // SAFETY: `len` bytes follow the body, and they change only through a unique `&mut`.
        unsafe { std::slice::from_raw_parts(self.0.0.as_ptr().add(1).cast(), self.0.body().len) }
    }

    #[inline(never)]
    fn scan(&self) {
        let bytes = self.as_bytes();
        let facts = match bytes.is_ascii() {
            true => KNOWN_ASCII,
            false if std::str::from_utf8(bytes).is_ok() => SCANNED | UTF8,
            false => SCANNED,
        };
        self.0.header().set(facts, true);
    }

    #[inline(always)]
    fn has_fact(&self, fact: u8) -> bool {
        let header = self.0.header();
        header.has(fact) || (!header.has(SCANNED) && (self.scan(), header.has(fact)).1)
    }

    #[inline(always)]
    pub fn is_ascii(&self) -> bool {
        self.has_fact(ASCII)
    }

    #[inline(always)]
    pub fn is_utf8(&self) -> bool {
        self.has_fact(UTF8)
    }

    /// The text, unless it holds surrogates or stray bytes.
    #[inline]
    pub fn to_str(&self) -> Option<&str> {
        // SAFETY: the flag is set only for valid UTF-8, and cleared when the bytes change.
        self.is_utf8().then(|| unsafe { std::str::from_utf8_unchecked(self) })
    }

    pub fn lossy(&self) -> std::borrow::Cow<'_, str> {
        self.to_str().map_or_else(|| String::from_utf8_lossy(self), Into::into)
    }

    /// Never 0, and never negative as an `i64`.
    #[inline(always)]
    pub fn hash_code(&self) -> u64 {
        match self.0.body().hash.get() {
            0 => self.compute_hash(),
            hash => hash,
        }
    }

    #[inline(never)]
    fn compute_hash(&self) -> u64 {
        let hash = Self::hash_bytes(self);
        self.0.body().hash.set(hash);
        hash
    }

    #[inline]
    pub fn hash_bytes(bytes: &[u8]) -> u64 {
        let (seed, shared) = SEEDS.get_or_init(|| seeds(std::hash::RandomState::new().build_hasher().finish()));
        let mut hasher = foldhash::fast::FoldHasher::with_seed(*seed, shared);
        hasher.write(bytes);
        (hasher.finish() >> 1).max(1)
    }

    /// Makes hashes the same in every run. They are random unless this is called before any is computed.
    pub fn seed_hashes(seed: u64) {
        SEEDS.get_or_init(|| seeds(seed));
    }

    fn char_starts(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(|&at| !is_continuation(self[at]))
    }

    fn char_index(&self) -> Rc<CharIndex> {
        self.0.header().set(INDEXED, true);
        cold(|cold| {
            let index = cold.char_indexes.entry(self.0.address()).or_insert_with(|| {
                let offsets = self.char_starts().step_by(INDEX_STRIDE).collect();
                Rc::new(CharIndex { count: self.char_starts().count(), offsets })
            });
            index.clone()
        })
    }

    #[inline]
    pub fn char_count(&self) -> usize {
        match self.len() {
            len if self.is_ascii() => len,
            len if len <= 2 * INDEX_STRIDE => self.char_starts().count(),
            _ => self.char_index().count,
        }
    }

    /// Where a character starts, in constant time; the length for any position past the last.
    pub fn char_offset(&self, position: usize) -> usize {
        if self.is_ascii() {
            return position.min(self.len());
        }
        let (start, skip) = match self.len() <= 2 * INDEX_STRIDE {
            true => (0, position),
            false => {
                let start = self.char_index().offsets.get(position / INDEX_STRIDE).copied();
                (start.unwrap_or(self.len()), position % INDEX_STRIDE)
            }
        };
        (start..self.len()).filter(|&at| !is_continuation(self[at])).nth(skip).unwrap_or(self.len())
    }

    /// The character that starts at an offset, and where the next one starts.
    pub fn char_at(&self, offset: usize) -> Option<(u32, usize)> {
        let lead = *self.get(offset)?;
        let tail = self[offset + 1..].iter().take(3).take_while(|&&byte| is_continuation(byte));
        let first = if lead < 0x80 { lead } else { lead & (0x7F_u32 >> lead.leading_ones()) as u8 };
        Some(tail.fold((first.into(), offset + 1), |(code, end), byte| (code << 6 | u32::from(byte & 63), end + 1)))
    }

    pub fn code_points(&self) -> impl Iterator<Item = u32> {
        std::iter::successors(self.char_at(0), |&(_, next)| self.char_at(next)).map(|(code, _)| code)
    }
}

#[inline]
fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

#[inline]
fn forget_index(header: &Header) {
    if header.has(INDEXED) {
        header.set(INDEXED, false);
        cold(|cold| cold.char_indexes.remove(&(std::ptr::from_ref(header) as usize)));
    }
}

/// # Safety
/// The block is a string that nothing refers to.
#[inline(always)]
pub(crate) unsafe fn free(block: NonNull<StrBody>) {
    // SAFETY: strings are allocated with room for exactly their body and capacity.
    unsafe {
        forget_index(&block.as_ref().header);
        free_plain(block.cast(), BODY + block.as_ref().capacity);
    }
}

impl std::ops::Deref for Str {
    type Target = [u8];
    #[inline(always)]
    fn deref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl AsRef<[u8]> for Str {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Default for Str {
    fn default() -> Self {
        Self::empty()
    }
}

macro_rules! from_bytes {
    ($($from:ty),*) => {$(
        impl From<$from> for Str {
            #[inline]
            fn from(bytes: $from) -> Self {
                Self::new(bytes.as_ref())
            }
        }
    )*};
}

from_bytes!(&str, String, &String, &[u8], Vec<u8>);

impl From<&Str> for Str {
    #[inline]
    fn from(text: &Str) -> Self {
        text.clone()
    }
}

impl PartialEq for Str {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.0.0 == other.0.0 || (self.len() == other.len() && self.first() == other.first() && **self == **other)
    }
}

impl PartialEq<str> for Str {
    #[inline]
    fn eq(&self, other: &str) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}

impl PartialEq<&str> for Str {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        self == *other
    }
}

impl Eq for Str {}

impl std::hash::Hash for Str {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.hash_code());
    }
}

impl std::fmt::Display for Str {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.lossy().fmt(out)
    }
}

impl std::fmt::Debug for Str {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(&self.lossy(), out)
    }
}

impl std::fmt::Write for Str {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.push(text);
        Ok(())
    }
}
