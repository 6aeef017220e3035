//! The hash functions under `hashlib`.

use creole_heap::{Locked, Native, Str, Trace, Untraced, Value};
use creole_python_runtime::buffer::{self, Readable};
use creole_python_runtime::{ModuleDef, TypeDef, attribute, bail, unbox};
use creole_vm::{Cx, Result, builtins};
use sha2::digest::{self, ExtendableOutput, Update};

const fn module(name: &'static str, functions: &'static [&'static [creole_vm::Builtin]]) -> ModuleDef {
    ModuleDef { functions, ..ModuleDef::new(name) }
}

pub static MD5: ModuleDef = module("_md5", &[Fixed::BUILTINS]);
pub static SHA1: ModuleDef = module("_sha1", &[Fixed::BUILTINS]);
pub static SHA2: ModuleDef = module("_sha2", &[Fixed::BUILTINS]);
pub static SHA3: ModuleDef = module("_sha3", &[Fixed::BUILTINS]);
pub static BLAKE2: ModuleDef = module("_blake2", &[Blake::BUILTINS]);
pub static PBKDF2: ModuleDef = module("_pbkdf2", &[Derivation::BUILTINS]);

trait Hasher {
    fn add(&mut self, bytes: &[u8]);
    /// Only a function with output of any length takes one.
    fn output(&self, length: usize) -> Vec<u8>;
    fn copy(&self) -> Box<dyn Hasher>;
}

macro_rules! hashers {
    ($($($type:ty),* => |$this:ident, $length:pat_param| $output:expr;)*) => {$($(
        impl Hasher for $type {
            fn add(&mut self, bytes: &[u8]) {
                self.update(bytes);
            }

            fn output(&self, $length: usize) -> Vec<u8> {
                let $this = self.clone();
                $output
            }

            fn copy(&self) -> Box<dyn Hasher> {
                Box::new(self.clone())
            }
        }
    )*)*};
}

hashers! {
    md5::Md5, sha1::Sha1, sha2::Sha224, sha2::Sha256, sha2::Sha384, sha2::Sha512,
    sha3::Sha3_224, sha3::Sha3_256, sha3::Sha3_384, sha3::Sha3_512 => |it, _| digest::FixedOutput::finalize_fixed(it).to_vec();
    sha3::Shake128, sha3::Shake256 => |it, length| it.finalize_boxed(length).into();
    blake2b_simd::State, blake2s_simd::State => |it, _| it.finalize().as_bytes().into();
}

#[derive(Trace)]
struct Hash {
    name: &'static str,
    block_size: usize,
    state: Untraced<Locked<Box<dyn Hasher>>>,
}

static HASH: TypeDef = TypeDef {
    module: "_hashlib",
    methods: &[Methods::BUILTINS],
    getters: &[Getters::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Hash>("HASH")
};

type This = Native<Hash>;

fn start(
    cx: &mut Cx,
    name: &'static str,
    block_size: usize,
    state: Box<dyn Hasher>,
    data: Option<&Value>,
) -> Result<This> {
    let hash = HASH.make(cx, Hash { name, block_size, state: Untraced(Locked::new(state)) });
    data.map(|data| Methods::update(cx, hash.clone(), data)).transpose().map(|_| hash)
}

macro_rules! constructors {
    ($($name:ident $type:ty: $block:literal),*; $($blake:ident $module:ident),*) => {
        #[builtins]
        impl Fixed {$(
            fn $name(cx: &mut Cx, data: Option<&Value>, #[named] _usedforsecurity: Option<bool>) -> Result<This> {
                start(cx, stringify!($name), $block, Box::new(<$type>::default()), data)
            }
        )*}

        #[builtins]
        impl Blake {$(
            fn $blake(
                cx: &mut Cx, data: Option<&Value>, #[named] digest_size: Option<i64>, #[named] key: Option<Readable>,
                #[named] salt: Option<Readable>, #[named] person: Option<Readable>, #[named] _usedforsecurity: Option<bool>,
            ) -> Result<This> {
                let [key, salt, person] = [&key, &salt, &person].map(|it| it.as_deref().unwrap_or_default());
                let size = digest_size.map_or($module::OUTBYTES, |size| size as usize);
                if !(1..=$module::OUTBYTES).contains(&size) {
                    bail!(cx, VALUE_ERROR, "digest_size must be between 1 and {} bytes", $module::OUTBYTES);
                } else if key.len() > $module::KEYBYTES || salt.len().max(person.len()) > $module::SALTBYTES {
                    bail!(cx, VALUE_ERROR, "the key, the salt or the person is too long");
                }
                let state = $module::Params::new().hash_length(size).key(key).salt(salt).personal(person).to_state();
                start(cx, stringify!($blake), $module::BLOCKBYTES, Box::new(state), data)
            }
        )*}
    };
}

constructors! {
    md5 md5::Md5: 64, sha1 sha1::Sha1: 64, sha224 sha2::Sha224: 64, sha256 sha2::Sha256: 64, sha384 sha2::Sha384: 128,
    sha512 sha2::Sha512: 128, sha3_224 sha3::Sha3_224: 144, sha3_256 sha3::Sha3_256: 136, sha3_384 sha3::Sha3_384: 104,
    sha3_512 sha3::Sha3_512: 72, shake_128 sha3::Shake128: 168, shake_256 sha3::Shake256: 136;
    blake2b blake2b_simd, blake2s blake2s_simd
}

#[builtins]
impl Methods {
    fn update(cx: &mut Cx, this: This, data: &Value) -> Result<()> {
        if unbox(data).as_str().is_some() {
            bail!(cx, TYPE_ERROR, "Strings must be encoded before hashing");
        }
        buffer::read(cx, data).map(|bytes| this.state.get_mut(cx).add(&bytes))
    }

    fn digest(cx: &mut Cx, this: This, length: Option<i64>) -> Result<Value> {
        if length.is_some() != this.name.starts_with("shake") {
            bail!(
                cx,
                TYPE_ERROR,
                "{} {} a length",
                this.name,
                if length.is_some() { "does not take" } else { "requires" }
            );
        }
        let length = length.unwrap_or(0) as usize;
        cx.reserve(length, 2).map(|()| Value::bytes(this.state.get(cx).output(length)))
    }

    fn hexdigest(cx: &mut Cx, this: This, length: Option<i64>) -> Result<Value> {
        Self::digest(cx, this, length).and_then(|bytes| attribute::call_method(cx, &bytes, "hex", &[]))
    }

    fn copy(cx: &mut Cx, this: This) -> Result<This> {
        let state = this.state.get(cx).copy();
        start(cx, this.name, this.block_size, state, None)
    }
}

#[builtins]
impl Derivation {
    /// One block of a key. The two hashes have taken the padded password.
    fn block(cx: &mut Cx, inner: This, outer: This, first: Readable, iterations: i64) -> Result<Value> {
        let (mut last, mut total) = (first.to_vec(), vec![0; outer.state.get(cx).output(0).len()]);
        for _ in 0..iterations {
            for keyed in [&inner, &outer] {
                let mut state = keyed.state.get(cx).copy();
                state.add(&last);
                last = state.output(0);
            }
            total.iter_mut().zip(&last).for_each(|(total, byte)| *total ^= byte);
            cx.poll()?;
        }
        Ok(Value::bytes(total))
    }
}

#[builtins]
impl Getters {
    fn name(this: This) -> Str {
        this.name.into()
    }

    fn block_size(this: This) -> usize {
        this.block_size
    }

    fn digest_size(cx: &mut Cx, this: This) -> usize {
        this.state.get(cx).output(0).len()
    }
}
