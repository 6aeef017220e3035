//! `OpenSSLAsymmetricKey`: making, loading and showing keys.

use crate::curves::{CURVES, Curve, widened};
use crate::key::{Key, MOST_RSA_BITS};
use crate::{certificates, noting, pem};
use creole_heap::{Array, Str, Trace, Untraced, Value};
use creole_php_runtime::{arrays, convert, names, throw};
use creole_php_support::opaque::{Handle, Opaque};
use creole_php_support::{OrFalse, Path, assign, deprecated_function, element, record, resolved, warning};
use creole_vm::{Cx, Reference, Result, builtins};
use rsa::rand_core::OsRng;
use rsa::traits::{PrivateKeyParts, PublicKeyParts};
use rsa::{BigUint, RsaPrivateKey};

pub const RSA: i64 = 0;
pub const EC: i64 = 3;

const UNREADABLE: &str = "error:1E08010C:DECODER routines::unsupported";

#[derive(Default, Trace)]
pub struct Held(Untraced<Option<Key>>);

impl Opaque for Held {
    const CLASS: &'static str = "OpenSSLAsymmetricKey";
}

fn object(cx: &mut Cx, key: Option<Key>) -> Value {
    key.map(|key| Handle::new(cx, Held(Untraced(Some(key))))).or_false()
}

/// An argument that is a key, a certificate, PEM text, a file of it, or one of those with a passphrase.
fn argument(cx: &mut Cx, given: &Value, index: usize, passphrase: Option<Str>) -> Result<Option<Key>> {
    if let Some(pair) = arrays::as_array(cx, given)? {
        let [Some(inner), Some(own)] = [0, 1].map(|at| pair.get(at).map(|it| resolved(cx, it))) else {
            throw!(cx, "ValueError", "Key array must be of the form array(0 => key, 1 => phrase)")
        };
        let own = convert::to_string(cx, &own)?;
        return if arrays::is_array(&inner) { Ok(None) } else { argument(cx, &inner, index, passphrase.map(|_| own)) };
    } else if let Some(held) = given.payload::<Held>() {
        return Ok((*held.0).clone());
    } else if let Some(held) = given.payload::<certificates::Held>() {
        return Ok(crate::public_key_info(&held.0).and_then(|der| Key::of_public_der(&der)));
    } else if convert::string_of(given).is_none() && !names::is_instance(given, "Stringable") {
        return Ok(None);
    }
    let text = convert::to_string(cx, given).and_then(|text| pem::load(cx, &text, index))?;
    let key = passphrase.map_or_else(|| Key::read_public(&text), |passphrase| Key::read_private(&text, &passphrase));
    Ok(noting(cx, key, UNREADABLE))
}

pub fn public(cx: &mut Cx, given: &Value, index: usize) -> Result<Option<Key>> {
    match argument(cx, given, index, None)? {
        Some(key) if key.is_private() => {
            warning(cx, "Don't know how to get public key from this private key").map(|()| None)
        }
        key => Ok(key),
    }
}

pub fn private(cx: &mut Cx, given: &Value, index: usize, passphrase: Option<Str>) -> Result<Option<Key>> {
    match argument(cx, given, index, Some(passphrase.unwrap_or_default()))? {
        Some(key) if !key.is_private() && given.payload::<Held>().is_some() => {
            warning(cx, "Supplied key param is a public key").map(|()| None)
        }
        key => Ok(key.filter(Key::is_private)),
    }
}

fn text(cx: &Cx, options: &Array, name: &str) -> Option<Str> {
    element(cx, options, name)?.as_str().cloned()
}

fn curve(cx: &mut Cx, options: &Array) -> Result<Option<&'static Curve>> {
    let Some(name) = text(cx, options, "curve_name") else {
        return warning(cx, "Missing configuration value: \"curve_name\" not set").map(|()| None);
    };
    match CURVES.iter().find(|it| name == it.name) {
        None => warning(cx, format!("Unknown elliptic curve (short) name {name}")).map(|()| None),
        found => Ok(found),
    }
}

fn rsa_from_parts(cx: &Cx, parts: &Array) -> Option<Key> {
    let number = |name| text(cx, parts, name).map(|bytes| BigUint::from_bytes_be(&bytes));
    let fits = |number: &BigUint| (2..=MOST_RSA_BITS).contains(&number.bits());
    let [modulus, exponent, secret, p, q] = ["n", "e", "d", "p", "q"].map(|name| number(name).filter(fits));
    let primes = p.zip(q).map_or(Vec::new(), |(p, q)| vec![p, q]);
    RsaPrivateKey::from_components(modulus?, exponent?, secret?, primes).ok().map(Key::of_rsa)
}

fn elliptic_from_parts(cx: &Cx, curve: &'static Curve, parts: &Array) -> Option<Key> {
    let length = curve.bits.div_ceil(8);
    let number = |name| text(cx, parts, name).filter(|it| it.len() <= length).map(|bytes| widened(&bytes, length));
    match ["d", "x", "y"].map(number) {
        [Some(secret), ..] => Key::of_secret(curve, secret),
        [_, Some(x), Some(y)] => Key::of_public_der(&(curve.write_point)(&[vec![4], x, y].concat())?),
        _ => Key::of_secret(curve, (curve.generate)()),
    }
}

fn generate(cx: &mut Cx, options: &Array) -> Result<Option<Key>> {
    const FEWEST_BITS: i64 = 384;
    let part = |cx: &Cx, name| element(cx, options, name).and_then(|it| it.as_array().cloned());
    let number = |cx: &Cx, name| element(cx, options, name).and_then(|it| it.as_int());
    if let Some(parts) = part(cx, "rsa") {
        return Ok(rsa_from_parts(cx, &parts));
    } else if let Some(parts) = part(cx, "ec") {
        return Ok(curve(cx, &parts)?.and_then(|curve| elliptic_from_parts(cx, curve, &parts)));
    }
    let is_other = ["dsa", "dh", "x25519", "ed25519", "x448", "ed448"].into_iter().any(|it| part(cx, it).is_some());
    match (number(cx, "private_key_type").unwrap_or(RSA), number(cx, "private_key_bits").unwrap_or(2048)) {
        (EC, _) if !is_other => Ok(curve(cx, options)?.and_then(|curve| Key::of_secret(curve, (curve.generate)()))),
        (RSA, bits @ ..FEWEST_BITS) => {
            let complaint = format!("Private key length must be at least {FEWEST_BITS} bits, configured to {bits}");
            warning(cx, complaint).map(|()| None)
        }
        (RSA, bits) if !is_other => {
            let made = Some(bits as usize).filter(|&bits| bits <= MOST_RSA_BITS);
            Ok(made.and_then(|bits| RsaPrivateKey::new(&mut OsRng, bits).ok()).map(Key::of_rsa))
        }
        _ => warning(cx, "Unsupported private key type").map(|()| None),
    }
}

fn details(key: &Key) -> Option<Array> {
    let bytes = |number: &BigUint| Str::from(number.to_bytes_be());
    let (bits, name, kind, parts) = match key {
        Key::Rsa { public, private } => {
            let mut parts = record! {"n" => bytes(public.n()), "e" => bytes(public.e())};
            if let Some(own) = private {
                let [p, q] = own.primes().first_chunk()?;
                let secrets = [own.d(), p, q, own.dp()?, own.dq()?, &own.crt_coefficient()?];
                let names = ["d", "p", "q", "dmp1", "dmq1", "iqmp"];
                names.into_iter().zip(secrets).for_each(|(name, number)| parts.put(name, bytes(number)));
            }
            (public.n().bits(), "rsa", RSA, parts)
        }
        Key::Elliptic { curve, point, secret } => {
            let mut parts = record! {"curve_name" => curve.name, "curve_oid" => curve.identifier};
            let numbers = point[1..].chunks(point.len() / 2).chain(secret.as_deref()).map(BigUint::from_bytes_be);
            ["x", "y", "d"].into_iter().zip(numbers).for_each(|(name, number)| parts.put(name, bytes(&number)));
            (curve.bits, "ec", EC, parts)
        }
    };
    Some(
        record! {"bits" => bits, "key" => pem::encode("PUBLIC KEY", &key.public_der()?), name => parts, "type" => kind},
    )
}

fn export(cx: &mut Cx, key: &Value, passphrase: Option<Str>, options: Option<Array>) -> Result<Option<String>> {
    let Some(key) = private(cx, key, 0, passphrase.clone())? else {
        return warning(cx, "Cannot get key from parameter 1").map(|()| None);
    };
    let locks = options.and_then(|it| element(cx, &it, "encrypt_key")).is_none_or(|it| it.as_bool() == Some(true));
    Ok(key.write_private(&passphrase.filter(|_| locks).unwrap_or_default()))
}

#[builtins]
impl Functions {
    fn openssl_get_curve_names() -> Array {
        CURVES.iter().map(|it| it.name).collect()
    }

    fn openssl_pkey_new(cx: &mut Cx, options: Option<Array>) -> Result<Value> {
        generate(cx, &options.unwrap_or_default()).map(|key| object(cx, key))
    }

    #[name("openssl_pkey_get_public")]
    #[name("openssl_get_publickey")]
    fn openssl_pkey_get_public(cx: &mut Cx, public_key: &Value) -> Result<Value> {
        public(cx, public_key, 0).map(|key| object(cx, key))
    }

    #[name("openssl_pkey_get_private")]
    #[name("openssl_get_privatekey")]
    fn openssl_pkey_get_private(cx: &mut Cx, private_key: &Value, passphrase: Option<Str>) -> Result<Value> {
        private(cx, private_key, 0, passphrase).map(|key| object(cx, key))
    }

    #[name("openssl_pkey_free")]
    #[name("openssl_free_key")]
    fn openssl_pkey_free(cx: &mut Cx, _key: Handle<Held>) -> Result<()> {
        deprecated_function(cx, "8.0, as OpenSSLAsymmetricKey objects are freed automatically")
    }

    fn openssl_pkey_get_details(key: Handle<Held>) -> Value {
        key.0.0.as_ref().and_then(details).or_false()
    }

    fn openssl_pkey_export(
        cx: &mut Cx,
        key: &Value,
        output: Reference,
        passphrase: Option<Str>,
        options: Option<Array>,
    ) -> Result<bool> {
        Ok(export(cx, key, passphrase, options)?.map(|text| assign(cx, Some(&output), text)).is_some())
    }

    fn openssl_pkey_export_to_file(
        cx: &mut Cx,
        key: &Value,
        output_filename: Path,
        passphrase: Option<Str>,
        options: Option<Array>,
    ) -> Result<bool> {
        export(cx, key, passphrase, options)?.map_or(Ok(false), |text| pem::save(cx, &output_filename, &text))
    }
}
