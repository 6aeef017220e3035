//! The symmetric ciphers.

use aes::cipher::block_padding::{NoPadding, Padding, Pkcs7};
use aes::cipher::consts::U16;
use aes::cipher::{
    AsyncStreamCipher, BlockCipher, BlockDecrypt, BlockDecryptMut, BlockEncrypt, BlockEncryptMut, KeyInit, KeyIvInit,
    StreamCipher,
};
use aes::{Aes128, Aes192, Aes256, Block};
use chacha20poly1305::{AeadInPlace, ChaCha20Poly1305};
use ghash::GHash;
use ghash::universal_hash::UniversalHash;
use subtle::ConstantTimeEq;

/// The key and the vector have the cipher's lengths, except that GCM takes a vector of any.
pub struct Job<'a> {
    pub encrypts: bool,
    pub pads: bool,
    pub key: &'a [u8],
    pub vector: &'a [u8],
    pub associated: &'a [u8],
    /// Given when decrypting, and made when encrypting.
    pub tag: Vec<u8>,
}

pub struct Cipher {
    pub name: &'static str,
    pub key_length: usize,
    pub vector_length: usize,
    pub run: fn(&mut Job<'_>, &[u8]) -> Option<Vec<u8>>,
}

impl Cipher {
    pub fn named(name: &[u8]) -> Option<&'static Self> {
        let name = match &*String::from_utf8_lossy(name).to_ascii_lowercase() {
            "des3" => "des-ede3-cbc".into(),
            short @ ("aes128" | "aes192" | "aes256") => format!("aes-{}-cbc", &short[3..]),
            name => name.replace("id-aes", "aes-"),
        };
        CIPHERS.iter().find(|it| it.name == name)
    }

    pub fn is_gcm(&self) -> bool {
        self.name.ends_with("gcm")
    }

    pub fn authenticates(&self) -> bool {
        self.is_gcm() || self.name.ends_with("poly1305")
    }
}

fn seal<M: BlockEncryptMut, P: Padding<M::BlockSize>>(mode: M, data: &[u8]) -> Option<Vec<u8>> {
    let mut output = vec![0; data.len() + M::block_size()];
    let length = mode.encrypt_padded_b2b_mut::<P>(data, &mut output).ok()?.len();
    output.truncate(length);
    Some(output)
}

fn blocks(job: &Job<'_>, data: &[u8], forth: impl BlockEncryptMut, back: impl BlockDecryptMut) -> Option<Vec<u8>> {
    match (job.encrypts, job.pads) {
        (true, true) => seal::<_, Pkcs7>(forth, data),
        (true, false) => seal::<_, NoPadding>(forth, data),
        (false, true) => back.decrypt_padded_vec_mut::<Pkcs7>(data).ok(),
        (false, false) => back.decrypt_padded_vec_mut::<NoPadding>(data).ok(),
    }
}

fn cbc<C: BlockCipher + BlockEncrypt + BlockDecrypt + KeyInit>(job: &mut Job<'_>, data: &[u8]) -> Option<Vec<u8>> {
    let forth = cbc::Encryptor::<C>::new_from_slices(job.key, job.vector).ok()?;
    blocks(job, data, forth, cbc::Decryptor::<C>::new_from_slices(job.key, job.vector).ok()?)
}

fn ecb<C: BlockCipher + BlockEncrypt + BlockDecrypt + KeyInit>(job: &mut Job<'_>, data: &[u8]) -> Option<Vec<u8>> {
    let forth = ecb::Encryptor::<C>::new_from_slice(job.key).ok()?;
    blocks(job, data, forth, ecb::Decryptor::<C>::new_from_slice(job.key).ok()?)
}

fn cfb<C: BlockCipher + BlockEncrypt + KeyInit>(job: &mut Job<'_>, data: &[u8]) -> Option<Vec<u8>> {
    let mut output = data.to_vec();
    if job.encrypts {
        cfb_mode::Encryptor::<C>::new_from_slices(job.key, job.vector).ok()?.encrypt(&mut output)
    } else {
        cfb_mode::Decryptor::<C>::new_from_slices(job.key, job.vector).ok()?.decrypt(&mut output)
    }
    Some(output)
}

fn stream<S: StreamCipher + KeyIvInit>(job: &mut Job<'_>, data: &[u8]) -> Option<Vec<u8>> {
    let mut output = data.to_vec();
    S::new_from_slices(job.key, job.vector).ok()?.try_apply_keystream(&mut output).ok().map(|()| output)
}

/// NIST SP 800-38D. The crate for it fixes the lengths of the vector and the tag when it is compiled.
fn gcm<C: BlockCipher<BlockSize = U16> + BlockEncrypt + KeyInit>(job: &mut Job<'_>, data: &[u8]) -> Option<Vec<u8>> {
    let mut subkey = Block::default();
    C::new_from_slice(job.key).ok()?.encrypt_block(&mut subkey);
    let hash = |first: &[u8], second: &[u8]| {
        let (mut state, bits) = (GHash::new(&subkey), [first, second].map(|it| (it.len() as u64 * 8).to_be_bytes()));
        [first, second, bits.as_flattened()].into_iter().for_each(|part| state.update_padded(part));
        state.finalize().to_vec()
    };
    let counter = if job.vector.len() == 12 { [job.vector, &[0, 0, 0, 1]].concat() } else { hash(&[], job.vector) };
    let mut stream = ctr::Ctr32BE::<C>::new_from_slices(job.key, &counter).ok()?;
    let (mut mask, mut output) = ([0; 16], data.to_vec());
    stream.apply_keystream(&mut mask);
    stream.try_apply_keystream(&mut output).ok()?;
    let sum = hash(job.associated, if job.encrypts { &output } else { data });
    let tag: Vec<u8> = sum.iter().zip(mask).map(|(byte, mask)| byte ^ mask).collect();
    if job.encrypts {
        job.tag = tag;
        return Some(output);
    }
    (!job.tag.is_empty() && bool::from(tag.get(..job.tag.len())?.ct_eq(&job.tag))).then_some(output)
}

fn chacha(job: &mut Job<'_>, data: &[u8]) -> Option<Vec<u8>> {
    let (cipher, mut output) = (ChaCha20Poly1305::new_from_slice(job.key).ok()?, data.to_vec());
    let nonce = <[u8; 12]>::try_from(job.vector).ok()?.into();
    if job.encrypts {
        job.tag = cipher.encrypt_in_place_detached(&nonce, job.associated, &mut output).ok()?.to_vec();
    } else {
        let tag = <[u8; 16]>::try_from(&job.tag[..]).ok()?.into();
        cipher.decrypt_in_place_detached(&nonce, job.associated, &mut output, &tag).ok()?;
    }
    Some(output)
}

macro_rules! with_aes {
    ($($bits:literal $aes:ty),*; $($other:expr),*) => {
        [$(
            Cipher { name: concat!("aes-", $bits, "-cbc"), key_length: $bits / 8, vector_length: 16, run: cbc::<$aes> },
            Cipher { name: concat!("aes-", $bits, "-cfb"), key_length: $bits / 8, vector_length: 16, run: cfb::<$aes> },
            Cipher {
                name: concat!("aes-", $bits, "-ctr"), key_length: $bits / 8, vector_length: 16,
                run: stream::<ctr::Ctr128BE<$aes>>,
            },
            Cipher { name: concat!("aes-", $bits, "-ecb"), key_length: $bits / 8, vector_length: 0, run: ecb::<$aes> },
            Cipher { name: concat!("aes-", $bits, "-gcm"), key_length: $bits / 8, vector_length: 12, run: gcm::<$aes> },
            Cipher {
                name: concat!("aes-", $bits, "-ofb"), key_length: $bits / 8, vector_length: 16,
                run: stream::<ofb::Ofb<$aes>>,
            },
        )* $($other),*]
    };
}

pub static CIPHERS: [Cipher; 21] = with_aes! {
    128 Aes128, 192 Aes192, 256 Aes256;
    Cipher { name: "chacha20-poly1305", key_length: 32, vector_length: 12, run: chacha },
    Cipher { name: "des-ede3", key_length: 24, vector_length: 0, run: ecb::<des::TdesEde3> },
    Cipher { name: "des-ede3-cbc", key_length: 24, vector_length: 8, run: cbc::<des::TdesEde3> }
};
