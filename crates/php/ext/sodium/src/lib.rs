//! PHP's `sodium` extension, with libsodium's formats.

mod aead;
mod boxes;
mod constants;
mod hashes;
mod passwords;
mod signatures;
mod streams;
mod utilities;

use creole_heap::Str;
use creole_php_runtime::{Library, errors, throw_error};
use creole_vm::{Cx, Raised, Reference, Result, builtins};

pub static LIBRARY: Library = Library {
    name: "sodium",
    functions: &[
        Functions::BUILTINS,
        aead::Functions::BUILTINS,
        boxes::Functions::BUILTINS,
        hashes::Functions::BUILTINS,
        passwords::Functions::BUILTINS,
        signatures::Functions::BUILTINS,
        streams::Functions::BUILTINS,
        utilities::Functions::BUILTINS,
    ],
    constant: constants::constant,
    classes: &[include_str!("classes.php")],
    ..Library::EMPTY
};

fn failure(cx: &mut Cx, message: &str) -> Raised {
    throw_error(cx, "SodiumException", message)
}

fn refuse(cx: &mut Cx, index: usize, complaint: &str) -> Raised {
    errors::argument_error(cx, "SodiumException", index, complaint)
}

/// An argument whose length a constant names, without its `SODIUM_CRYPTO_`.
fn sized<const N: usize>(cx: &mut Cx, bytes: &[u8], index: usize, constant: &str) -> Result<[u8; N]> {
    bytes.try_into().map_err(|_| refuse(cx, index, &format!("must be SODIUM_CRYPTO_{constant} bytes long")))
}

fn positive(cx: &mut Cx, number: i64, index: usize) -> Result<usize> {
    if number > 0 { Ok(number as usize) } else { Err(refuse(cx, index, "must be greater than 0")) }
}

fn random<const N: usize>(cx: &mut Cx) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map(|()| bytes).map_err(|_| failure(cx, "internal error"))
}

/// The string in a first parameter that is passed by reference.
fn referenced(cx: &mut Cx, variable: &Reference) -> Result<Str> {
    variable.0.get(cx).as_str().cloned().ok_or_else(|| failure(cx, "a PHP string is required"))
}

fn joined(parts: &[&[u8]]) -> Str {
    parts.concat().into()
}

#[builtins]
impl Functions {
    #[name("sodium_crypto_aead_aes256gcm_keygen")]
    #[name("sodium_crypto_aead_chacha20poly1305_keygen")]
    #[name("sodium_crypto_aead_chacha20poly1305_ietf_keygen")]
    #[name("sodium_crypto_aead_xchacha20poly1305_ietf_keygen")]
    #[name("sodium_crypto_auth_keygen")]
    #[name("sodium_crypto_generichash_keygen")]
    #[name("sodium_crypto_kdf_keygen")]
    #[name("sodium_crypto_secretbox_keygen")]
    #[name("sodium_crypto_secretstream_xchacha20poly1305_keygen")]
    #[name("sodium_crypto_stream_keygen")]
    #[name("sodium_crypto_stream_xchacha20_keygen")]
    fn keygen(cx: &mut Cx) -> Result<Str> {
        random::<32>(cx).map(|key| Str::new(&key))
    }

    fn sodium_crypto_shorthash_keygen(cx: &mut Cx) -> Result<Str> {
        random::<16>(cx).map(|key| Str::new(&key))
    }
}
