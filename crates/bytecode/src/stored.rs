//! Units as bytes. Most functions of a library never run, so a function's body is decoded when it is first needed.

use crate::{Body, SourceText, Unit};
use foldhash::HashSet;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

impl Unit {
    /// Everything but the source.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("every part of a unit has a length")
    }

    /// The unit that was compiled from this source and encoded.
    pub fn decode(bytes: &[u8], source: SourceText) -> Option<Self> {
        Some(Self { source, ..postcard::from_bytes(bytes).ok()? })
    }
}

#[derive(Debug, Default)]
pub struct LazyBody {
    /// Emptied after `decoded` has been set.
    encoded: Mutex<Box<[u8]>>,
    decoded: OnceLock<Box<Body>>,
}

impl Clone for LazyBody {
    fn clone(&self) -> Self {
        let encoded = self.encoded().clone();
        Self { encoded: encoded.into(), decoded: self.decoded.clone() }
    }
}

impl LazyBody {
    fn encoded(&self) -> MutexGuard<'_, Box<[u8]>> {
        self.encoded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A body that cannot be decoded is empty, which the verifier refuses.
    #[inline]
    pub(crate) fn get(&self) -> &Body {
        self.decoded.get().map_or_else(|| self.decode(), |body| &**body)
    }

    #[cold]
    fn decode(&self) -> &Body {
        let body = self.decoded.get_or_init(|| postcard::from_bytes(&self.encoded()).unwrap_or_default());
        *self.encoded() = Box::default();
        body
    }

    #[inline]
    pub(crate) fn get_mut(&mut self) -> &mut Body {
        self.get();
        self.decoded.get_mut().expect("it has been decoded")
    }
}

impl Serialize for LazyBody {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bytes(&postcard::to_allocvec(self.get()).map_err(serde::ser::Error::custom)?)
    }
}

impl<'a> Deserialize<'a> for LazyBody {
    fn deserialize<D: Deserializer<'a>>(input: D) -> Result<Self, D::Error> {
        Ok(Self { encoded: Mutex::new(<&[u8]>::deserialize(input)?.into()), decoded: OnceLock::new() })
    }
}

/// The name of a language, a space or an op. There are few, so each is kept for good.
pub type Label = &'static str;

pub fn keep(spelling: &str) -> Label {
    static KEPT: LazyLock<Mutex<HashSet<Label>>> = LazyLock::new(Mutex::default);
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    kept.get(spelling).copied().unwrap_or_else(|| {
        let label = &*String::from(spelling).leak();
        kept.insert(label);
        label
    })
}

pub(crate) fn label<'a, D: Deserializer<'a>>(input: D) -> Result<Label, D::Error> {
    <&str>::deserialize(input).map(keep)
}

pub(crate) fn labels<'a, D: Deserializer<'a>>(input: D) -> Result<Vec<Label>, D::Error> {
    Ok(Vec::<&str>::deserialize(input)?.into_iter().map(keep).collect())
}

/// Decodes what is inside a constant. The depth is bounded, since all that handles constants recurses.
pub(crate) fn nested<'a, D: Deserializer<'a>, T: Deserialize<'a>>(input: D) -> Result<T, D::Error> {
    const DEEPEST: u32 = 1024;
    thread_local!(static DEPTH: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });
    let depth = DEPTH.replace(DEPTH.get() + 1);
    let inner = if depth < DEEPEST { T::deserialize(input) } else { Err(serde::de::Error::custom("too deep")) };
    DEPTH.set(depth);
    inner
}
