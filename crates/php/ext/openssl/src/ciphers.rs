//! `openssl_encrypt` and `openssl_decrypt`.

use crate::modes::{CIPHERS, Cipher, Job};
use crate::noting;
use creole_heap::{Array, Str, Value};
use creole_php_support::{FALSE, OrFalse, assign, call_named, fail, value_error, warning};
use creole_vm::{Cx, Reference, Result, builtins};

pub const RAW: i64 = 1;
pub const UNPADDED: i64 = 2;
pub const EXACT_KEY: i64 = 4;

pub const UNKNOWN: &str = "Unknown cipher algorithm";

/// Gives the key and the vector the cipher's lengths, with PHP's warnings.
fn fit(cx: &mut Cx, cipher: &Cipher, key: &[u8], vector: &[u8], options: i64) -> Result<Option<[Vec<u8>; 2]>> {
    let (given, wanted) = (vector.len(), cipher.vector_length);
    let (mut key, mut vector) = (key.to_vec(), vector.to_vec());
    if cipher.authenticates() && given != wanted && !(cipher.is_gcm() && (1..=128).contains(&given)) {
        return warning(cx, "Setting of IV length for AEAD mode failed").map(|()| None);
    } else if !cipher.authenticates() {
        if given > wanted {
            let complaint =
                format!("is {given} bytes long which is longer than the {wanted} expected by selected cipher");
            warning(cx, format!("IV passed {complaint}, truncating"))?;
        } else if (1..wanted).contains(&given) {
            let complaint = format!("is only {given} bytes long, cipher expects an IV of precisely {wanted} bytes");
            warning(cx, format!("IV passed {complaint}, padding with \\0"))?;
        }
        vector.resize(wanted, 0);
    }
    if key.len() < cipher.key_length && options & EXACT_KEY != 0 {
        return warning(cx, "Key length cannot be set for the cipher algorithm").map(|()| None);
    }
    key.resize(cipher.key_length, 0);
    Ok(Some([key, vector]))
}

fn measure(cx: &mut Cx, name: &Str, length: fn(&Cipher) -> usize) -> Result<Value> {
    if name.is_empty() {
        return Err(value_error(cx, 0, "must not be empty"));
    }
    Cipher::named(name).map_or_else(|| fail(cx, UNKNOWN), |cipher| Ok(length(cipher).into()))
}

#[builtins]
impl Functions {
    fn openssl_get_cipher_methods(#[default(false)] _aliases: bool) -> Array {
        CIPHERS.iter().map(|it| it.name).collect()
    }

    fn openssl_cipher_iv_length(cx: &mut Cx, cipher_algo: Str) -> Result<Value> {
        measure(cx, &cipher_algo, |it| it.vector_length)
    }

    fn openssl_cipher_key_length(cx: &mut Cx, cipher_algo: Str) -> Result<Value> {
        measure(cx, &cipher_algo, |it| it.key_length)
    }

    fn openssl_encrypt(
        cx: &mut Cx,
        data: Str,
        cipher_algo: Str,
        passphrase: Str,
        #[default(0)] options: i64,
        #[default(Str::empty())] iv: Str,
        tag: Option<Reference>,
        #[default(Str::empty())] aad: Str,
        #[default(16)] tag_length: i64,
    ) -> Result<Value> {
        let Some(cipher) = Cipher::named(&cipher_algo) else { return fail(cx, UNKNOWN) };
        if iv.is_empty() && cipher.vector_length > 0 && !cipher.authenticates() {
            warning(cx, "Using an empty Initialization Vector (iv) is potentially insecure and not recommended")?;
        }
        let Some([key, vector]) = &fit(cx, cipher, &passphrase, &iv, options)? else { return Ok(FALSE) };
        cx.reserve(data.len(), 1)?;
        let mut job = Job { encrypts: true, pads: options & UNPADDED == 0, key, vector, associated: &aad, tag: vec![] };
        let error = "error:1C80006B:Provider routines::wrong final block length";
        let Some(output) = noting(cx, (cipher.run)(&mut job, &data), error) else { return Ok(FALSE) };
        match job.tag.get(..tag_length as usize).filter(|made| !made.is_empty()) {
            _ if !cipher.authenticates() => assign(cx, tag.as_ref(), ()),
            _ if tag.is_none() => return fail(cx, "A tag should be provided when using AEAD mode"),
            Some(made) => assign(cx, tag.as_ref(), Str::new(made)),
            None => return fail(cx, "Retrieving verification tag failed"),
        }
        let output = Str::from(output).into();
        if options & RAW != 0 { Ok(output) } else { call_named(cx, "base64_encode", &[output]) }
    }

    fn openssl_decrypt(
        cx: &mut Cx,
        data: Str,
        cipher_algo: Str,
        passphrase: Str,
        #[default(0)] options: i64,
        #[default(Str::empty())] iv: Str,
        tag: Option<Str>,
        #[default(Str::empty())] aad: Str,
    ) -> Result<Value> {
        if cipher_algo.is_empty() {
            return Err(value_error(cx, 1, "must not be empty"));
        }
        let Some(cipher) = Cipher::named(&cipher_algo) else { return fail(cx, UNKNOWN) };
        let data = if options & RAW != 0 { data.into() } else { call_named(cx, "base64_decode", &[data.into()])? };
        let Some(data) = data.as_str() else { return fail(cx, "Failed to base64 decode the input") };
        let Some([key, vector]) = &fit(cx, cipher, &passphrase, &iv, options)? else { return Ok(FALSE) };
        let tag = tag.unwrap_or_default().to_vec();
        if !tag.is_empty() && !cipher.authenticates() {
            warning(cx, "The tag is being ignored because the cipher method does not support AEAD")?;
        }
        cx.reserve(data.len(), 1)?;
        let mut job = Job { encrypts: false, pads: options & UNPADDED == 0, key, vector, associated: &aad, tag };
        let output = noting(cx, (cipher.run)(&mut job, data), "error:1C800064:Provider routines::bad decrypt");
        Ok(output.map(Str::from).or_false())
    }
}
