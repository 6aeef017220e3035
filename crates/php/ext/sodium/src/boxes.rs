//! Secret boxes, boxes and key exchange. A key pair is the secret key and then the public one.

use crate::hashes::blake2b;
use crate::{failure, joined, random, sized};
use creole_heap::{Array, Str, Value};
use creole_php_support::{FALSE, OrFalse, list};
use creole_vm::{Cx, Result, builtins};
use crypto_secretbox::XSalsa20Poly1305;
use crypto_secretbox::aead::{Aead, KeyInit};
use curve25519_dalek::MontgomeryPoint;
use salsa20::cipher::consts::U10;
use sha2::{Digest, Sha512};
use subtle::ConstantTimeEq;

type Key = [u8; 32];

/// The first bytes of something that is long enough.
pub fn key_in(bytes: &[u8]) -> Key {
    std::array::from_fn(|at| bytes[at])
}

fn public_of(secret: Key) -> Key {
    MontgomeryPoint::mul_base_clamped(secret).0
}

fn pair_of(secret: Key) -> Str {
    joined(&[&secret, &public_of(secret)])
}

fn split(cx: &mut Cx, pair: &[u8], index: usize, constant: &str) -> Result<[Key; 2]> {
    sized::<64>(cx, pair, index, constant).map(|pair| [key_in(&pair), key_in(&pair[32..])])
}

/// Gives nothing for a public key of small order.
fn shared([secret, public]: [Key; 2]) -> Option<Key> {
    Some(MontgomeryPoint(public).mul_clamped(secret).0).filter(|point| !bool::from(point.ct_eq(&[0; 32])))
}

fn box_key(keys: [Key; 2]) -> Option<Key> {
    shared(keys).map(|point| salsa20::hsalsa::<U10>(&point.into(), &Default::default()).into())
}

fn close(cx: &mut Cx, key: Option<Key>, nonce: &[u8], message: &[u8]) -> Result<Str> {
    let closed = key.and_then(|key| XSalsa20Poly1305::new(&key.into()).encrypt(nonce.into(), message).ok());
    closed.map(Str::from).ok_or_else(|| failure(cx, "internal error"))
}

fn open(key: Option<Key>, nonce: &[u8], closed: &[u8]) -> Value {
    key.and_then(|key| XSalsa20Poly1305::new(&key.into()).decrypt(nonce.into(), closed).ok()).map(Str::from).or_false()
}

/// The keys for receiving and for sending.
fn session_keys(cx: &mut Cx, pair: &[u8], other: &[u8], is_client: bool) -> Result<Array> {
    let ([secret, own], other) = (split(cx, pair, 0, "KX_KEYPAIRBYTES")?, sized(cx, other, 1, "KX_PUBLICKEYBYTES")?);
    let point = shared([secret, other]).ok_or_else(|| failure(cx, "internal error"))?;
    let both = blake2b(64, &if is_client { [point, own, other] } else { [point, other, own] }.concat());
    let [first, second] = [&both[..32], &both[32..]].map(Str::new);
    Ok(if is_client { list![first, second] } else { list![second, first] })
}

#[builtins]
impl Functions {
    fn sodium_crypto_secretbox(cx: &mut Cx, message: Str, nonce: Str, key: Str) -> Result<Str> {
        let nonce = sized::<24>(cx, &nonce, 1, "SECRETBOX_NONCEBYTES")?;
        sized(cx, &key, 2, "SECRETBOX_KEYBYTES").and_then(|key| close(cx, Some(key), &nonce, &message))
    }

    fn sodium_crypto_secretbox_open(cx: &mut Cx, ciphertext: Str, nonce: Str, key: Str) -> Result<Value> {
        let nonce = sized::<24>(cx, &nonce, 1, "SECRETBOX_NONCEBYTES")?;
        Ok(open(Some(sized(cx, &key, 2, "SECRETBOX_KEYBYTES")?), &nonce, &ciphertext))
    }

    fn sodium_crypto_box(cx: &mut Cx, message: Str, nonce: Str, key_pair: Str) -> Result<Str> {
        let nonce = sized::<24>(cx, &nonce, 1, "BOX_NONCEBYTES")?;
        split(cx, &key_pair, 2, "BOX_KEYPAIRBYTES").and_then(|keys| close(cx, box_key(keys), &nonce, &message))
    }

    fn sodium_crypto_box_open(cx: &mut Cx, ciphertext: Str, nonce: Str, key_pair: Str) -> Result<Value> {
        let nonce = sized::<24>(cx, &nonce, 1, "BOX_NONCEBYTES")?;
        Ok(open(box_key(split(cx, &key_pair, 2, "BOX_KEYPAIRBYTES")?), &nonce, &ciphertext))
    }

    fn sodium_crypto_box_seal(cx: &mut Cx, message: Str, public_key: Str) -> Result<Str> {
        let (other, secret) = (sized(cx, &public_key, 1, "BOX_PUBLICKEYBYTES")?, random(cx)?);
        let own = public_of(secret);
        Ok(joined(&[&own, &close(cx, box_key([secret, other]), &blake2b(24, &[own, other].concat()), &message)?]))
    }

    fn sodium_crypto_box_seal_open(cx: &mut Cx, ciphertext: Str, key_pair: Str) -> Result<Value> {
        let [secret, own] = split(cx, &key_pair, 1, "BOX_KEYPAIRBYTES")?;
        let Some((&other, closed)) = ciphertext.split_first_chunk() else { return Ok(FALSE) };
        Ok(open(box_key([secret, other]), &blake2b(24, &[other, own].concat()), closed))
    }

    #[name("sodium_crypto_box_keypair")]
    #[name("sodium_crypto_kx_keypair")]
    fn keypair(cx: &mut Cx) -> Result<Str> {
        random(cx).map(pair_of)
    }

    fn sodium_crypto_box_seed_keypair(cx: &mut Cx, seed: Str) -> Result<Str> {
        sized::<32>(cx, &seed, 0, "BOX_SEEDBYTES").map(|seed| pair_of(key_in(&Sha512::digest(seed))))
    }

    fn sodium_crypto_box_keypair_from_secretkey_and_publickey(
        cx: &mut Cx,
        secret_key: Str,
        public_key: Str,
    ) -> Result<Str> {
        let secret = sized::<32>(cx, &secret_key, 0, "BOX_SECRETKEYBYTES")?;
        Ok(joined(&[&secret, &sized::<32>(cx, &public_key, 1, "BOX_PUBLICKEYBYTES")?]))
    }

    fn sodium_crypto_box_secretkey(cx: &mut Cx, key_pair: Str) -> Result<Str> {
        split(cx, &key_pair, 0, "BOX_KEYPAIRBYTES").map(|[secret, _]| Str::new(&secret))
    }

    fn sodium_crypto_box_publickey(cx: &mut Cx, key_pair: Str) -> Result<Str> {
        split(cx, &key_pair, 0, "BOX_KEYPAIRBYTES").map(|[_, public]| Str::new(&public))
    }

    #[name("sodium_crypto_box_publickey_from_secretkey")]
    #[name("sodium_crypto_scalarmult_base")]
    fn publickey_from_secretkey(cx: &mut Cx, secret_key: Str) -> Result<Str> {
        sized(cx, &secret_key, 0, "BOX_SECRETKEYBYTES").map(|secret| Str::new(&public_of(secret)))
    }

    fn sodium_crypto_scalarmult(cx: &mut Cx, n: Str, p: Str) -> Result<Str> {
        let keys = [sized(cx, &n, 0, "SCALARMULT_SCALARBYTES")?, sized(cx, &p, 1, "SCALARMULT_BYTES")?];
        shared(keys).map(|point| Str::new(&point)).ok_or_else(|| failure(cx, "internal error"))
    }

    fn sodium_crypto_kx_seed_keypair(cx: &mut Cx, seed: Str) -> Result<Str> {
        sized::<32>(cx, &seed, 0, "KX_SEEDBYTES").map(|seed| pair_of(key_in(&blake2b(32, &seed))))
    }

    fn sodium_crypto_kx_secretkey(cx: &mut Cx, key_pair: Str) -> Result<Str> {
        split(cx, &key_pair, 0, "KX_KEYPAIRBYTES").map(|[secret, _]| Str::new(&secret))
    }

    fn sodium_crypto_kx_publickey(cx: &mut Cx, key_pair: Str) -> Result<Str> {
        split(cx, &key_pair, 0, "KX_KEYPAIRBYTES").map(|[_, public]| Str::new(&public))
    }

    fn sodium_crypto_kx_client_session_keys(cx: &mut Cx, client_key_pair: Str, server_key: Str) -> Result<Array> {
        session_keys(cx, &client_key_pair, &server_key, true)
    }

    fn sodium_crypto_kx_server_session_keys(cx: &mut Cx, server_key_pair: Str, client_key: Str) -> Result<Array> {
        session_keys(cx, &server_key_pair, &client_key, false)
    }
}
