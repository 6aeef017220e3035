//! Digests, and those that signatures may use.

use creole_heap::{Array, Str, Value};
use creole_php_support::{IntOrText, call_named, fail, value_error};
use creole_vm::{Cx, Result, builtins};
use rsa::pkcs8::AssociatedOid;
use rsa::{Oaep, Pkcs1v15Sign, Pss};
use sha2::digest::{Digest, DynDigest};

const NAMES: [&str; 15] = [
    "md4",
    "md5",
    "ripemd160",
    "sha1",
    "sha224",
    "sha256",
    "sha3-224",
    "sha3-256",
    "sha3-384",
    "sha3-512",
    "sha384",
    "sha512",
    "sha512-224",
    "sha512-256",
    "whirlpool",
];

pub const UNKNOWN: &str = "Unknown digest algorithm";

/// A digest's usual name, from any of its others.
fn usual(name: &[u8]) -> Option<&'static str> {
    let name = String::from_utf8_lossy(name).to_ascii_lowercase();
    let name = name.trim_start_matches("rsa-").trim_start_matches("ecdsa-with-").trim_end_matches("withrsaencryption");
    let name = name.replace("sha-", "sha").replace("sha2-", "sha").replace('/', "-");
    NAMES.into_iter().find(|own| *own == name)
}

/// What the `hash` extension calls it.
fn algorithm(name: &[u8]) -> Option<Value> {
    usual(name).map(|name| name.replace("sha512-", "sha512/").into())
}

pub struct Hash {
    name: &'static str,
    number: i64,
    pub of: fn(&[u8]) -> Vec<u8>,
    pub pkcs1: fn() -> Pkcs1v15Sign,
    /// Takes the length of the salt.
    pub pss: fn(usize) -> Pss,
    pub oaep: fn() -> Oaep,
}

const fn hash<D: Digest + DynDigest + AssociatedOid + Send + Sync + 'static>(name: &'static str, number: i64) -> Hash {
    let of = |data: &[u8]| D::digest(data).to_vec();
    Hash { name, number, of, pkcs1: Pkcs1v15Sign::new::<D>, pss: Pss::new_with_salt::<D>, oaep: Oaep::new::<D> }
}

static HASHES: [Hash; 6] = [
    hash::<sha1::Sha1>("sha1", 1),
    hash::<md5::Md5>("md5", 2),
    hash::<sha2::Sha224>("sha224", 6),
    hash::<sha2::Sha256>("sha256", 7),
    hash::<sha2::Sha384>("sha384", 8),
    hash::<sha2::Sha512>("sha512", 9),
];

impl Hash {
    pub fn named(name: &[u8]) -> Option<&'static Self> {
        usual(name).and_then(|name| HASHES.iter().find(|it| it.name == name))
    }

    pub fn chosen(given: &IntOrText) -> Option<&'static Self> {
        match given {
            IntOrText::Int(number) => HASHES.iter().find(|it| it.number == *number),
            IntOrText::Text(name) => Self::named(name),
        }
    }
}

#[builtins]
impl Functions {
    fn openssl_get_md_methods(#[default(false)] _aliases: bool) -> Array {
        NAMES.into_iter().collect()
    }

    pub fn openssl_digest(cx: &mut Cx, data: Str, digest_algo: Str, #[default(false)] binary: bool) -> Result<Value> {
        let Some(name) = algorithm(&digest_algo) else { return fail(cx, UNKNOWN) };
        call_named(cx, "hash", &[name, data.into(), binary.into()])
    }

    fn openssl_pbkdf2(
        cx: &mut Cx,
        password: Str,
        salt: Str,
        key_length: i64,
        iterations: i64,
        #[default(Str::from("sha1"))] digest_algo: Str,
    ) -> Result<Value> {
        if key_length <= 0 {
            return Err(value_error(cx, 2, "must be greater than 0"));
        }
        let Some(name) = algorithm(&digest_algo) else { return fail(cx, UNKNOWN) };
        if iterations <= 0 {
            return Ok(false.into());
        }
        let arguments = [name, password.into(), salt.into(), iterations.into(), key_length.into(), true.into()];
        call_named(cx, "hash_pbkdf2", &arguments)
    }
}
