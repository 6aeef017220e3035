//! `_random`: the Mersenne Twister, whose whole state a program can read and set.

use creole_heap::{Locked, Native, Trace, Tuple, Value};
use creole_python_runtime::types::int::{self, Integer};
use creole_python_runtime::{ModuleDef, TypeDef, bail, import, mapping, protocol};
use creole_vm::{Cx, Keywords, Result, builtins};
use num_bigint::BigUint;
use std::num::Wrapping;

pub static MODULE: ModuleDef = ModuleDef { types: &[&RANDOM], ..ModuleDef::new("_random") };

const WORDS: usize = 624;
const REACH: usize = 397;

#[derive(Trace)]
struct Twister {
    words: Vec<u32>,
    next: usize,
}

#[derive(Trace)]
struct Random(Locked<Twister>);

static RANDOM: TypeDef =
    TypeDef { module: "_random", methods: &[Methods::BUILTINS], ..TypeDef::with_payload::<Random>("Random") };

type This = Native<Random>;

impl Twister {
    fn seeded(key: &[u32]) -> Self {
        let spread = |word: u32, factor: u32| Wrapping(word ^ word >> 30) * Wrapping(factor);
        let mut words = vec![19_650_218];
        (1..WORDS).for_each(|index| words.push((spread(words[index - 1], 1_812_433_253) + Wrapping(index as u32)).0));
        let rounds = WORDS.max(key.len());
        for (round, index) in (1..WORDS).cycle().take(rounds + WORDS - 1).enumerate() {
            let (factor, added) = match round % key.len() {
                position if round < rounds => (1_664_525, key[position].wrapping_add(position as u32)),
                _ => (1_566_083_941, (index as u32).wrapping_neg()),
            };
            words[index] = (words[index] ^ spread(words[index - 1], factor).0).wrapping_add(added);
            if index == WORDS - 1 {
                words[0] = words[index];
            }
        }
        words[0] = 1 << 31;
        Self { words, next: WORDS }
    }

    fn word(&mut self) -> u32 {
        if self.next >= WORDS {
            for index in 0..WORDS {
                let mixed = self.words[index] & 1 << 31 | self.words[(index + 1) % WORDS] & !(1 << 31);
                self.words[index] = self.words[(index + REACH) % WORDS] ^ mixed >> 1 ^ ((mixed & 1) * 0x9908_B0DF);
            }
            self.next = 0;
        }
        let mut word = self.words[self.next];
        self.next += 1;
        word ^= word >> 11;
        word ^= word << 7 & 0x9D2C_5680;
        word ^= word << 15 & 0xEFC6_0000;
        word ^ word >> 18
    }
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<This> {
        RANDOM.make_as(cx, class, Random(Locked::new(Twister::seeded(&[0]))))
    }

    #[name("seed")]
    #[name("__init__")]
    fn seed(cx: &mut Cx, this: This, seed: Option<Value>) -> Result<()> {
        let number = match seed.filter(|seed| !seed.is_null()) {
            None => BigUint::from_bytes_le(
                import::call(cx, "posix", "urandom", &[(4 * WORDS).into()])?.as_bytes().map_or(&[], |bytes| bytes),
            ),
            Some(seed) => match Integer::of(&seed) {
                Some(integer) => integer.big().magnitude().clone(),
                None => (mapping::hash(cx, &seed)? as u64).into(),
            },
        };
        let key = number.to_u32_digits();
        this.0.set(cx, Twister::seeded(if key.is_empty() { &[0] } else { &key }));
        Ok(())
    }

    fn random(cx: &mut Cx, this: This) -> f64 {
        let twister = this.0.get_mut(cx);
        (u64::from(twister.word() >> 5) << 26 | u64::from(twister.word() >> 6)) as f64 / (1_u64 << 53) as f64
    }

    fn getrandbits(cx: &mut Cx, this: This, count: i64) -> Result<Value> {
        let Ok(count) = usize::try_from(count) else { bail!(cx, VALUE_ERROR, "Cannot convert negative int") };
        cx.reserve(count / 8, 2)?;
        let twister = this.0.get_mut(cx);
        let mut words = (0..count).step_by(32).map(|done| twister.word() >> 32_usize.saturating_sub(count - done));
        if count <= 32 {
            return Ok(words.next().unwrap_or(0).into());
        }
        let number = BigUint::new(words.collect());
        Ok(int::from_big(cx, number.into()))
    }

    fn getstate(cx: &mut Cx, this: This) -> Tuple {
        let Twister { words, next } = this.0.get(cx);
        words.iter().copied().chain([*next as u32]).collect()
    }

    fn setstate(cx: &mut Cx, this: This, state: Tuple) -> Result<()> {
        let word = |cx: &mut Cx, value| {
            u32::try_from(protocol::index(cx, value)?).or_else(|_| bail!(cx, OVERFLOW_ERROR, "state word out of range"))
        };
        if state.len() != WORDS + 1 {
            bail!(cx, VALUE_ERROR, "state vector is the wrong size");
        }
        let words = state[..WORDS].iter().map(|value| word(cx, value)).collect::<Result<_>>()?;
        let next @ 0..=WORDS = protocol::index(cx, &state[WORDS])? as usize else {
            bail!(cx, VALUE_ERROR, "invalid state")
        };
        this.0.set(cx, Twister { words, next });
        Ok(())
    }
}
