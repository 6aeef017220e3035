//! The generators, whose states programs can save and restore.

use creole_heap::{Array, Object, Str, Value};
use creole_php_runtime::{convert, throw};
use creole_php_support::text::{hex, hex_byte};
use creole_php_support::{inner, list, record, size, value_error};
use creole_vm::{Cx, FromArg, Result, Type, builtins};

const WORDS: usize = 624;
const PCG_MULTIPLIER: u128 = 0x2360_ED05_1FC6_5DA4_4385_DF64_9FCC_F645;
const PCG_INCREMENT: u128 = 0x5851_F42D_4C95_7F2D_1405_7B7E_F767_814F;

#[derive(Clone)]
pub struct Twister {
    words: Box<[u32; WORDS]>,
    used: usize,
    /// PHP's first version took a bit from the wrong word.
    pub is_legacy: bool,
}

impl Twister {
    pub fn new(seed: u32, is_legacy: bool) -> Self {
        let mut words = Box::new([seed; WORDS]);
        (1..WORDS).for_each(|at| {
            words[at] = (words[at - 1] ^ words[at - 1] >> 30).wrapping_mul(1_812_433_253).wrapping_add(at as u32)
        });
        let mut twister = Self { words, used: 0, is_legacy };
        twister.reload();
        twister
    }

    fn reload(&mut self) {
        for at in 0..WORDS {
            let (own, next) = (self.words[at], self.words[(at + 1) % WORDS]);
            let odd = if self.is_legacy { own } else { next } & 1;
            self.words[at] =
                self.words[(at + 397) % WORDS] ^ (own & 0x8000_0000 | next & 0x7FFF_FFFF) >> 1 ^ (odd * 0x9908_B0DF);
        }
        self.used = 0;
    }

    #[inline]
    pub fn next(&mut self) -> u32 {
        if self.used >= WORDS {
            self.reload();
        }
        let mut bits = self.words[self.used];
        self.used += 1;
        bits ^= bits >> 11;
        bits ^= bits << 7 & 0x9D2C_5680;
        bits ^= bits << 15 & 0xEFC6_0000;
        bits ^ bits >> 18
    }
}

impl Default for Twister {
    fn default() -> Self {
        Self::new(getrandom::u32().expect("the system has randomness"), false)
    }
}

#[derive(Clone)]
pub enum Engine {
    Twister(Twister),
    Pcg(u128),
    Xoshiro([u64; 4]),
}

fn xoshiro_step([a, b, c, d]: &mut [u64; 4]) -> u64 {
    let result = b.wrapping_mul(5).rotate_left(7).wrapping_mul(9);
    (*a, *b, *c, *d) = (*a ^ *d ^ *b, *b ^ *c ^ *a, *c ^ *a ^ *b << 17, (*d ^ *b).rotate_left(45));
    result
}

fn pcg_step(state: u128) -> u128 {
    state.wrapping_mul(PCG_MULTIPLIER).wrapping_add(PCG_INCREMENT)
}

impl Engine {
    /// The bits, and how many bytes of them count.
    pub fn next(&mut self) -> (u64, usize) {
        match self {
            Self::Twister(twister) => (twister.next().into(), 4),
            Self::Xoshiro(words) => (xoshiro_step(words), 8),
            Self::Pcg(state) => {
                *state = pcg_step(*state);
                (((*state >> 64) as u64 ^ *state as u64).rotate_right((*state >> 122) as u32), 8)
            }
        }
    }

    fn saved(&self) -> Array {
        let word = |word: &u64| Value::from(hex(&word.to_le_bytes()));
        match self {
            Self::Twister(Twister { words, used, is_legacy }) => words
                .iter()
                .map(|word| hex(&word.to_le_bytes()).into())
                .chain([Value::from(*used), i64::from(*is_legacy).into()])
                .collect(),
            Self::Pcg(state) => [(state >> 64) as u64, *state as u64].iter().map(word).collect(),
            Self::Xoshiro(words) => words.iter().map(word).collect(),
        }
    }

    fn restored(class: &[u8], saved: &Array) -> Option<Self> {
        let words = |count: i64, digits: usize| {
            let word = |at| {
                saved
                    .get(at)?
                    .as_str()
                    .filter(|it| it.len() == digits)?
                    .rchunks(2)
                    .try_fold(0, |word, pair| Some(word << 8 | u64::from(hex_byte(pair)?)))
            };
            (0..count).map(word).collect::<Option<Vec<u64>>>()
        };
        let number = |at: usize, most| saved.get(at as i64)?.as_int().filter(|number| (0..=most).contains(number));
        match saved.len() {
            2 if class.ends_with(b"64") => {
                words(2, 16).map(|words| Self::Pcg(u128::from(words[0]) << 64 | u128::from(words[1])))
            }
            4 if class.ends_with(b"Star") => {
                words(4, 16)?.try_into().ok().filter(|words| *words != [0; 4]).map(Self::Xoshiro)
            }
            626 if class.ends_with(b"19937") => Some(Self::Twister(Twister {
                words: words(WORDS as i64, 8)?
                    .into_iter()
                    .map(|word| word as u32)
                    .collect::<Vec<_>>()
                    .try_into()
                    .ok()?,
                used: number(WORDS, WORDS as i64)? as usize,
                is_legacy: number(WORDS + 1, 1)? == 1,
            })),
            _ => None,
        }
    }
}

pub fn secure_bytes(cx: &mut Cx, count: usize) -> Result<Vec<u8>> {
    cx.reserve(count, 1)?;
    let mut bytes = vec![0; count];
    let Ok(()) = getrandom::fill(&mut bytes) else {
        throw!(cx, "Random\\RandomException", "Cannot gather sufficient random data")
    };
    Ok(bytes)
}

fn change<T>(cx: &mut Cx, this: &Object, work: impl FnOnce(&mut Engine) -> T) -> Result<T> {
    let Some(result) = inner::change(cx, this, work) else { throw!(cx, "Error", "The engine has not been seeded") };
    Ok(result)
}

/// The words of a seed that is a string or absent, or else the integer that it is.
fn seed<const WORDS: usize>(cx: &mut Cx, seed: Option<&Value>) -> Result<std::result::Result<[u64; WORDS], u64>> {
    let bytes = match seed.filter(|seed| !seed.is_null()).map(|seed| (convert::string_of(seed), seed)) {
        None => secure_bytes(cx, 8 * WORDS)?,
        Some((Some(bytes), _)) if bytes.len() == 8 * WORDS => bytes.to_vec(),
        Some((Some(_), _)) => {
            return Err(value_error(cx, 1, &format!("must be a {} byte ({} bit) string", 8 * WORDS, 64 * WORDS)));
        }
        Some((None, other)) if other.as_int().is_none() && creole_php_support::caller_is_strict(cx) => {
            return Err(creole_php_support::type_error(cx, 1, "string|int|null", other));
        }
        Some((None, number)) => return Ok(Err(i64::from_arg(cx, number, 1)? as u64)),
    };
    Ok(Ok(std::array::from_fn(|at| u64::from_le_bytes(bytes.as_chunks().0[at]))))
}

fn xoshiro_jump(cx: &mut Cx, this: &Object, polynomial: [u64; 4]) -> Result<()> {
    change(cx, this, |engine| {
        let (Engine::Xoshiro(words), mut sum) = (engine, [0; 4]) else { return };
        for bit in 0..256 {
            sum = std::array::from_fn(|at| sum[at] ^ (words[at] * (polynomial[bit / 64] >> (bit % 64) & 1)));
            xoshiro_step(words);
        }
        *words = sum;
    })
}

macro_rules! engine_methods {
    ($table:ident { $($own:tt)* }) => {
        #[builtins]
        impl $table {
            $($own)*

            fn generate(cx: &mut Cx, this: Object) -> Result<Str> { change(cx, &this, Engine::next).map(|(bits, size)| bits.to_le_bytes()[..size].into()) }

            fn __serialize(cx: &mut Cx, this: Object) -> Result<Array> { Ok(list![Array::new(), change(cx, &this, |it| it.saved())?]) }

            fn __unserialize(cx: &mut Cx, this: Object, data: Array) -> Result<()> { restore(cx, &this, &data) }

            fn __debugInfo(cx: &mut Cx, this: Object) -> Result<Array> { Ok(record! { "__states" => change(cx, &this, |it| it.saved())? }) }
        }
    };
}

fn restore(cx: &mut Cx, this: &Object, data: &Array) -> Result<()> {
    let name = &Type::of_object(this).name;
    let is_plain = data.len() == 2 && data.get(0).and_then(Value::as_array).is_some_and(Array::is_empty);
    let Some(engine) =
        data.get(1).and_then(Value::as_array).filter(|_| is_plain).and_then(|saved| Engine::restored(name, saved))
    else {
        throw!(cx, "Exception", "Invalid serialization data for {name} object")
    };
    inner::set(cx, this, engine);
    Ok(())
}

engine_methods!(TwisterMethods {
    fn __construct(cx: &mut Cx, this: Object, seed: Option<i64>, #[default(0)] mode: i64) -> Result<()> {
        if !(0..=1).contains(&mode) {
            return Err(value_error(cx, 2, "must be either MT_RAND_MT19937 or MT_RAND_PHP"));
        }
        crate::functions::seeded(cx, seed, mode).map(|twister| inner::set(cx, &this, Engine::Twister(twister)))
    }
});

engine_methods!(PcgMethods {
    fn __construct(cx: &mut Cx, this: Object, seed: Option<&Value>) -> Result<()> {
        let seed = self::seed(cx, seed)?.map_or_else(u128::from, |[high, low]| u128::from(high) << 64 | u128::from(low));
        inner::set(cx, &this, Engine::Pcg(pcg_step(pcg_step(0).wrapping_add(seed))));
        Ok(())
    }

    fn jump(cx: &mut Cx, this: Object, advance: i64) -> Result<()> {
        let (steps, mut multiplier, mut increment) = (size(cx, 1, advance)?, PCG_MULTIPLIER, PCG_INCREMENT);
        change(cx, &this, |engine| {
            let Engine::Pcg(state) = engine else { return };
            for bit in 0..usize::BITS {
                if steps >> bit & 1 == 1 {
                    *state = state.wrapping_mul(multiplier).wrapping_add(increment);
                }
                (multiplier, increment) = (multiplier.wrapping_mul(multiplier), multiplier.wrapping_add(1).wrapping_mul(increment));
            }
        })
    }
});

engine_methods!(XoshiroMethods {
    fn __construct(cx: &mut Cx, this: Object, seed: Option<&Value>) -> Result<()> {
        let split_mix = |seed: u64, round: u64| {
            let bits = seed.wrapping_add(round.wrapping_mul(0x9E37_79B9_7F4A_7C15));
            let bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
            let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
            bits ^ bits >> 31
        };
        match self::seed(cx, seed)?.unwrap_or_else(|seed| [1, 2, 3, 4].map(|round| split_mix(seed, round))) {
            [0, 0, 0, 0] => return Err(value_error(cx, 1, "must not consist entirely of NUL bytes")),
            words => inner::set(cx, &this, Engine::Xoshiro(words)),
        }
        Ok(())
    }

    fn jump(cx: &mut Cx, this: Object) -> Result<()> {
        xoshiro_jump(cx, &this, [0x180E_C6D3_3CFD_0ABA, 0xD5A6_1266_F0C9_392C, 0xA958_2618_E03F_C9AA, 0x39AB_DC45_29B1_661C])
    }

    fn jumpLong(cx: &mut Cx, this: Object) -> Result<()> {
        xoshiro_jump(cx, &this, [0x76E1_5D3E_FEFD_CBBF, 0xC500_4E44_1C52_2FB3, 0x7771_0069_854E_E241, 0x3910_9BB0_2ACB_E635])
    }
});

#[builtins]
impl SecureMethods {
    fn generate(cx: &mut Cx, _this: Object) -> Result<Str> {
        secure_bytes(cx, 8).map(Str::from)
    }
}
