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
    pub inner: Box<dyn Hasher>,
    outer: Option<Box<dyn Hasher>>,
}

impl Context {
    pub fn new(algorithm: &Algorithm, seed: u64) -> Self {
        Self { inner: (algorithm.start)(seed), outer: None }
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
        Self { inner, outer: Some(outer) }
    }

    /// Adds the last parts, and finishes.
    pub fn digest(mut self, parts: &[&[u8]]) -> Vec<u8> {
        parts.iter().for_each(|part| self.inner.update(part));
        let digest = self.inner.finish();
        match self.outer {
            Some(inner) => Self { inner, outer: None }.digest(&[&digest]),
            None => digest,
        }
    }
}
