//! Python's native modules for binary data.

mod array;
mod ascii;
mod hashes;
mod mail;
mod packing;
mod random;
mod scrypt;
mod zlib;

use creole_python_runtime::ModuleDef;

pub static MODULES: &[&ModuleDef] = &[
    &packing::MODULE,
    &random::MODULE,
    &array::MODULE,
    &ascii::MODULE,
    &hashes::MD5,
    &hashes::SHA1,
    &hashes::SHA2,
    &hashes::SHA3,
    &hashes::BLAKE2,
    &hashes::PBKDF2,
    &scrypt::MODULE,
    &zlib::MODULE,
];
