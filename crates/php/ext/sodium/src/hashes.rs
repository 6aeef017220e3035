//! Hashes, authentication codes and derived keys.

use crate::{failure, random, referenced, refuse, sized};
use blake2b_simd::{Params, State};
use creole_heap::Str;
use creole_php_runtime::local;
use creole_php_support::assign;
use creole_vm::{Cx, Reference, Result, builtins};
use hmac::{Hmac, Mac};
use siphasher::sip::SipHasher24;
use std::collections::HashMap;
use subtle::ConstantTimeEq;

const LENGTHS: std::ops::RangeInclusive<i64> = 16..=64;

/// The hashes in progress. The program holds a random name for each, which changes with every use.
#[derive(Default)]
struct Unfinished(HashMap<Vec<u8>, State>);

pub fn blake2b(length: usize, message: &[u8]) -> Vec<u8> {
    Params::new().hash_length(length).hash(message).as_bytes().into()
}

fn start(cx: &mut Cx, key: &[u8], length: i64) -> Result<State> {
    if !LENGTHS.contains(&length) {
        return Err(failure(cx, "unsupported output length"));
    } else if !key.is_empty() && !LENGTHS.contains(&(key.len() as i64)) {
        return Err(failure(cx, "unsupported key length"));
    }
    Ok(Params::new().hash_length(length as usize).key(key).to_state())
}

fn keep(cx: &mut Cx, state: State) -> Result<Str> {
    let name = random::<32>(cx)?;
    local::<Unfinished>(cx).0.insert(name.into(), state);
    Ok(Str::new(&name))
}

fn resume(cx: &mut Cx, variable: &Reference) -> Result<State> {
    let name = referenced(cx, variable)?;
    local::<Unfinished>(cx).0.remove(&name[..]).ok_or_else(|| failure(cx, "incorrect state length"))
}

fn authenticate(cx: &mut Cx, message: &[u8], key: &[u8], index: usize) -> Result<Str> {
    let key = sized::<32>(cx, key, index, "AUTH_KEYBYTES")?;
    let state = Hmac::<sha2::Sha512>::new_from_slice(&key).map_err(|_| failure(cx, "internal error"))?;
    Ok(Str::new(&state.chain_update(message).finalize().into_bytes()[..32]))
}

#[builtins]
impl Functions {
    fn sodium_crypto_generichash(
        cx: &mut Cx,
        message: Str,
        #[default(Str::empty())] key: Str,
        #[default(32)] length: i64,
    ) -> Result<Str> {
        Ok(Str::new(start(cx, &key, length)?.update(&message).finalize().as_bytes()))
    }

    fn sodium_crypto_generichash_init(
        cx: &mut Cx,
        #[default(Str::empty())] key: Str,
        #[default(32)] length: i64,
    ) -> Result<Str> {
        start(cx, &key, length).and_then(|state| keep(cx, state))
    }

    fn sodium_crypto_generichash_update(cx: &mut Cx, state: Reference, message: Str) -> Result<bool> {
        let mut own = resume(cx, &state)?;
        own.update(&message);
        keep(cx, own).map(|name| assign(cx, Some(&state), name)).map(|()| true)
    }

    fn sodium_crypto_generichash_final(cx: &mut Cx, state: Reference, #[default(32)] length: i64) -> Result<Str> {
        let hash = resume(cx, &state)?.finalize();
        let wanted = hash.as_bytes().get(..length as usize).filter(|_| LENGTHS.contains(&length));
        wanted.map(Str::new).ok_or_else(|| failure(cx, "unsupported output length"))
    }

    fn sodium_crypto_shorthash(cx: &mut Cx, message: Str, key: Str) -> Result<Str> {
        let key = sized(cx, &key, 1, "SHORTHASH_KEYBYTES")?;
        Ok(Str::new(&SipHasher24::new_with_key(&key).hash(&message).to_le_bytes()))
    }

    fn sodium_crypto_auth(cx: &mut Cx, message: Str, key: Str) -> Result<Str> {
        authenticate(cx, &message, &key, 1)
    }

    fn sodium_crypto_auth_verify(cx: &mut Cx, mac: Str, message: Str, key: Str) -> Result<bool> {
        let own = authenticate(cx, &message, &key, 2)?;
        Ok(sized::<32>(cx, &mac, 0, "AUTH_BYTES")?.ct_eq(&own).into())
    }

    fn sodium_crypto_kdf_derive_from_key(
        cx: &mut Cx,
        subkey_length: i64,
        subkey_id: i64,
        context: Str,
        key: Str,
    ) -> Result<Str> {
        match (subkey_length, subkey_id) {
            (..16, _) => return Err(refuse(cx, 0, "must be greater than or equal to SODIUM_CRYPTO_KDF_BYTES_MIN")),
            (65.., _) => return Err(refuse(cx, 0, "must be less than or equal to SODIUM_CRYPTO_KDF_BYTES_MAX")),
            (_, ..0) => return Err(refuse(cx, 1, "must be greater than or equal to 0")),
            _ => {}
        }
        let (context, key) =
            (sized::<8>(cx, &context, 2, "KDF_CONTEXTBYTES")?, sized::<32>(cx, &key, 3, "KDF_KEYBYTES")?);
        let mut parameters = Params::new();
        parameters.hash_length(subkey_length as usize).key(&key).salt(&subkey_id.to_le_bytes()).personal(&context);
        Ok(Str::new(parameters.hash(b"").as_bytes()))
    }
}
