//! Content models, and matching children against them.
//!
//! Matching follows every way at once, as a set of positions among the children, so nothing is tried twice.

use std::collections::BTreeSet;

pub enum Term<Leaf> {
    Leaf(Leaf),
    Sequence(Vec<Particle<Leaf>>),
    Choice(Vec<Particle<Leaf>>),
    /// Each part at most once, in any order.
    All(Vec<Particle<Leaf>>),
}

pub struct Particle<Leaf> {
    pub term: Term<Leaf>,
    pub least: usize,
    pub most: usize,
}

type Positions = BTreeSet<usize>;

pub struct Outcome<'a, Leaf> {
    pub is_match: bool,
    /// The leaf for each child, as far as the children fit.
    pub leaves: Vec<&'a Leaf>,
    /// What could have come after those.
    pub expected: Vec<&'a Leaf>,
}

struct Matcher<'a, 'b, Leaf> {
    fits: &'b dyn Fn(&Leaf, usize) -> bool,
    count: usize,
    outcome: Outcome<'a, Leaf>,
}

impl<'a, Leaf> Matcher<'a, '_, Leaf> {
    fn leaf(&mut self, leaf: &'a Leaf, at: usize) -> Option<usize> {
        let (fits, outcome) = (at < self.count && (self.fits)(leaf, at), &mut self.outcome);
        if at == outcome.leaves.len() && fits {
            outcome.leaves.push(leaf);
            outcome.expected.clear();
        } else if at == outcome.leaves.len() {
            outcome.expected.push(leaf);
        }
        fits.then_some(at + 1)
    }

    fn all(&mut self, parts: &'a [Particle<Leaf>], mut at: usize) -> Option<usize> {
        let mut unused: Vec<_> = parts.iter().collect();
        while let Some(index) = unused.iter().position(|part| self.once(&part.term, &[at].into()).contains(&(at + 1))) {
            unused.remove(index);
            at += 1;
        }
        unused.iter().all(|part| part.least == 0).then_some(at)
    }

    fn once(&mut self, term: &'a Term<Leaf>, starts: &Positions) -> Positions {
        match term {
            Term::Leaf(leaf) => starts.iter().filter_map(|&at| self.leaf(leaf, at)).collect(),
            Term::Sequence(parts) => parts.iter().fold(starts.clone(), |reached, part| self.repeat(part, reached)),
            Term::Choice(parts) => parts.iter().flat_map(|part| self.repeat(part, starts.clone())).collect(),
            Term::All(parts) => starts.iter().filter_map(|&at| self.all(parts, at)).collect(),
        }
    }

    fn repeat(&mut self, particle: &'a Particle<Leaf>, mut fresh: Positions) -> Positions {
        // More turns than children can only match nothing, which changes no position.
        let least = particle.least.min(self.count + 1);
        for _ in 0..least {
            if !fresh.is_empty() {
                fresh = self.once(&particle.term, &fresh);
            }
        }
        let mut reached = fresh.clone();
        for _ in particle.least..particle.most {
            if fresh.is_empty() {
                break;
            }
            fresh = self.once(&particle.term, &fresh).into_iter().filter(|&at| reached.insert(at)).collect();
        }
        reached
    }
}

impl<Leaf> Particle<Leaf> {
    /// `fits` says whether a leaf takes the child at a position.
    pub fn run(&self, count: usize, fits: &dyn Fn(&Leaf, usize) -> bool) -> Outcome<'_, Leaf> {
        let mut matcher =
            Matcher { fits, count, outcome: Outcome { is_match: false, leaves: Vec::new(), expected: Vec::new() } };
        let is_match = matcher.repeat(self, [0].into()).contains(&count);
        Outcome { is_match, ..matcher.outcome }
    }
}
