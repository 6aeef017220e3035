//! PHP's `hash` extension, and the standard functions for digests and passwords.

mod algorithms;
mod digests;
mod passwords;

use creole_php_runtime::Library;

pub static LIBRARY: Library = Library {
    name: "hash",
    functions: &[digests::Functions::BUILTINS, passwords::Functions::BUILTINS],
    constant,
    classes: &[include_str!("classes.php")],
    native_classes: &[creole_php_support::methods("HashContext", digests::Methods::BUILTINS, &[])],
    ..Library::EMPTY
};

creole_php_support::constants! {
    HASH_HMAC = 1, PASSWORD_DEFAULT = "2y", PASSWORD_BCRYPT = "2y", PASSWORD_BCRYPT_DEFAULT_COST = passwords::DEFAULT_COST,
    PASSWORD_ARGON2I = "argon2i", PASSWORD_ARGON2ID = "argon2id", PASSWORD_ARGON2_PROVIDER = "standard",
    PASSWORD_ARGON2_DEFAULT_MEMORY_COST = passwords::ARGON_DEFAULTS[0], PASSWORD_ARGON2_DEFAULT_TIME_COST = passwords::ARGON_DEFAULTS[1],
    PASSWORD_ARGON2_DEFAULT_THREADS = passwords::ARGON_DEFAULTS[2],
    CRYPT_SALT_LENGTH = 123, CRYPT_STD_DES = 1, CRYPT_EXT_DES = 1, CRYPT_MD5 = 1, CRYPT_BLOWFISH = 1, CRYPT_SHA256 = 1,
    CRYPT_SHA512 = 1,
}
