//! `OpenSSLCertificate`.

use crate::digests::{self, Hash};
use crate::{describe, keys, noting, pem};
use creole_heap::{Str, Trace, Untraced, Value};
use creole_php_runtime::{convert, names};
use creole_php_support::opaque::{Handle, Opaque};
use creole_php_support::{FALSE, OrFalse, Path, assign, deprecated_function, fail, type_error};
use creole_vm::{Cx, FromArg, Reference, Result, builtins};
use x509_cert::Certificate;
use x509_cert::der::{Decode, Encode};

const UNREADABLE: &str = "X.509 Certificate cannot be retrieved";

#[derive(Default, Trace)]
pub struct Held(pub Untraced<Vec<u8>>);

impl Opaque for Held {
    const CLASS: &'static str = "OpenSSLCertificate";
}

pub fn certificate_object(cx: &mut Cx, der: &[u8]) -> Value {
    Handle::new(cx, Held(Untraced(der.into()))).into()
}

pub fn public_key_info(der: &[u8]) -> Option<Vec<u8>> {
    Certificate::from_der(der).ok()?.tbs_certificate.subject_public_key_info.to_der().ok()
}

pub fn common_name(der: &[u8]) -> Option<String> {
    let subject = Certificate::from_der(der).ok()?.tbs_certificate.subject;
    describe::attributes(&subject, true).find(|(name, _)| name == "CN").map(|(_, text)| text)
}

/// A parameter that is a certificate, its PEM text or a file of that. It has the bytes too, if it can be read.
struct Given(Option<(Certificate, Vec<u8>)>);

impl FromArg<'_> for Given {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        let is_refused =
            value.as_array().is_some() || (convert::is_object(value) && !names::is_instance(value, "Stringable"));
        let der = match value.payload::<Held>() {
            Some(held) => Some(held.0.to_vec()),
            None if is_refused => return Err(type_error(cx, index, "OpenSSLCertificate|string", value)),
            None => {
                let text = Str::from_arg(cx, value, index).and_then(|text| pem::load(cx, &text, index))?;
                pem::blocks(&text).into_iter().find(|(label, _)| label.ends_with("CERTIFICATE")).map(|(_, der)| der)
            }
        };
        let read = der.and_then(|der| Some((Certificate::from_der(&der).ok()?, der)));
        Ok(Self(noting(cx, read, "error:0480006C:PEM routines::no start line")))
    }
}

#[builtins]
impl Functions {
    fn openssl_x509_read(cx: &mut Cx, certificate: Given) -> Result<Value> {
        let Some((_, der)) = certificate.0 else { return fail(cx, UNREADABLE) };
        Ok(certificate_object(cx, &der))
    }

    fn openssl_x509_free(cx: &mut Cx, _certificate: Handle<Held>) -> Result<()> {
        deprecated_function(cx, "8.0, as OpenSSLCertificate objects are freed automatically")
    }

    fn openssl_x509_parse(certificate: Given, #[default(true)] short_names: bool) -> Value {
        certificate.0.and_then(|(parsed, _)| describe::certificate(&parsed, short_names)).or_false()
    }

    fn openssl_x509_fingerprint(
        cx: &mut Cx,
        certificate: Given,
        #[default(Str::from("sha1"))] digest_algo: Str,
        #[default(false)] binary: bool,
    ) -> Result<Value> {
        let Some((_, der)) = certificate.0 else { return fail(cx, UNREADABLE) };
        digests::Functions::openssl_digest(cx, der.into(), digest_algo, binary)
    }

    fn openssl_x509_export(
        cx: &mut Cx,
        certificate: Given,
        output: Reference,
        #[default(true)] _no_text: bool,
    ) -> Result<Value> {
        let Some((_, der)) = certificate.0 else { return fail(cx, UNREADABLE) };
        assign(cx, Some(&output), pem::encode("CERTIFICATE", &der));
        Ok(true.into())
    }

    fn openssl_x509_export_to_file(
        cx: &mut Cx,
        certificate: Given,
        output_filename: Path,
        #[default(true)] _no_text: bool,
    ) -> Result<Value> {
        let Some((_, der)) = certificate.0 else { return fail(cx, UNREADABLE) };
        pem::save(cx, &output_filename, &pem::encode("CERTIFICATE", &der)).map(Value::from)
    }

    fn openssl_x509_check_private_key(cx: &mut Cx, certificate: Given, private_key: &Value) -> Result<Value> {
        let Some((_, der)) = certificate.0 else { return Ok(FALSE) };
        let own = public_key_info(&der).and_then(|info| crate::key::Key::of_public_der(&info)?.public_der());
        Ok(keys::private(cx, private_key, 1, None)?.is_some_and(|key| own.is_some() && key.public_der() == own).into())
    }

    fn openssl_x509_verify(cx: &mut Cx, certificate: Given, public_key: &Value) -> Result<i64> {
        let Some((parsed, _)) = certificate.0 else { return Ok(-1) };
        let verdict = keys::public(cx, public_key, 1)?.and_then(|key| {
            let hash = Hash::named(describe::signature_type(&parsed).0.as_bytes())?;
            Some(key.verify(hash, &parsed.tbs_certificate.to_der().ok()?, parsed.signature.as_bytes()?, false))
        });
        Ok(verdict.map_or(-1, i64::from))
    }
}
