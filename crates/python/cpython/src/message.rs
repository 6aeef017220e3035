//! What passes between the two sides: values as a flat list, in which a container comes before its items.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Each side converts by recursion.
pub const DEEPEST: usize = 500;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One count of a CPython object, by its address. Dropping it needs no lock of CPython's: the next request gives it back.
pub struct Reference(usize);

static DROPPED: Mutex<Vec<usize>> = Mutex::new(Vec::new());
static HAS_DROPPED: AtomicBool = AtomicBool::new(false);

impl Reference {
    /// # Safety
    /// The caller gives up one count of the object at this address.
    pub unsafe fn new(address: usize) -> Arc<Self> {
        Arc::new(Self(address))
    }

    pub fn address(&self) -> usize {
        self.0
    }

    /// The address of an object of which a count has been dropped, and is now the caller's.
    pub fn take_dropped() -> Option<usize> {
        HAS_DROPPED.load(Ordering::Relaxed).then(|| {
            let mut dropped = lock(&DROPPED);
            HAS_DROPPED.store(dropped.len() > 1, Ordering::Relaxed);
            dropped.pop()
        })?
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        let mut dropped = lock(&DROPPED);
        dropped.push(self.0);
        HAS_DROPPED.store(true, Ordering::Relaxed);
    }
}

/// What is known of a CPython object besides its address.
#[derive(Clone, Copy)]
pub enum Form {
    /// Nothing: it is only to be handed back.
    Bare,
    Class,
    /// An instance of the class at this address, with its value if it is a float.
    Instance(usize, Option<f64>),
}

/// The bytes of a CPython buffer, which stay in place while `owner` lives.
pub struct Memory {
    pub owner: Arc<Reference>,
    /// The lowest address of any item, and how many bytes there are from there on.
    pub start: usize,
    pub length: usize,
    pub format: u8,
    pub shape: Vec<usize>,
    pub stride: isize,
    pub is_read_only: bool,
}

pub enum Token {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// So many of the message's bytes.
    Text(usize),
    Bytes(usize),
    List(usize),
    Tuple(usize),
    /// So many pairs.
    Dict(usize),
    Slice,
    /// The container that was the nth to be remembered: a list or a dict when it starts, and a tuple when it ends.
    Again(usize),
    /// What the receiver's `unpack` makes of the next so many values.
    Packed(usize),
    Theirs(Arc<Reference>, Form),
    /// An object of Creole's that comes home, by its number.
    Ours(u64),
    Memory(Box<Memory>),
}

#[derive(Default)]
pub struct Message {
    pub tokens: Vec<Token>,
    bytes: Vec<u8>,
}

impl Message {
    /// Adds the bytes of a token, which must be pushed next.
    pub fn with_bytes(&mut self, token: fn(usize) -> Token, bytes: &[u8]) -> Token {
        self.bytes.extend_from_slice(bytes);
        token(bytes.len())
    }

    pub fn push_bytes(&mut self, token: fn(usize) -> Token, bytes: &[u8]) {
        let token = self.with_bytes(token, bytes);
        self.tokens.push(token);
    }

    /// An empty message, with this one's room unless that is large.
    pub fn emptied(mut self) -> Self {
        const MOST_KEPT: usize = 256;
        self.tokens.clear();
        self.bytes.clear();
        if self.tokens.capacity().max(self.bytes.capacity()) > MOST_KEPT { Self::default() } else { self }
    }

    pub fn size(&self) -> usize {
        size_of_val(&self.tokens[..]) + self.bytes.len()
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { tokens: self.tokens.iter(), bytes: &self.bytes }
    }
}

pub struct Reader<'a> {
    tokens: std::slice::Iter<'a, Token>,
    bytes: &'a [u8],
}

impl<'a> Reader<'a> {
    pub fn is_done(&self) -> bool {
        self.tokens.len() == 0
    }

    /// Takes all that is left, if that is so many of CPython's own objects.
    pub fn take_references(&mut self, count: usize) -> Option<impl Iterator<Item = &'a Reference> + use<'a>> {
        let reference = |token: &'a Token| if let Token::Theirs(it, _) = token { Some(&**it) } else { None };
        let is_all = self.tokens.len() == count && self.tokens.clone().all(|token| reference(token).is_some());
        is_all.then(|| std::mem::take(&mut self.tokens).filter_map(reference))
    }

    /// The next token, with its bytes if it has any.
    pub fn take(&mut self) -> (&'a Token, &'a [u8]) {
        let token = self.tokens.next().expect("a message is whole");
        let own;
        (own, self.bytes) =
            self.bytes.split_at(if let Token::Text(length) | Token::Bytes(length) = *token { length } else { 0 });
        (token, own)
    }
}

/// What Creole asks of CPython, and the values that go with it.
#[derive(Clone, Copy)]
pub enum Request {
    /// A callee, so many arguments, and then a dict of keywords if there are any.
    Call(usize),
    /// An object, the name of its method, and then arguments as for a call.
    Method(usize),
    /// A name and an object.
    Attribute,
    /// The name of a special method, its receiver, and so many arguments.
    Special(usize),
    /// The name of a function of `_cpython_side`, and so many arguments.
    Side(usize),
    /// A `memoryview`, whose items are contiguous or in one dimension.
    Memory,
}

pub enum Reply {
    Returned(Message),
    Raised(Message),
    /// No answer can be given, as when the program is ending.
    Refused(&'static str),
}
