//! The algorithms, behind one interface.

use digest::{Digest, core_api::BlockSizeUser};

pub trait Hasher {
    fn update(&mut self, data: &[u8]);
    fn finish(self: Box<Self>) -> Vec<u8>;
    fn duplicate(&self) -> Box<dyn Hasher>;
}

impl Clone for Box<dyn Hasher> {
    fn clone(&self) -> Self {
        self.duplicate()
    }
}

#[derive(Clone)]
struct Adapter<S> {
    state: S,
    update: fn(&mut S, &[u8]),
    finish: fn(S) -> Vec<u8>,
}

impl<S: Clone + 'static> Hasher for Adapter<S> {
    fn update(&mut self, data: &[u8]) {
        (self.update)(&mut self.state, data);
    }

    fn finish(self: Box<Self>) -> Vec<u8> {
        (self.finish)(self.state)
    }

    fn duplicate(&self) -> Box<dyn Hasher> {
        Box::new(self.clone())
    }
}

fn adapt<S: Clone + 'static>(state: S, update: fn(&mut S, &[u8]), finish: fn(S) -> Vec<u8>) -> Box<dyn Hasher> {
    Box::new(Adapter { state, update, finish })
}

pub struct Algorithm {
    pub name: &'static str,
    /// Only a cryptographic one has a block size.
    pub block: Option<fn() -> usize>,
    /// Takes a seed, which most ignore.
    pub start: fn(u64) -> Box<dyn Hasher>,
}

const fn cryptographic<D: Digest + BlockSizeUser + Clone + 'static>(name: &'static str) -> Algorithm {
    Algorithm {
        name,
        block: Some(D::block_size),
        start: |_| adapt(D::new(), |state, data| state.update(data), |state| state.finalize().to_vec()),
    }
}

const fn checksum(name: &'static str, start: fn(u64) -> Box<dyn Hasher>) -> Algorithm {
    Algorithm { name, block: None, start }
}

macro_rules! fnv {
    ($name:literal, $offset:literal, |$hash:ident, $byte:ident| $step:expr) => {
        checksum($name, |_| {
            adapt(
                $offset,
                |state, data| *state = data.iter().fold(*state, |$hash, &$byte| $step),
                |state| state.to_be_bytes().into(),
            )
        })
    };
}

/// The crate takes the data all at once.
macro_rules! murmur {
    ($name:literal, $function:ident, $spell:expr) => {
        checksum($name, |seed| {
            adapt(
                (seed as u32, Vec::<u8>::new()),
                |(_, held), data| held.extend(data),
                |(seed, held)| murmur3::$function(&mut &held[..], seed).map($spell).unwrap_or_default(),
            )
        })
    };
}

const fn tiger<const LENGTH: usize>(name: &'static str) -> Algorithm {
    Algorithm {
        start: |_| {
            adapt(tiger::Tiger::new(), |state, data| state.update(data), |state| state.finalize()[..LENGTH].into())
        },
        ..cryptographic::<tiger::Tiger>(name)
    }
}

static BZIP_2: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_BZIP2);
static CASTAGNOLI: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISCSI);

pub static ALL: &[Algorithm] = &[
    cryptographic::<md2::Md2>("md2"),
    cryptographic::<md4::Md4>("md4"),
    cryptographic::<md5::Md5>("md5"),
    cryptographic::<sha1::Sha1>("sha1"),
    cryptographic::<sha2::Sha224>("sha224"),
    cryptographic::<sha2::Sha256>("sha256"),
    cryptographic::<sha2::Sha384>("sha384"),
    cryptographic::<sha2::Sha512_224>("sha512/224"),
    cryptographic::<sha2::Sha512_256>("sha512/256"),
    cryptographic::<sha2::Sha512>("sha512"),
    cryptographic::<sha3::Sha3_224>("sha3-224"),
    cryptographic::<sha3::Sha3_256>("sha3-256"),
    cryptographic::<sha3::Sha3_384>("sha3-384"),
    cryptographic::<sha3::Sha3_512>("sha3-512"),
    cryptographic::<ripemd::Ripemd128>("ripemd128"),
    cryptographic::<ripemd::Ripemd160>("ripemd160"),
    cryptographic::<ripemd::Ripemd256>("ripemd256"),
    cryptographic::<ripemd::Ripemd320>("ripemd320"),
    cryptographic::<whirlpool::Whirlpool>("whirlpool"),
    tiger::<16>("tiger128,3"),
    tiger::<20>("tiger160,3"),
    tiger::<24>("tiger192,3"),
    cryptographic::<gost94::Gost94Test>("gost"),
    cryptographic::<gost94::Gost94CryptoPro>("gost-crypto"),
    checksum("adler32", |_| {
        adapt(adler2::Adler32::new(), adler2::Adler32::write_slice, |state| state.checksum().to_be_bytes().into())
    }),
    checksum("crc32", |_| {
        adapt(BZIP_2.digest(), |state, data| state.update(data), |state| state.finalize().to_le_bytes().into())
    }),
    checksum("crc32b", |_| {
        adapt(crc32fast::Hasher::new(), crc32fast::Hasher::update, |state| state.finalize().to_be_bytes().into())
    }),
    checksum("crc32c", |_| {
        adapt(CASTAGNOLI.digest(), |state, data| state.update(data), |state| state.finalize().to_be_bytes().into())
    }),
    fnv!("fnv132", 0x811C_9DC5_u32, |hash, byte| hash.wrapping_mul(0x0100_0193) ^ u32::from(byte)),
    fnv!("fnv1a32", 0x811C_9DC5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)),
    fnv!("fnv164", 0xCBF2_9CE4_8422_2325_u64, |hash, byte| hash.wrapping_mul(0x0100_0000_01B3) ^ u64::from(byte)),
    fnv!("fnv1a64", 0xCBF2_9CE4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01B3)),
    checksum("joaat", |_| {
        let update = |state: &mut u32, data: &[u8]| {
            for &byte in data {
                *state = state.wrapping_add(byte.into()).wrapping_mul(1 + (1 << 10));
                *state ^= *state >> 6;
            }
        };
        adapt(0, update, |state| {
            let mixed = state.wrapping_mul(1 + (1 << 3));
            (mixed ^ mixed >> 11).wrapping_mul(1 + (1 << 15)).to_be_bytes().into()
        })
    }),
    murmur!("murmur3a", murmur3_32, |hash: u32| hash.to_be_bytes().into()),
    murmur!("murmur3c", murmur3_x86_128, |hash: u128| (0..4)
        .flat_map(|word| ((hash >> (32 * word)) as u32).to_be_bytes())
        .collect()),
    murmur!("murmur3f", murmur3_x64_128, |hash: u128| hash.rotate_left(64).to_be_bytes().into()),
    checksum("xxh32", |seed| {
        adapt(twox_hash::XxHash32::with_seed(seed as u32), std::hash::Hasher::write, |state| {
            state.finish_32().to_be_bytes().into()
        })
    }),
    checksum("xxh64", |seed| {
        adapt(twox_hash::XxHash64::with_seed(seed), std::hash::Hasher::write, |state| {
            std::hash::Hasher::finish(&state).to_be_bytes().into()
        })
    }),
    checksum("xxh3", |seed| {
        adapt(twox_hash::XxHash3_64::with_seed(seed), std::hash::Hasher::write, |state| {
            std::hash::Hasher::finish(&state).to_be_bytes().into()
        })
    }),
    checksum("xxh128", |seed| {
        adapt(twox_hash::XxHash3_128::with_seed(seed), twox_hash::XxHash3_128::write, |state| {
            state.finish_128().to_be_bytes().into()
        })
    }),
];

/// A hash in progress, which may be an HMAC.
#[derive(Clone)]
pub struct Context {
    pub name: &'static str,
    pub inner: Box<dyn Hasher>,
    outer: Option<Box<dyn Hasher>>,
}

impl Context {
    pub fn new(algorithm: &Algorithm, seed: u64) -> Self {
        Self { name: algorithm.name, inner: (algorithm.start)(seed), outer: None }
    }

    /// XXH3 with 64 or 128 bits. Gives nothing if the secret is too short.
    pub fn with_secret(algorithm: &Algorithm, secret: &[u8]) -> Option<Self> {
        const SHORTEST: usize = 136;
        type SecretAndInput = (Vec<u8>, Vec<u8>);
        let finish: fn(SecretAndInput) -> Vec<u8> = match algorithm.name {
            "xxh3" => |(secret, held)| {
                twox_hash::XxHash3_64::oneshot_with_secret(&secret, &held).unwrap_or(0).to_be_bytes().into()
            },
            _ => |(secret, held)| {
                twox_hash::XxHash3_128::oneshot_with_secret(&secret, &held).unwrap_or(0).to_be_bytes().into()
            },
        };
        let inner = adapt((secret.to_vec(), Vec::new()), |(_, held), data| held.extend(data), finish);
        (secret.len() >= SHORTEST).then_some(Self { name: algorithm.name, inner, outer: None })
    }

    pub fn keyed(algorithm: &Algorithm, key: &[u8]) -> Self {
        let block = algorithm.block.map_or(0, |size| size());
        let mut key = if key.len() > block { Self::new(algorithm, 0).digest(&[key]) } else { key.to_vec() };
        key.resize(block, 0);
        let [inner, outer] = [0x36, 0x5C].map(|pad| {
            let mut hasher = (algorithm.start)(0);
            hasher.update(&key.iter().map(|byte| byte ^ pad).collect::<Vec<_>>());
            hasher
        });
        Self { name: algorithm.name, inner, outer: Some(outer) }
    }

    /// Adds the last parts, and finishes.
    pub fn digest(mut self, parts: &[&[u8]]) -> Vec<u8> {
        parts.iter().for_each(|part| self.inner.update(part));
        let digest = self.inner.finish();
        match self.outer {
            Some(inner) => Self { name: self.name, inner, outer: None }.digest(&[&digest]),
            None => digest,
        }
    }
}
