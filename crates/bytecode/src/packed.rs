//! Lists that stay encoded while their function runs, because running it does not read them.

use crate::{Constant, Position, Span};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::borrow::Cow;
use std::sync::OnceLock;

/// What a [`Packed`] list can hold.
pub trait Pack: Clone {
    fn pack(items: &[Self]) -> postcard::Result<Vec<u8>>;
    fn unpack(bytes: &[u8]) -> postcard::Result<Vec<Self>>;
}

/// It dereferences to its items, which it then keeps. If they cannot be decoded there are none.
#[derive(Clone, Debug)]
pub struct Packed<T> {
    count: usize,
    encoded: Box<[u8]>,
    decoded: OnceLock<Vec<T>>,
}

impl<T> Default for Packed<T> {
    fn default() -> Self {
        Self { count: 0, encoded: Box::default(), decoded: Vec::new().into() }
    }
}

impl<T: Pack> Packed<T> {
    /// How many items it claims to have, without decoding them.
    pub fn count(&self) -> usize {
        self.decoded.get().map_or(self.count, Vec::len)
    }

    /// The items, without keeping them.
    pub fn peek(&self) -> Cow<'_, [T]> {
        self.decoded.get().map_or_else(|| self.unpack().into(), Cow::from)
    }

    fn unpack(&self) -> Vec<T> {
        T::unpack(&self.encoded).unwrap_or_default()
    }
}

impl<T: Pack> std::ops::Deref for Packed<T> {
    type Target = Vec<T>;
    #[inline]
    fn deref(&self) -> &Vec<T> {
        self.decoded.get_or_init(|| self.unpack())
    }
}

impl<T: Pack> std::ops::DerefMut for Packed<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Vec<T> {
        self.decoded.get_or_init(|| self.unpack());
        self.decoded.get_mut().expect("it has been decoded")
    }
}

impl<T: Pack> Serialize for Packed<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bytes(&T::pack(&self.peek()).map_err(serde::ser::Error::custom)?)
    }
}

impl<'a, T> Deserialize<'a> for Packed<T> {
    fn deserialize<D: Deserializer<'a>>(input: D) -> Result<Self, D::Error> {
        let encoded = <&[u8]>::deserialize(input)?;
        // An encoded list starts with its length.
        let count = postcard::from_bytes(encoded).map_err(serde::de::Error::custom)?;
        Ok(Self { count, encoded: encoded.into(), decoded: OnceLock::new() })
    }
}

impl Pack for Constant {
    fn pack(items: &[Self]) -> postcard::Result<Vec<u8>> {
        postcard::to_allocvec(items)
    }

    fn unpack(bytes: &[u8]) -> postcard::Result<Vec<Self>> {
        postcard::from_bytes(bytes)
    }
}

/// How far a position's address, line and start are from those of the one before, and its length. Each is mostly a byte.
type Step = (u32, i32, i32, u32);

impl Pack for Position {
    fn pack(items: &[Self]) -> postcard::Result<Vec<u8>> {
        let step = |last: &mut Self, &it: &Self| -> Option<Step> {
            let last = std::mem::replace(last, it);
            let (line, start) = (it.line.wrapping_sub(last.line), it.span.start.wrapping_sub(last.span.start));
            Some((it.pc.wrapping_sub(last.pc), line as i32, start as i32, it.span.end.wrapping_sub(it.span.start)))
        };
        postcard::to_allocvec(&items.iter().scan(Self::default(), step).collect::<Vec<_>>())
    }

    fn unpack(bytes: &[u8]) -> postcard::Result<Vec<Self>> {
        let mut last = Self::default();
        let take = |(pc, line, start, length): Step| {
            let start = last.span.start.wrapping_add_signed(start);
            let span = Span { start, end: start.wrapping_add(length) };
            last = Self { pc: last.pc.wrapping_add(pc), line: last.line.wrapping_add_signed(line), span };
            last
        };
        Ok(postcard::from_bytes::<Vec<Step>>(bytes)?.into_iter().map(take).collect())
    }
}
