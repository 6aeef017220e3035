//! Fair choices from any source of bits.

use crate::engines::{Engine, Twister, secure_bytes};
use creole_heap::{Array, Object, Str, Value};
use creole_php_runtime::{convert, local, member, throw};
use creole_php_support::{inner, value_error};
use creole_vm::{Cx, Result};

const ATTEMPTS: usize = 50;

pub enum Source {
    /// The generator of `mt_rand`.
    Global,
    Secure,
    Engine(Object),
}

pub fn give_up<T>(cx: &mut Cx) -> Result<T> {
    throw!(
        cx,
        "Random\\BrokenRandomEngineError",
        "Failed to generate an acceptable random number in {ATTEMPTS} attempts"
    )
}

impl Source {
    /// Some bits, and how many bytes of them count.
    #[inline]
    pub fn next(&self, cx: &mut Cx) -> Result<(u64, usize)> {
        let bytes = match self {
            Self::Global => return Ok((local::<Twister>(cx).next().into(), 4)),
            Self::Secure => secure_bytes(cx, 8)?.into(),
            Self::Engine(engine) => match inner::change(cx, engine, Engine::next) {
                Some(result) => return Ok(result),
                None => member::call(cx, &engine.into(), "generate", &[])
                    .and_then(|bytes| convert::to_string(cx, &bytes))?,
            },
        };
        if bytes.is_empty() {
            throw!(cx, "Random\\BrokenRandomEngineError", "A random engine must return a non-empty string");
        }
        Ok((bytes.iter().take(8).rfold(0, |bits, &byte| bits << 8 | u64::from(byte)), bytes.len().min(8)))
    }

    #[inline]
    pub fn bits(&self, cx: &mut Cx, bytes: usize) -> Result<u64> {
        let (mut all, mut filled) = (0, 0);
        while filled < bytes {
            let (bits, size) = self.next(cx)?;
            (all, filled) = (all | bits << (8 * filled), filled + size);
        }
        Ok(all & u64::MAX >> (64 - 8 * bytes))
    }

    /// A number from 0 to `most`, from draws of so many bytes.
    #[inline]
    pub fn draw(&self, cx: &mut Cx, most: u64, bytes: usize) -> Result<u64> {
        if most & most.wrapping_add(1) == 0 {
            return Ok(self.bits(cx, bytes)? & most);
        }
        let all = u64::MAX >> (64 - 8 * bytes);
        for _ in 0..=ATTEMPTS {
            let bits = self.bits(cx, bytes)?;
            if bits < all - all % (most + 1) {
                return Ok(bits % (most + 1));
            }
        }
        give_up(cx)
    }

    #[inline]
    pub fn between(&self, cx: &mut Cx, least: i64, most: i64) -> Result<i64> {
        let width = most.abs_diff(least);
        self.draw(cx, width, if width > u32::MAX.into() { 8 } else { 4 })
            .map(|offset| least.wrapping_add_unsigned(offset))
    }

    pub fn index(&self, cx: &mut Cx, count: usize) -> Result<usize> {
        self.between(cx, 0, count as i64 - 1).map(|index| index as usize)
    }

    fn shuffle<T>(&self, cx: &mut Cx, items: &mut [T]) -> Result<()> {
        (1..items.len()).rev().try_for_each(|last| self.index(cx, last + 1).map(|other| items.swap(last, other)))
    }

    pub fn shuffled_array(&self, cx: &mut Cx, array: &Array) -> Result<Array> {
        let mut items: Vec<_> = array.values().map(|item| creole_php_support::carried(cx, item)).collect();
        self.shuffle(cx, &mut items).map(|()| items.into_iter().collect())
    }

    pub fn shuffled_bytes(&self, cx: &mut Cx, mut bytes: Str) -> Result<Str> {
        self.shuffle(cx, bytes.make_mut()).map(|()| bytes)
    }

    /// Distinct keys, in their order. The array is the argument with this index.
    pub fn keys(&self, cx: &mut Cx, (array, index): (&Array, usize), count: i64) -> Result<Array> {
        let total = array.len();
        match count as usize {
            _ if total == 0 => return Err(value_error(cx, index, "must not be empty")),
            1 if array.packed().is_some() => return Ok([self.index(cx, total)?].into_iter().collect()),
            count if !(1..=total).contains(&count) => {
                return Err(value_error(
                    cx,
                    index + 1,
                    "must be between 1 and the number of elements in argument #1 ($array)",
                ));
            }
            _ => {}
        }
        let excludes = count > 1 && count as usize > total / 2;
        let (mut is_drawn, mut left, mut failures) =
            (vec![false; total], if excludes { total - count as usize } else { count as usize }, 0);
        while left > 0 {
            (left, failures) = if std::mem::replace(&mut is_drawn[self.index(cx, total)?], true) {
                (left, failures + 1)
            } else {
                (left - 1, 0)
            };
            if failures > ATTEMPTS {
                return give_up(cx);
            }
        }
        Ok(array
            .iter()
            .zip(is_drawn)
            .filter(|&(_, is_drawn)| is_drawn != excludes)
            .map(|((key, _), _)| Value::from(key))
            .collect())
    }
}
