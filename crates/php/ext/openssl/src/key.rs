//! RSA and elliptic-curve keys, and their encodings.

use crate::curves::{CURVES, Curve};
use crate::digests::Hash;
use crate::{pem, random};
use pkcs8::pkcs5::pbes2;
use pkcs8::{DecodePrivateKey, EncodePrivateKey, EncodePublicKey, EncryptedPrivateKeyInfo, PrivateKeyInfo};
use rsa::pkcs1::DecodeRsaPrivateKey;
use rsa::rand_core::OsRng;
use rsa::traits::PublicKeyParts;
use rsa::{BigUint, RsaPrivateKey, RsaPublicKey};
use x509_cert::spki::SubjectPublicKeyInfoRef;

pub const MOST_RSA_BITS: usize = 16384;

#[derive(Clone)]
pub enum Key {
    Rsa { public: RsaPublicKey, private: Option<Box<RsaPrivateKey>> },
    Elliptic { curve: &'static Curve, point: Vec<u8>, secret: Option<Vec<u8>> },
}

impl Key {
    pub fn of_rsa(private: RsaPrivateKey) -> Self {
        Self::Rsa { public: private.to_public_key(), private: Some(Box::new(private)) }
    }

    pub fn of_modulus(modulus: &[u8], exponent: &[u8]) -> Option<Self> {
        let [modulus, exponent] = [modulus, exponent].map(BigUint::from_bytes_be);
        let public = RsaPublicKey::new_with_max_size(modulus, exponent, MOST_RSA_BITS).ok()?;
        Some(Self::Rsa { public, private: None })
    }

    pub fn of_secret(curve: &'static Curve, secret: Vec<u8>) -> Option<Self> {
        Some(Self::Elliptic { curve, point: (curve.point_of)(&secret)?, secret: Some(secret) })
    }

    fn of_private_der(der: &[u8]) -> Option<Self> {
        let rsa = RsaPrivateKey::from_pkcs8_der(der).or_else(|_| RsaPrivateKey::from_pkcs1_der(der));
        // The crate reads a short secret of another curve as its own, so the curve's identifier must be there too.
        let is_named = |curve: &&Curve| {
            let identifier = pkcs8::ObjectIdentifier::new_unwrap(curve.identifier);
            creole_php_support::text::find(der, identifier.as_bytes()).is_some()
        };
        rsa.ok().map(Self::of_rsa).or_else(|| {
            CURVES.iter().filter(is_named).find_map(|curve| Self::of_secret(curve, (curve.read_secret)(der)?))
        })
    }

    pub fn read_private(text: &[u8], passphrase: &[u8]) -> Option<Self> {
        match pem::blocks(text).into_iter().find(|(label, _)| label.ends_with("PRIVATE KEY"))? {
            (label, der) if label.starts_with("ENCRYPTED") => Self::of_private_der(
                EncryptedPrivateKeyInfo::try_from(&der[..]).ok()?.decrypt(passphrase).ok()?.as_bytes(),
            ),
            (_, der) => Self::of_private_der(&der),
        }
    }

    fn of_pkcs1(der: &[u8]) -> Option<Self> {
        let parts = rsa::pkcs1::RsaPublicKey::try_from(der).ok()?;
        Self::of_modulus(parts.modulus.as_bytes(), parts.public_exponent.as_bytes())
    }

    /// From the form that a certificate has it in.
    pub fn of_public_der(der: &[u8]) -> Option<Self> {
        let info = SubjectPublicKeyInfoRef::try_from(der).ok()?;
        if info.algorithm.oid == rsa::pkcs1::ALGORITHM_OID {
            return Self::of_pkcs1(info.subject_public_key.as_bytes()?);
        }
        CURVES.iter().find_map(|curve| Some(Self::Elliptic { curve, point: (curve.read_point)(der)?, secret: None }))
    }

    pub fn read_public(text: &[u8]) -> Option<Self> {
        pem::blocks(text).into_iter().find_map(|(label, der)| match &*label {
            "CERTIFICATE" => Self::of_public_der(&crate::public_key_info(&der)?),
            "PUBLIC KEY" => Self::of_public_der(&der),
            "RSA PUBLIC KEY" => Self::of_pkcs1(&der),
            _ => None,
        })
    }

    pub fn is_private(&self) -> bool {
        matches!(self, Self::Rsa { private: Some(_), .. } | Self::Elliptic { secret: Some(_), .. })
    }

    pub fn public_der(&self) -> Option<Vec<u8>> {
        match self {
            Self::Rsa { public, .. } => Some(public.to_public_key_der().ok()?.into_vec()),
            Self::Elliptic { curve, point, .. } => (curve.write_point)(point),
        }
    }

    /// An empty passphrase leaves it unencrypted.
    pub fn write_private(&self, passphrase: &[u8]) -> Option<String> {
        const ROUNDS: u32 = 2048;
        let der = match self {
            Self::Rsa { private, .. } => private.as_ref()?.to_pkcs8_der().ok()?.as_bytes().into(),
            Self::Elliptic { curve, secret, .. } => (curve.write_secret)(secret.as_ref()?)?,
        };
        if passphrase.is_empty() {
            return Some(pem::encode("PRIVATE KEY", &der));
        }
        let (salt, vector) = (random(16), random(16).try_into().ok()?);
        let scheme = pbes2::Parameters::pbkdf2_sha256_aes256cbc(ROUNDS, &salt, &vector).ok()?;
        let locked = PrivateKeyInfo::try_from(&der[..]).ok()?.encrypt_with_params(scheme, passphrase).ok()?;
        Some(pem::encode("ENCRYPTED PRIVATE KEY", locked.as_bytes()))
    }

    pub fn sign(&self, hash: &Hash, data: &[u8], is_pss: bool) -> Option<Vec<u8>> {
        let digest = (hash.of)(data);
        match self {
            Self::Rsa { private, .. } if is_pss => {
                private.as_ref()?.sign_with_rng(&mut OsRng, (hash.pss)(digest.len()), &digest).ok()
            }
            Self::Rsa { private, .. } => private.as_ref()?.sign_with_rng(&mut OsRng, (hash.pkcs1)(), &digest).ok(),
            Self::Elliptic { curve, secret, .. } => (curve.sign)(secret.as_ref()?, &digest),
        }
    }

    pub fn verify(&self, hash: &Hash, data: &[u8], signature: &[u8], is_pss: bool) -> bool {
        let digest = (hash.of)(data);
        match self {
            // Signers make the salt as long as the digest, or as long as fits.
            Self::Rsa { public, .. } if is_pss => [digest.len(), public.size().saturating_sub(digest.len() + 2)]
                .into_iter()
                .any(|salt| public.verify((hash.pss)(salt), &digest, signature).is_ok()),
            Self::Rsa { public, .. } => public.verify((hash.pkcs1)(), &digest, signature).is_ok(),
            Self::Elliptic { curve, point, .. } => (curve.verify)(point, &digest, signature).is_some(),
        }
    }
}
