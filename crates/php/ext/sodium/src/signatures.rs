//! Ed25519. A secret key is the seed and then the public key, and a key pair has the public key once more.

use crate::boxes::key_in;
use crate::{failure, joined, random, sized};
use creole_heap::{Str, Value};
use creole_php_support::OrFalse;
use creole_vm::{Cx, Result, builtins};
use curve25519_dalek::edwards::CompressedEdwardsY;
use curve25519_dalek::scalar::clamp_integer;
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};

fn pair_of(seed: [u8; 32]) -> Str {
    let public = SigningKey::from_bytes(&seed).verifying_key().to_bytes();
    joined(&[&seed, &public, &public])
}

fn signer(cx: &mut Cx, secret: &[u8], index: usize) -> Result<SigningKey> {
    sized::<64>(cx, secret, index, "SIGN_SECRETKEYBYTES").map(|secret| SigningKey::from_bytes(&key_in(&secret)))
}

fn verify(public: &[u8; 32], signature: &[u8; 64], message: &[u8]) -> bool {
    VerifyingKey::from_bytes(public)
        .and_then(|key| key.verify_strict(message, &Signature::from_bytes(signature)))
        .is_ok()
}

#[builtins]
impl Functions {
    fn sodium_crypto_sign_keypair(cx: &mut Cx) -> Result<Str> {
        random(cx).map(pair_of)
    }

    fn sodium_crypto_sign_seed_keypair(cx: &mut Cx, seed: Str) -> Result<Str> {
        sized(cx, &seed, 0, "SIGN_SEEDBYTES").map(pair_of)
    }

    fn sodium_crypto_sign_keypair_from_secretkey_and_publickey(
        cx: &mut Cx,
        secret_key: Str,
        public_key: Str,
    ) -> Result<Str> {
        let secret = sized::<64>(cx, &secret_key, 0, "SIGN_SECRETKEYBYTES")?;
        Ok(joined(&[&secret, &sized::<32>(cx, &public_key, 1, "SIGN_PUBLICKEYBYTES")?]))
    }

    fn sodium_crypto_sign_secretkey(cx: &mut Cx, key_pair: Str) -> Result<Str> {
        sized::<96>(cx, &key_pair, 0, "SIGN_KEYPAIRBYTES").map(|pair| Str::new(&pair[..64]))
    }

    fn sodium_crypto_sign_publickey(cx: &mut Cx, key_pair: Str) -> Result<Str> {
        sized::<96>(cx, &key_pair, 0, "SIGN_KEYPAIRBYTES").map(|pair| Str::new(&pair[64..]))
    }

    fn sodium_crypto_sign_publickey_from_secretkey(cx: &mut Cx, secret_key: Str) -> Result<Str> {
        sized::<64>(cx, &secret_key, 0, "SIGN_SECRETKEYBYTES").map(|secret| Str::new(&secret[32..]))
    }

    fn sodium_crypto_sign(cx: &mut Cx, message: Str, secret_key: Str) -> Result<Str> {
        Ok(joined(&[&signer(cx, &secret_key, 1)?.sign(&message).to_bytes(), &message]))
    }

    fn sodium_crypto_sign_detached(cx: &mut Cx, message: Str, secret_key: Str) -> Result<Str> {
        Ok(Str::new(&signer(cx, &secret_key, 1)?.sign(&message).to_bytes()))
    }

    fn sodium_crypto_sign_open(cx: &mut Cx, signed_message: Str, public_key: Str) -> Result<Value> {
        let public = sized(cx, &public_key, 1, "SIGN_PUBLICKEYBYTES")?;
        let parts =
            signed_message.split_first_chunk().filter(|(signature, message)| verify(&public, signature, message));
        Ok(parts.map(|(_, message)| Str::new(message)).or_false())
    }

    fn sodium_crypto_sign_verify_detached(cx: &mut Cx, signature: Str, message: Str, public_key: Str) -> Result<bool> {
        let signature = sized(cx, &signature, 0, "SIGN_BYTES")?;
        Ok(verify(&sized(cx, &public_key, 2, "SIGN_PUBLICKEYBYTES")?, &signature, &message))
    }

    fn sodium_crypto_sign_ed25519_sk_to_curve25519(cx: &mut Cx, secret_key: Str) -> Result<Str> {
        Ok(Str::new(&clamp_integer(signer(cx, &secret_key, 0)?.to_scalar_bytes())))
    }

    fn sodium_crypto_sign_ed25519_pk_to_curve25519(cx: &mut Cx, public_key: Str) -> Result<Str> {
        let point = CompressedEdwardsY(sized(cx, &public_key, 0, "SIGN_PUBLICKEYBYTES")?).decompress();
        let point = point.filter(|it| !it.is_small_order() && it.is_torsion_free());
        point.map(|it| Str::new(&it.to_montgomery().0)).ok_or_else(|| failure(cx, "conversion failed"))
    }
}
