//! Authenticated encryption with associated data.

use crate::sized;
use aes_gcm::Aes256Gcm;
use chacha20::ChaCha20Legacy;
use chacha20::cipher::{KeyIvInit, StreamCipher};
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{ChaCha20Poly1305, XChaCha20Poly1305};
use creole_heap::{Str, Value};
use creole_php_support::{FALSE, OrFalse};
use creole_vm::{Cx, Result, builtins};
use poly1305::Poly1305;
use subtle::ConstantTimeEq;

fn nonce_and_key<const N: usize>(cx: &mut Cx, name: &str, nonce: &[u8], key: &[u8]) -> Result<([u8; N], [u8; 32])> {
    Ok((sized(cx, nonce, 2, &format!("AEAD_{name}_NPUBBYTES"))?, sized(cx, key, 3, &format!("AEAD_{name}_KEYBYTES"))?))
}

fn run<A: Aead + KeyInit, const N: usize>(
    cx: &mut Cx,
    name: &str,
    encrypts: bool,
    arguments: [Str; 4],
) -> Result<Value> {
    let [text, associated, nonce, key] = &arguments;
    let (nonce, key) = nonce_and_key::<N>(cx, name, nonce, key)?;
    let (cipher, payload) = (A::new(key[..].into()), Payload { msg: text, aad: associated });
    let output =
        if encrypts { cipher.encrypt(nonce[..].into(), payload) } else { cipher.decrypt(nonce[..].into(), payload) };
    Ok(output.ok().map(Str::from).or_false())
}

/// The construction before RFC 8439, which has a short nonce and no padding. Gives the other text, and the tag.
fn original(
    cx: &mut Cx,
    encrypts: bool,
    text: &[u8],
    associated: &[u8],
    nonce: &[u8],
    key: &[u8],
) -> Result<[Vec<u8>; 2]> {
    let (nonce, key) = nonce_and_key::<8>(cx, "CHACHA20POLY1305", nonce, key)?;
    let (mut stream, mut first, mut output) = (ChaCha20Legacy::new(&key.into(), &nonce.into()), [0; 64], text.to_vec());
    stream.apply_keystream(&mut first);
    stream.apply_keystream(&mut output);
    let [before, after] = [associated, text].map(|part| (part.len() as u64).to_le_bytes());
    let covered = [associated, &before, if encrypts { &output } else { text }, &after].concat();
    Ok([output, Poly1305::new(first[..32].into()).compute_unpadded(&covered).to_vec()])
}

#[builtins]
impl Functions {
    fn sodium_crypto_aead_aes256gcm_is_available() -> bool {
        true
    }

    fn sodium_crypto_aead_chacha20poly1305_encrypt(
        cx: &mut Cx,
        message: Str,
        additional_data: Str,
        nonce: Str,
        key: Str,
    ) -> Result<Str> {
        original(cx, true, &message, &additional_data, &nonce, &key).map(|parts| parts.concat().into())
    }

    fn sodium_crypto_aead_chacha20poly1305_decrypt(
        cx: &mut Cx,
        ciphertext: Str,
        additional_data: Str,
        nonce: Str,
        key: Str,
    ) -> Result<Value> {
        let (text, given) = ciphertext.split_at(ciphertext.len().saturating_sub(16));
        let [message, tag] = original(cx, false, text, &additional_data, &nonce, &key)?;
        Ok(if tag.ct_eq(given).into() { Str::from(message).into() } else { FALSE })
    }

    fn sodium_crypto_aead_aes256gcm_encrypt(
        cx: &mut Cx,
        message: Str,
        additional_data: Str,
        nonce: Str,
        key: Str,
    ) -> Result<Value> {
        run::<Aes256Gcm, 12>(cx, "AES256GCM", true, [message, additional_data, nonce, key])
    }

    fn sodium_crypto_aead_aes256gcm_decrypt(
        cx: &mut Cx,
        ciphertext: Str,
        additional_data: Str,
        nonce: Str,
        key: Str,
    ) -> Result<Value> {
        run::<Aes256Gcm, 12>(cx, "AES256GCM", false, [ciphertext, additional_data, nonce, key])
    }

    fn sodium_crypto_aead_chacha20poly1305_ietf_encrypt(
        cx: &mut Cx,
        message: Str,
        additional_data: Str,
        nonce: Str,
        key: Str,
    ) -> Result<Value> {
        run::<ChaCha20Poly1305, 12>(cx, "CHACHA20POLY1305_IETF", true, [message, additional_data, nonce, key])
    }

    fn sodium_crypto_aead_chacha20poly1305_ietf_decrypt(
        cx: &mut Cx,
        ciphertext: Str,
        additional_data: Str,
        nonce: Str,
        key: Str,
    ) -> Result<Value> {
        run::<ChaCha20Poly1305, 12>(cx, "CHACHA20POLY1305_IETF", false, [ciphertext, additional_data, nonce, key])
    }

    fn sodium_crypto_aead_xchacha20poly1305_ietf_encrypt(
        cx: &mut Cx,
        message: Str,
        additional_data: Str,
        nonce: Str,
        key: Str,
    ) -> Result<Value> {
        run::<XChaCha20Poly1305, 24>(cx, "XCHACHA20POLY1305_IETF", true, [message, additional_data, nonce, key])
    }

    fn sodium_crypto_aead_xchacha20poly1305_ietf_decrypt(
        cx: &mut Cx,
        ciphertext: Str,
        additional_data: Str,
        nonce: Str,
        key: Str,
    ) -> Result<Value> {
        run::<XChaCha20Poly1305, 24>(cx, "XCHACHA20POLY1305_IETF", false, [ciphertext, additional_data, nonce, key])
    }
}
