//! A certificate's fields, as `openssl_x509_parse` shows them.

use creole_heap::{Array, Str, Value};
use creole_php_support::{list, record};
use rsa::BigUint;
use sha1::{Digest, Sha1};
use std::net::IpAddr;
use x509_cert::Certificate;
use x509_cert::attr::AttributeTypeAndValue;
use x509_cert::der::{Any, AnyRef, Decode, Encode, Tag, Tagged};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::{Extension, pkix};
use x509_cert::name::{Name, RelativeDistinguishedName};
use x509_cert::time::Time;

/// Each identifier with its short and its long name.
const ATTRIBUTES: [(&str, &str, &str); 16] = [
    ("2.5.4.3", "CN", "commonName"),
    ("2.5.4.4", "SN", "surname"),
    ("2.5.4.5", "serialNumber", "serialNumber"),
    ("2.5.4.6", "C", "countryName"),
    ("2.5.4.7", "L", "localityName"),
    ("2.5.4.8", "ST", "stateOrProvinceName"),
    ("2.5.4.9", "street", "streetAddress"),
    ("2.5.4.10", "O", "organizationName"),
    ("2.5.4.11", "OU", "organizationalUnitName"),
    ("2.5.4.12", "title", "title"),
    ("2.5.4.15", "businessCategory", "businessCategory"),
    ("2.5.4.17", "postalCode", "postalCode"),
    ("2.5.4.42", "GN", "givenName"),
    ("2.5.4.97", "organizationIdentifier", "organizationIdentifier"),
    ("0.9.2342.19200300.100.1.25", "DC", "domainComponent"),
    ("1.2.840.113549.1.9.1", "emailAddress", "emailAddress"),
];

const KEY_USAGES: [&str; 9] = [
    "Digital Signature",
    "Non Repudiation",
    "Key Encipherment",
    "Data Encipherment",
    "Key Agreement",
    "Certificate Sign",
    "CRL Sign",
    "Encipher Only",
    "Decipher Only",
];

/// The short name, the long name and OpenSSL's number.
pub fn signature_type(certificate: &Certificate) -> (&'static str, &'static str, i64) {
    match &*certificate.signature_algorithm.oid.to_string() {
        "1.2.840.113549.1.1.4" => ("RSA-MD5", "md5WithRSAEncryption", 8),
        "1.2.840.113549.1.1.5" => ("RSA-SHA1", "sha1WithRSAEncryption", 65),
        "1.2.840.113549.1.1.10" => ("RSASSA-PSS", "rsassaPss", 912),
        "1.2.840.113549.1.1.11" => ("RSA-SHA256", "sha256WithRSAEncryption", 668),
        "1.2.840.113549.1.1.12" => ("RSA-SHA384", "sha384WithRSAEncryption", 669),
        "1.2.840.113549.1.1.13" => ("RSA-SHA512", "sha512WithRSAEncryption", 670),
        "1.2.840.10045.4.3.2" => ("ecdsa-with-SHA256", "ecdsa-with-SHA256", 794),
        "1.2.840.10045.4.3.3" => ("ecdsa-with-SHA384", "ecdsa-with-SHA384", 795),
        "1.2.840.10045.4.3.4" => ("ecdsa-with-SHA512", "ecdsa-with-SHA512", 796),
        "1.3.101.112" => ("ED25519", "ED25519", 1087),
        _ => ("UNDEF", "undefined", 0),
    }
}

fn text(value: &Any) -> String {
    let bytes = value.value();
    match value.tag() {
        Tag::BmpString => {
            String::from_utf16_lossy(&Vec::from_iter(bytes.as_chunks().0.iter().map(|&it| u16::from_be_bytes(it))))
        }
        Tag::TeletexString => bytes.iter().copied().map(char::from).collect(),
        _ => String::from_utf8_lossy(bytes).into(),
    }
}

pub fn attributes(name: &Name, is_short: bool) -> impl Iterator<Item = (String, String)> {
    name.0.iter().flat_map(|part| part.0.iter()).map(move |attribute| {
        let identifier = attribute.oid.to_string();
        let known = ATTRIBUTES.iter().find(|it| it.0 == identifier).map(|it| if is_short { it.1 } else { it.2 });
        (known.map_or(identifier, String::from), text(&attribute.value))
    })
}

/// An attribute that comes more than once has a list.
fn name_array(name: &Name, is_short: bool) -> Array {
    let mut all = Array::new();
    for (key, text) in attributes(name, is_short) {
        let entry = all.entry(&Str::from(key));
        match entry.as_array_mut() {
            Some(several) => _ = several.push(text),
            None => *entry = entry.as_str().map_or(Value::from(&*text), |first| list![first, &*text].into()),
        }
    }
    all
}

fn one_line(name: &Name) -> String {
    let shown = |byte: u8| match byte {
        b'/' | b'+' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\x{byte:02X}"),
    };
    attributes(name, true).map(|(key, text)| format!("/{key}={}", String::from_iter(text.bytes().map(shown)))).collect()
}

/// What a folder of authorities files it under: a digest of the name without case or spare spaces.
fn name_hash(name: &Name) -> Option<String> {
    let mut state = Sha1::new();
    for part in &name.0 {
        let plain = part.0.iter().map(|attribute| {
            let words = Vec::from_iter(text(&attribute.value).split_ascii_whitespace().map(str::to_ascii_lowercase));
            let value = Any::new(Tag::Utf8String, words.join(" ").into_bytes()).ok()?;
            Some(AttributeTypeAndValue { oid: attribute.oid, value })
        });
        state.update(RelativeDistinguishedName::try_from(plain.collect::<Option<Vec<_>>>()?).ok()?.to_der().ok()?);
    }
    Some(format!("{:08x}", u32::from_le_bytes(*state.finalize().first_chunk()?)))
}

fn hex(bytes: &[u8], between: &str) -> String {
    Vec::from_iter(bytes.iter().map(|byte| format!("{byte:02X}"))).join(between)
}

fn general_name(name: &GeneralName) -> String {
    match name {
        GeneralName::DnsName(host) => format!("DNS:{host}"),
        GeneralName::Rfc822Name(address) => format!("email:{address}"),
        GeneralName::UniformResourceIdentifier(uri) => format!("URI:{uri}"),
        GeneralName::DirectoryName(name) => format!("DirName:{}", one_line(name)),
        GeneralName::IpAddress(address) => match (<[u8; 4]>::try_from(address.as_bytes()), address.as_bytes()) {
            (Ok(short), _) => format!("IP Address:{}", IpAddr::from(short)),
            (_, long) => {
                let groups = long.as_chunks().0.iter().map(|&pair| format!("{:X}", u16::from_be_bytes(pair)));
                format!("IP Address:{}", Vec::from_iter(groups).join(":"))
            }
        },
        _ => "othername:<unsupported>".into(),
    }
}

fn purpose(identifier: String) -> String {
    let known = match identifier.strip_prefix("1.3.6.1.5.5.7.3.") {
        Some("1") => "TLS Web Server Authentication",
        Some("2") => "TLS Web Client Authentication",
        Some("3") => "Code Signing",
        Some("4") => "E-mail Protection",
        Some("8") => "Time Stamping",
        Some("9") => "OCSP Signing",
        _ => return identifier,
    };
    known.into()
}

fn extension(extension: &Extension) -> Option<(&'static str, String)> {
    let der = extension.extn_value.as_bytes();
    Some(match extension.extn_id.to_string().strip_prefix("2.5.29.")? {
        "14" => ("subjectKeyIdentifier", hex(pkix::SubjectKeyIdentifier::from_der(der).ok()?.0.as_bytes(), ":")),
        "15" => {
            let bits = pkix::KeyUsage::from_der(der).ok()?.0.bits();
            let names = KEY_USAGES.into_iter().enumerate().filter(|(at, _)| bits >> at & 1 != 0).map(|it| it.1);
            ("keyUsage", Vec::from_iter(names).join(", "))
        }
        "17" => {
            let names = pkix::SubjectAltName::from_der(der).ok()?.0;
            ("subjectAltName", Vec::from_iter(names.iter().map(general_name)).join(", "))
        }
        "19" => {
            let limits = pkix::BasicConstraints::from_der(der).ok()?;
            let depth = limits.path_len_constraint.map(|depth| format!(", pathlen:{depth}")).unwrap_or_default();
            ("basicConstraints", format!("CA:{}{depth}", if limits.ca { "TRUE" } else { "FALSE" }))
        }
        "35" => {
            let authority = pkix::AuthorityKeyIdentifier::from_der(der).ok()?;
            let key = authority.key_identifier.map(|it| hex(it.as_bytes(), ":"));
            let names = authority.authority_cert_issuer.iter().flatten().map(general_name);
            let serial = authority.authority_cert_serial_number.map(|it| format!("serial:{}", hex(it.as_bytes(), ":")));
            let key = key.map(|key| if serial.is_some() { format!("keyid:{key}") } else { key });
            ("authorityKeyIdentifier", Vec::from_iter(key.into_iter().chain(names).chain(serial)).join("\n"))
        }
        "37" => {
            let purposes = pkix::ExtendedKeyUsage::from_der(der).ok()?.0;
            ("extendedKeyUsage", Vec::from_iter(purposes.iter().map(|it| purpose(it.to_string()))).join(", "))
        }
        _ => return None,
    })
}

pub fn certificate(whole: &Certificate, is_short: bool) -> Option<Array> {
    let (own, (short, long, number)) = (&whole.tbs_certificate, signature_type(whole));
    let serial = BigUint::from_bytes_be(own.serial_number.as_bytes());
    let serial_hex = hex(&serial.to_bytes_be(), "");
    let stamp = |time: Time| Some(Str::new(AnyRef::from_der(&time.to_der().ok()?).ok()?.value()));
    let mut extensions = Array::new();
    for each in own.extensions.iter().flatten() {
        match extension(each) {
            Some((name, text)) => extensions.put(name, text),
            None => extensions.put(&each.extn_id.to_string(), Str::new(each.extn_value.as_bytes())),
        }
    }
    Some(record! {
        "name" => one_line(&own.subject), "subject" => name_array(&own.subject, is_short),
        "hash" => name_hash(&own.subject), "issuer" => name_array(&own.issuer, is_short), "version" => own.version as i64,
        "serialNumber" => if serial.bits() < 128 { serial.to_string() } else { format!("0x{serial_hex}") },
        "serialNumberHex" => if serial.bits() == 0 { "0" } else { &serial_hex },
        "validFrom" => stamp(own.validity.not_before)?, "validTo" => stamp(own.validity.not_after)?,
        "validFrom_time_t" => own.validity.not_before.to_unix_duration().as_secs() as i64,
        "validTo_time_t" => own.validity.not_after.to_unix_duration().as_secs() as i64,
        "signatureTypeSN" => short, "signatureTypeLN" => long, "signatureTypeNID" => number, "extensions" => extensions,
    })
}
