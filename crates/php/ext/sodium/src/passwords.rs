//! Argon2. Its memory is outside the heap, as on PHP, and a program's limit does not apply to it.

use crate::{failure, positive, random, refuse, sized};
use argon2::password_hash::{PasswordHash, PasswordHasher, SaltString};
use argon2::{Algorithm, Argon2, Params, Version};
use creole_heap::{Str, Value};
use creole_php_support::{call_named, warning};
use creole_vm::{Cx, Result, builtins};

const LEAST_MEMORY: usize = 8192;

/// `index` is that of the number of passes, which the memory follows.
fn hasher(cx: &mut Cx, kind: Algorithm, password: &[u8], limits: [i64; 2], index: usize) -> Result<Argon2<'static>> {
    let (passes, memory) = (positive(cx, limits[0], index)?, positive(cx, limits[1], index + 1)?);
    if password.is_empty() {
        warning(cx, "empty password")?;
    }
    if memory < LEAST_MEMORY {
        return Err(refuse(cx, index + 1, &format!("must be greater than or equal to {LEAST_MEMORY}")));
    }
    let is_possible =
        Vec::<u8>::new().try_reserve_exact(memory).is_ok() && (kind == Algorithm::Argon2id || passes >= 3);
    let parameters = || Params::new((memory / 1024).try_into().ok()?, passes.try_into().ok()?, 1, None).ok();
    let parameters = parameters().filter(|_| is_possible).ok_or_else(|| failure(cx, "internal error"))?;
    Ok(Argon2::new(kind, Version::V0x13, parameters))
}

#[builtins]
impl Functions {
    fn sodium_crypto_pwhash(
        cx: &mut Cx,
        length: i64,
        password: Str,
        salt: Str,
        opslimit: i64,
        memlimit: i64,
        #[default(2)] algo: i64,
    ) -> Result<Str> {
        let (length, kind) = match (positive(cx, length, 0)?, algo) {
            (length, 1) => (length, Algorithm::Argon2i),
            (length, 2) => (length, Algorithm::Argon2id),
            _ => return Err(failure(cx, "unsupported password hashing algorithm")),
        };
        let hasher = hasher(cx, kind, &password, [opslimit, memlimit], 3)?;
        let salt = sized::<16>(cx, &salt, 2, "PWHASH_SALTBYTES")?;
        cx.reserve(length, 1)?;
        let mut key = vec![0; length];
        let is_done = length >= 16 && hasher.hash_password_into(&password, &salt, &mut key).is_ok();
        if is_done { Ok(key.into()) } else { Err(failure(cx, "internal error")) }
    }

    fn sodium_crypto_pwhash_str(cx: &mut Cx, password: Str, opslimit: i64, memlimit: i64) -> Result<String> {
        let (hasher, salt) = (hasher(cx, Algorithm::Argon2id, &password, [opslimit, memlimit], 1)?, random::<16>(cx)?);
        let hash =
            SaltString::encode_b64(&salt).and_then(|salt| Ok(hasher.hash_password(&password, &salt)?.to_string()));
        hash.map_err(|_| failure(cx, "internal error"))
    }

    fn sodium_crypto_pwhash_str_verify(cx: &mut Cx, hash: Str, password: Str) -> Result<Value> {
        if password.is_empty() {
            warning(cx, "empty password")?;
        }
        if hash.starts_with(b"$argon2i") {
            call_named(cx, "password_verify", &[password.into(), hash.into()])
        } else {
            Ok(false.into())
        }
    }

    fn sodium_crypto_pwhash_str_needs_rehash(password: Str, opslimit: i64, memlimit: i64) -> bool {
        let costs = |hash: PasswordHash<'_>| ["t", "m"].map(|name| hash.params.get_decimal(name).map(i64::from));
        PasswordHash::new(&password.lossy()).ok().map(costs) != Some([Some(opslimit), Some(memlimit / 1024)])
    }
}
