//! The elliptic curves, behind one interface. A secret is big-endian, and a point is in the form of SEC 1.

use ecdsa::elliptic_curve::sec1::ToEncodedPoint;
use ecdsa::elliptic_curve::{FieldBytes, NonZeroScalar, PublicKey, SecretKey, ecdh};
use ecdsa::{Signature, hazmat};
use pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey};
use rsa::rand_core::OsRng;

type Conversion = fn(&[u8]) -> Option<Vec<u8>>;
type Verification = fn(&[u8], &[u8], &[u8]) -> Option<()>;
type Combination = fn(&[u8], &[u8]) -> Option<Vec<u8>>;

pub struct Curve {
    pub name: &'static str,
    pub identifier: &'static str,
    pub bits: usize,
    pub generate: fn() -> Vec<u8>,
    pub point_of: Conversion,
    /// From PKCS #8 or SEC 1.
    pub read_secret: Conversion,
    pub write_secret: Conversion,
    /// From a certificate's form of a public key.
    pub read_point: Conversion,
    pub write_point: Conversion,
    /// Takes a secret and a digest.
    pub sign: Combination,
    /// Takes a point, a digest and a signature, and gives something if they agree.
    pub verify: Verification,
    /// Takes a secret and a point.
    pub agree: Combination,
}

/// A digest as a number of so many bytes.
pub fn widened(bytes: &[u8], length: usize) -> Vec<u8> {
    [&vec![0; length.saturating_sub(bytes.len())], &bytes[..bytes.len().min(length)]].concat()
}

macro_rules! curve {
    ($name:literal, $identifier:literal, $bits:literal, $curve:ty) => {{
        fn number(digest: &[u8]) -> FieldBytes<$curve> {
            widened(digest, usize::div_ceil($bits, 8)).into_iter().collect()
        }
        fn secret(bytes: &[u8]) -> Option<SecretKey<$curve>> {
            SecretKey::from_slice(bytes).ok()
        }
        fn point(bytes: &[u8]) -> Option<PublicKey<$curve>> {
            PublicKey::from_sec1_bytes(bytes).ok()
        }
        Curve {
            name: $name,
            identifier: $identifier,
            bits: $bits,
            generate: || SecretKey::<$curve>::random(&mut OsRng).to_bytes().to_vec(),
            point_of: |own| Some(secret(own)?.public_key().to_encoded_point(false).as_bytes().into()),
            read_secret: |der| {
                let key = SecretKey::<$curve>::from_pkcs8_der(der).or_else(|_| SecretKey::from_sec1_der(der));
                Some(key.ok()?.to_bytes().to_vec())
            },
            write_secret: |own| Some(secret(own)?.to_pkcs8_der().ok()?.as_bytes().into()),
            read_point: |der| {
                Some(PublicKey::<$curve>::from_public_key_der(der).ok()?.to_encoded_point(false).as_bytes().into())
            },
            write_point: |own| Some(point(own)?.to_public_key_der().ok()?.into_vec()),
            sign: |own, digest| {
                let (own, nonce) = (secret(own)?.to_nonzero_scalar(), NonZeroScalar::<$curve>::random(&mut OsRng));
                let (signature, _) = hazmat::sign_prehashed::<$curve, _>(&own, *nonce, &number(digest)).ok()?;
                Some(signature.to_der().as_bytes().into())
            },
            verify: |own, digest, signature| {
                let signature = Signature::<$curve>::from_der(signature).ok()?;
                hazmat::verify_prehashed(&point(own)?.to_projective(), &number(digest), &signature).ok()
            },
            agree: |own, other| {
                let shared = ecdh::diffie_hellman(secret(own)?.to_nonzero_scalar(), point(other)?.as_affine());
                Some(shared.raw_secret_bytes().to_vec())
            },
        }
    }};
}

pub static CURVES: [Curve; 3] = [
    curve!("prime256v1", "1.2.840.10045.3.1.7", 256, p256::NistP256),
    curve!("secp384r1", "1.3.132.0.34", 384, p384::NistP384),
    curve!("secp521r1", "1.3.132.0.35", 521, p521::NistP521),
];
