//! One value of each type, which is found without a search.

use creole_heap::HashMap;
use std::any::{Any, TypeId};
use std::hash::{Hash, Hasher};

const PLACES: usize = 256;

/// A type's identity is a hash already, so a few of its bits pick a place, at compile time.
struct Bits(u64);

impl Hasher for Bits {
    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0
    }

    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |bits, &byte| bits.rotate_left(8) ^ u64::from(byte));
    }
}

pub(crate) struct States {
    /// The value that was last asked for at each place.
    recent: Box<[(TypeId, &'static dyn Any); PLACES]>,
    all: HashMap<TypeId, &'static dyn Any>,
}

impl Default for States {
    fn default() -> Self {
        Self { recent: Box::new([(TypeId::of::<()>(), &() as _); PLACES]), all: HashMap::default() }
    }
}

impl States {
    #[inline(always)]
    pub fn get<T: Default + 'static>(&mut self) -> &'static T {
        let (id, mut bits) = (TypeId::of::<T>(), Bits(0));
        id.hash(&mut bits);
        let place = bits.finish() as usize % PLACES;
        if self.recent[place].0 != id {
            self.recall(id, place, || Box::<T>::default());
        }
        // SAFETY: a value is kept only beside the identity of its own type.
        unsafe { &*std::ptr::from_ref(self.recent[place].1).cast() }
    }

    #[cold]
    fn recall(&mut self, id: TypeId, place: usize, make: fn() -> Box<dyn Any>) {
        self.recent[place] = (id, *self.all.entry(id).or_insert_with(|| Box::leak(make())));
    }
}
