//! The order of an `OrderedDict`: a ring of links, each of which names a key of the dict and does not own it.
//!
//! Items are stored as in any dict, which adds new keys at its end. The ring takes those in when it is next used.

use creole_heap::{Dict, HashMap, Heap, Probe};

/// What tells a stored key from the others, without running its methods.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Identity {
    hash: u64,
    bits: u64,
    tag: u8,
}

impl Identity {
    fn at(heap: &Heap, entries: &Dict, position: usize) -> Self {
        let identify = |(at, key, _): (_, &creole_heap::Value, _)| Self {
            hash: entries.hash_at(heap, at),
            bits: key.bits(),
            tag: key.tag() as u8,
        };
        entries.at(heap, position).map(identify).unwrap_or_default()
    }

    fn position(self, heap: &Heap, entries: &Dict) -> Option<usize> {
        let mut probe = Probe::new(self.hash);
        let mut candidates = std::iter::from_fn(|| entries.next_candidate(heap, &mut probe));
        candidates.find(|(_, key)| key.bits() == self.bits && key.tag() as u8 == self.tag).map(|(position, _)| position)
    }
}

#[derive(Clone, Copy, Default)]
struct Link {
    key: Identity,
    /// The one before and the one after.
    neighbours: [usize; 2],
}

/// The link that stands for no key, between the last and the first.
pub const ENDS: usize = 0;

pub struct Order {
    links: Vec<Link>,
    by_key: HashMap<Identity, usize>,
    unused: Vec<usize>,
    /// Counts changes, so that an iterator can notice them.
    pub version: u64,
}

impl Order {
    pub fn new(version: u64) -> Self {
        Self { links: vec![Link::default()], by_key: HashMap::default(), unused: Vec::new(), version }
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.version + 1);
    }

    pub fn neighbour(&self, link: usize, forward: bool) -> usize {
        self.links[link].neighbours[usize::from(forward)]
    }

    /// Where the dict has a link's key, unless `dict`'s own methods have removed it.
    pub fn position(&self, heap: &Heap, entries: &Dict, link: usize) -> Option<usize> {
        self.links[link].key.position(heap, entries)
    }

    fn attach(&mut self, link: usize, last: bool) {
        let (outward, inward) = (usize::from(last), usize::from(!last));
        let old = std::mem::replace(&mut self.links[ENDS].neighbours[inward], link);
        self.links[old].neighbours[outward] = link;
        self.links[link].neighbours[outward] = ENDS;
        self.links[link].neighbours[inward] = old;
        self.version += 1;
    }

    fn detach(&mut self, link: usize) {
        let [before, after] = self.links[link].neighbours;
        self.links[before].neighbours[1] = after;
        self.links[after].neighbours[0] = before;
        self.version += 1;
    }

    /// Adds a key at the end, unless it has a link.
    fn append(&mut self, key: Identity) {
        let link = self.unused.last().copied().unwrap_or(self.links.len());
        if let std::collections::hash_map::Entry::Vacant(place) = self.by_key.entry(key) {
            place.insert(link);
            if self.unused.pop().is_none() {
                self.links.push(Link::default());
            }
            self.links[link].key = key;
            self.attach(link, true);
        }
    }

    /// Takes in the keys that the dict has gained.
    pub fn catch_up(&mut self, heap: &Heap, entries: &Dict) {
        let earlier = |&position: &usize| entries.before(heap, position).map(|(position, ..)| position);
        let added = entries.len(heap).saturating_sub(self.by_key.len());
        let mut position = std::iter::successors(Some(usize::MAX), earlier).nth(added).unwrap_or_default();
        while let Some((at, ..)) = entries.at(heap, position) {
            self.append(Identity::at(heap, entries, at));
            position = at + 1;
        }
        if self.by_key.len() != entries.len(heap) {
            self.repair(heap, entries);
        }
    }

    /// Agrees with the dict again, after `dict`'s own methods have removed keys.
    pub fn repair(&mut self, heap: &Heap, entries: &Dict) {
        let old = std::mem::replace(self, Self::new(self.version + 1));
        let links = std::iter::successors(Some(ENDS), |&link| Some(old.neighbour(link, true)).filter(|&it| it != ENDS));
        let kept = links.skip(1).filter_map(|link| old.position(heap, entries, link));
        let all = std::iter::successors(entries.at(heap, 0), |(at, ..)| entries.at(heap, at + 1)).map(|(at, ..)| at);
        kept.chain(all).for_each(|position| self.append(Identity::at(heap, entries, position)));
    }

    /// Forgets the key at a position, which is about to be removed.
    pub fn remove(&mut self, heap: &Heap, entries: &Dict, position: usize) {
        if let Some(link) = self.by_key.remove(&Identity::at(heap, entries, position)) {
            self.detach(link);
            self.unused.push(link);
        }
    }

    pub fn move_to_end(&mut self, heap: &Heap, entries: &Dict, position: usize, last: bool) {
        match self.by_key.get(&Identity::at(heap, entries, position)).copied() {
            Some(link) if link == self.neighbour(ENDS, !last) => {}
            Some(link) => {
                self.detach(link);
                self.attach(link, last);
            }
            None => {
                self.repair(heap, entries);
                self.move_to_end(heap, entries, position, last);
            }
        }
    }
}
