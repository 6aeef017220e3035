//! PHP's `openssl` extension: ciphers, digests, RSA and elliptic-curve keys, and certificates.

mod certificates;
mod ciphers;
pub mod credentials;
mod curves;
mod describe;
mod digests;
mod key;
mod keys;
mod modes;
mod operations;
mod pem;

pub use certificates::{certificate_object, common_name, public_key_info};

use creole_heap::{Array, Str, Value};
use creole_io::tls::Authorities;
use creole_php_runtime::{Library, local};
use creole_php_support::{OrFalse, assign, ini, opaque, record, value_error};
use creole_vm::{Cx, Reference, Result, builtins};
use rsa::rand_core::{OsRng, RngCore};
use std::collections::VecDeque;

pub static LIBRARY: Library = Library {
    name: "openssl",
    functions: &[
        Functions::BUILTINS,
        certificates::Functions::BUILTINS,
        ciphers::Functions::BUILTINS,
        digests::Functions::BUILTINS,
        keys::Functions::BUILTINS,
        operations::Functions::BUILTINS,
    ],
    constant,
    classes: &[include_str!("classes.php")],
    native_classes: &[opaque::class::<keys::Held>(), opaque::class::<certificates::Held>()],
    ..Library::EMPTY
};

/// The release of OpenSSL whose behaviour is followed, which programs test for.
pub const VERSION: &str = "3.0.0";

creole_php_support::constants! {
    OPENSSL_VERSION_TEXT = format!("OpenSSL {VERSION} (compatible; rustls)"), OPENSSL_VERSION_NUMBER = 0x3000_0000,
    OPENSSL_ALGO_SHA1 = 1, OPENSSL_ALGO_MD5 = 2, OPENSSL_ALGO_SHA224 = 6, OPENSSL_ALGO_SHA256 = 7,
    OPENSSL_ALGO_SHA384 = 8, OPENSSL_ALGO_SHA512 = 9,
    OPENSSL_PKCS1_PADDING = operations::PKCS1, OPENSSL_NO_PADDING = operations::UNPADDED,
    OPENSSL_PKCS1_OAEP_PADDING = operations::OAEP, OPENSSL_PKCS1_PSS_PADDING = operations::PSS,
    OPENSSL_CIPHER_3DES = 4, OPENSSL_CIPHER_AES_128_CBC = 5, OPENSSL_CIPHER_AES_192_CBC = 6, OPENSSL_CIPHER_AES_256_CBC = 7,
    OPENSSL_KEYTYPE_RSA = keys::RSA, OPENSSL_KEYTYPE_DSA = 1, OPENSSL_KEYTYPE_DH = 2, OPENSSL_KEYTYPE_EC = keys::EC,
    OPENSSL_RAW_DATA = ciphers::RAW, OPENSSL_ZERO_PADDING = ciphers::UNPADDED, OPENSSL_DONT_ZERO_PAD_KEY = ciphers::EXACT_KEY,
    OPENSSL_TLSEXT_SERVER_NAME = 1, OPENSSL_DEFAULT_STREAM_CIPHERS = "ECDHE+AESGCM:ECDHE+CHACHA20",
}

#[derive(Default)]
struct Errors(VecDeque<&'static str>);

/// Keeps a failure for `openssl_error_string`.
fn note(cx: &mut Cx, error: &'static str) {
    const KEPT: usize = 15;
    let Errors(errors) = local(cx);
    if errors.len() == KEPT {
        errors.pop_front();
    }
    errors.push_back(error);
}

fn noting<T>(cx: &mut Cx, outcome: Option<T>, error: &'static str) -> Option<T> {
    if outcome.is_none() {
        note(cx, error);
    }
    outcome
}

fn random(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    OsRng.fill_bytes(&mut bytes);
    bytes
}

#[builtins]
impl Functions {
    fn openssl_error_string(cx: &mut Cx) -> Value {
        local::<Errors>(cx).0.pop_front().or_false()
    }

    fn openssl_random_pseudo_bytes(cx: &mut Cx, length: i64, strong_result: Option<Reference>) -> Result<Str> {
        if length <= 0 {
            return Err(value_error(cx, 0, "must be greater than 0"));
        }
        cx.reserve(length as usize, 1)?;
        assign(cx, strong_result.as_ref(), true);
        Ok(random(length as usize).into())
    }

    fn openssl_get_cert_locations(cx: &mut Cx) -> Array {
        record! {
            "default_cert_file" => Authorities::system_file(), "default_cert_file_env" => "SSL_CERT_FILE",
            "default_cert_dir" => "/etc/ssl/certs", "default_cert_dir_env" => "SSL_CERT_DIR",
            "default_private_dir" => "/etc/ssl/private", "default_default_cert_area" => "/etc/ssl",
            "ini_cafile" => ini::text(cx, "openssl.cafile"), "ini_capath" => ini::text(cx, "openssl.capath"),
        }
    }
}
