//! What keys do: sign, encrypt and agree on secrets.

use crate::curves::widened;
use crate::digests::{self, Hash};
use crate::key::Key;
use crate::modes::{Cipher, Job};
use crate::{ciphers, keys, noting, random};
use creole_heap::{Array, Str, Value};
use creole_php_support::{FALSE, IntOrText, OrFalse, assign, fail, resolved, size, value_error, warning};
use creole_vm::{Cx, Reference, Result, builtins};
use rsa::rand_core::OsRng;
use rsa::traits::PublicKeyParts;
use rsa::{BigUint, Pkcs1v15Encrypt, Pkcs1v15Sign, RsaPrivateKey, RsaPublicKey, hazmat};

pub const PKCS1: i64 = 1;
pub const UNPADDED: i64 = 3;
pub const OAEP: i64 = 4;
pub const PSS: i64 = 6;

/// Bytes as a number, if they fill the key and are below its modulus.
fn block(key: &RsaPublicKey, data: &[u8]) -> Option<BigUint> {
    (data.len() == key.size()).then(|| BigUint::from_bytes_be(data)).filter(|number| number < key.n())
}

fn raw_public(key: &RsaPublicKey, data: &[u8]) -> Option<Vec<u8>> {
    Some(widened(&hazmat::rsa_encrypt(key, &block(key, data)?).ok()?.to_bytes_be(), key.size()))
}

fn raw_private(key: &RsaPrivateKey, data: &[u8]) -> Option<Vec<u8>> {
    let number = hazmat::rsa_decrypt_and_check(key, Some(&mut OsRng), &block(key.as_ref(), data)?).ok()?;
    Some(widened(&number.to_bytes_be(), key.size()))
}

fn oaep(digest: Option<&Str>) -> Option<rsa::Oaep> {
    Hash::named(digest.map_or(b"sha1", |name| name)).map(|hash| (hash.oaep)())
}

fn encrypt(key: &Key, data: &[u8], padding: i64, digest: Option<&Str>) -> Option<Vec<u8>> {
    let Key::Rsa { public, .. } = key else { return None };
    match padding {
        PKCS1 => public.encrypt(&mut OsRng, Pkcs1v15Encrypt, data).ok(),
        OAEP => public.encrypt(&mut OsRng, oaep(digest)?, data).ok(),
        _ => raw_public(public, data).filter(|_| padding == UNPADDED),
    }
}

fn decrypt(key: &Key, data: &[u8], padding: i64, digest: Option<&Str>) -> Option<Vec<u8>> {
    let Key::Rsa { private: Some(private), .. } = key else { return None };
    match padding {
        PKCS1 => private.decrypt_blinded(&mut OsRng, Pkcs1v15Encrypt, data).ok(),
        OAEP => private.decrypt_blinded(&mut OsRng, oaep(digest)?, data).ok(),
        _ => raw_private(private, data).filter(|_| padding == UNPADDED),
    }
}

/// What a signature without a digest was made of.
fn recover(key: &Key, data: &[u8], padding: i64) -> Option<Vec<u8>> {
    const LEAST_FILLING: usize = 8;
    let Key::Rsa { public, .. } = key else { return None };
    let padded = raw_public(public, data)?;
    if padding != PKCS1 {
        return Some(padded).filter(|_| padding == UNPADDED);
    }
    let rest = padded.strip_prefix(&[0, 1])?;
    let filling = rest.iter().take_while(|&&byte| byte == 0xFF).count();
    rest[filling..].strip_prefix(&[0]).filter(|_| filling >= LEAST_FILLING).map(Vec::from)
}

fn deliver(cx: &mut Cx, target: &Reference, bytes: Option<Vec<u8>>) -> Value {
    let bytes = noting(cx, bytes, "error:1C880004:Provider routines::RSA lib");
    bytes.map(|bytes| assign(cx, Some(target), Str::from(bytes))).is_some().into()
}

fn run_envelope(cipher: &Cipher, encrypts: bool, key: &[u8], vector: &[u8], data: &[u8]) -> Option<Vec<u8>> {
    let mut job = Job { encrypts, pads: true, key, vector, associated: &[], tag: Vec::new() };
    (cipher.run)(&mut job, data).filter(|_| !cipher.authenticates())
}

#[builtins]
impl Functions {
    fn openssl_sign(
        cx: &mut Cx,
        data: Str,
        signature: Reference,
        private_key: &Value,
        #[default(IntOrText::Int(1))] algorithm: IntOrText,
        #[default(0)] padding: i64,
    ) -> Result<Value> {
        let Some(key) = keys::private(cx, private_key, 2, None)? else {
            return fail(cx, "Supplied key param cannot be coerced into a private key");
        };
        let Some(hash) = Hash::chosen(&algorithm) else { return fail(cx, digests::UNKNOWN) };
        if ![0, PKCS1, PSS].contains(&padding) {
            return fail(cx, "Unknown padding type");
        }
        Ok(deliver(cx, &signature, key.sign(hash, &data, padding == PSS)))
    }

    fn openssl_verify(
        cx: &mut Cx,
        data: Str,
        signature: Str,
        public_key: &Value,
        #[default(IntOrText::Int(1))] algorithm: IntOrText,
        #[default(0)] padding: i64,
    ) -> Result<Value> {
        let Some(hash) = Hash::chosen(&algorithm) else { return fail(cx, digests::UNKNOWN) };
        let Some(key) = keys::public(cx, public_key, 2)? else {
            return fail(cx, "Supplied key param cannot be coerced into a public key");
        };
        Ok(i64::from(key.verify(hash, &data, &signature, padding == PSS)).into())
    }

    fn openssl_public_encrypt(
        cx: &mut Cx,
        data: Str,
        encrypted_data: Reference,
        public_key: &Value,
        #[default(PKCS1)] padding: i64,
        digest_algo: Option<Str>,
    ) -> Result<Value> {
        let Some(key) = keys::public(cx, public_key, 2)? else {
            return fail(cx, "key parameter is not a valid public key");
        };
        Ok(deliver(cx, &encrypted_data, encrypt(&key, &data, padding, digest_algo.as_ref())))
    }

    fn openssl_private_decrypt(
        cx: &mut Cx,
        data: Str,
        decrypted_data: Reference,
        private_key: &Value,
        #[default(PKCS1)] padding: i64,
        digest_algo: Option<Str>,
    ) -> Result<Value> {
        let Some(key) = keys::private(cx, private_key, 2, None)? else {
            return fail(cx, "key parameter is not a valid private key");
        };
        Ok(deliver(cx, &decrypted_data, decrypt(&key, &data, padding, digest_algo.as_ref())))
    }

    fn openssl_private_encrypt(
        cx: &mut Cx,
        data: Str,
        encrypted_data: Reference,
        private_key: &Value,
        #[default(PKCS1)] padding: i64,
    ) -> Result<Value> {
        let bytes = match (keys::private(cx, private_key, 2, None)?, padding) {
            (None, _) => return fail(cx, "key param is not a valid private key"),
            (Some(Key::Rsa { private: Some(key), .. }), UNPADDED) => raw_private(&key, &data),
            (Some(Key::Rsa { private: Some(key), .. }), PKCS1) => {
                key.sign_with_rng(&mut OsRng, Pkcs1v15Sign::new_unprefixed(), &data).ok()
            }
            _ => None,
        };
        Ok(deliver(cx, &encrypted_data, bytes))
    }

    fn openssl_public_decrypt(
        cx: &mut Cx,
        data: Str,
        decrypted_data: Reference,
        public_key: &Value,
        #[default(PKCS1)] padding: i64,
    ) -> Result<Value> {
        let Some(key) = keys::public(cx, public_key, 2)? else {
            return fail(cx, "key parameter is not a valid public key");
        };
        Ok(deliver(cx, &decrypted_data, recover(&key, &data, padding)))
    }

    fn openssl_seal(
        cx: &mut Cx,
        data: Str,
        sealed_data: Reference,
        encrypted_keys: Reference,
        public_key: Array,
        cipher_algo: Str,
        iv: Option<Reference>,
    ) -> Result<Value> {
        if public_key.is_empty() {
            return Err(value_error(cx, 3, "must not be empty"));
        }
        let Some(cipher) = Cipher::named(&cipher_algo) else { return fail(cx, ciphers::UNKNOWN) };
        if iv.is_none() && cipher.vector_length > 0 {
            return Err(value_error(cx, 5, "cannot be null for the chosen cipher algorithm"));
        }
        let (secret, vector, mut envelopes) = (random(cipher.key_length), random(cipher.vector_length), Array::new());
        for (number, given) in (1..).zip(public_key.values()) {
            let Some(key) = keys::public(cx, &resolved(cx, given), 3)? else {
                return fail(cx, format!("Not a public key ({number}th member of pubkeys)"));
            };
            let Some(envelope) = encrypt(&key, &secret, PKCS1, None) else { return Ok(FALSE) };
            envelopes.push(Str::from(envelope));
        }
        let Some(sealed) = run_envelope(cipher, true, &secret, &vector, &data) else { return Ok(FALSE) };
        assign(cx, Some(&sealed_data), Str::new(&sealed));
        assign(cx, Some(&encrypted_keys), envelopes);
        assign(cx, iv.as_ref(), Str::from(vector));
        Ok(sealed.len().into())
    }

    fn openssl_open(
        cx: &mut Cx,
        data: Str,
        output: Reference,
        encrypted_key: Str,
        private_key: &Value,
        cipher_algo: Str,
        iv: Option<Str>,
    ) -> Result<Value> {
        let Some(key) = keys::private(cx, private_key, 3, None)? else {
            return fail(cx, "Unable to coerce parameter 4 into a private key");
        };
        let Some(cipher) = Cipher::named(&cipher_algo) else { return fail(cx, ciphers::UNKNOWN) };
        let vector = match iv.filter(|_| cipher.vector_length > 0) {
            None if cipher.vector_length > 0 => {
                return Err(value_error(cx, 5, "cannot be null for the chosen cipher algorithm"));
            }
            Some(vector) if vector.len() != cipher.vector_length => {
                return warning(cx, "IV length is invalid").map(|()| FALSE);
            }
            vector => vector.unwrap_or_default(),
        };
        let secret = decrypt(&key, &encrypted_key, PKCS1, None);
        Ok(deliver(cx, &output, secret.and_then(|secret| run_envelope(cipher, false, &secret, &vector, &data))))
    }

    fn openssl_pkey_derive(
        cx: &mut Cx,
        public_key: &Value,
        private_key: &Value,
        #[default(0)] key_length: i64,
    ) -> Result<Value> {
        let length = Some(size(cx, 2, key_length)?).filter(|&length| length > 0).unwrap_or(usize::MAX);
        let shared = match (keys::private(cx, private_key, 1, None)?, keys::public(cx, public_key, 0)?) {
            (Some(Key::Elliptic { curve, secret: Some(secret), .. }), Some(Key::Elliptic { point, .. })) => {
                (curve.agree)(&secret, &point)
            }
            _ => None,
        };
        Ok(shared.map(|bytes| Str::new(&bytes[..length.min(bytes.len())])).or_false())
    }
}
