//! Stream ciphers, and secret streams.

use crate::{failure, joined, positive, random, referenced, refuse, sized};
use chacha20::cipher::consts::U10;
use chacha20::cipher::{KeyInit, KeyIvInit, StreamCipher, StreamCipherSeek};
use chacha20::{ChaCha20, XChaCha20};
use creole_heap::{Array, Str, Value};
use creole_php_support::{FALSE, assign, list};
use creole_vm::{Cx, Reference, Result, builtins};
use poly1305::Poly1305;
use salsa20::XSalsa20;
use subtle::ConstantTimeEq;

const BLOCK: usize = 64;
const REKEY: u8 = 2;

/// `key` comes with its index.
fn mix<S: KeyIvInit + StreamCipher + StreamCipherSeek>(
    cx: &mut Cx,
    name: &str,
    mut bytes: Vec<u8>,
    (nonce, counter): (&[u8], i64),
    (key, index): (&[u8], usize),
) -> Result<Str> {
    let nonce = sized::<24>(cx, nonce, 1, &format!("{name}_NONCEBYTES"))?;
    let key = sized::<32>(cx, key, index, &format!("{name}_KEYBYTES"))?;
    let mut stream = S::new(key[..].into(), nonce[..].into());
    let start = u32::try_from(counter).ok().map(|counter| u64::from(counter) * BLOCK as u64);
    let mixed =
        start.and_then(|start| stream.try_seek(start).and_then(|()| stream.try_apply_keystream(&mut bytes)).ok());
    mixed.map(|()| bytes.into()).ok_or_else(|| failure(cx, "internal error"))
}

fn zeros(cx: &mut Cx, length: i64) -> Result<Vec<u8>> {
    let length = positive(cx, length, 0)?;
    cx.reserve(length, 1).map(|()| vec![0; length])
}

/// A secret stream's state, which the program holds in libsodium's layout.
struct State {
    key: [u8; 32],
    counter: u32,
    nonce: [u8; 8],
}

impl State {
    fn start(cx: &mut Cx, header: &[u8; 24], key: &[u8], index: usize) -> Result<Str> {
        let key = sized::<32>(cx, key, index, "SECRETSTREAM_XCHACHA20POLY1305_KEYBYTES")?;
        let key = chacha20::hchacha::<U10>(&key.into(), header[..16].into()).into();
        Ok(Self { key, counter: 1, nonce: std::array::from_fn(|at| header[16 + at]) }.bytes())
    }

    fn of(cx: &mut Cx, variable: &Reference) -> Result<Self> {
        let bytes = referenced(cx, variable)?;
        let parse = || {
            let (&key, rest) = bytes.split_first_chunk().filter(|_| bytes.len() == 52)?;
            let (&counter, rest) = rest.split_first_chunk()?;
            Some(Self { key, counter: u32::from_le_bytes(counter), nonce: *rest.first_chunk()? })
        };
        parse().ok_or_else(|| failure(cx, "incorrect state length"))
    }

    fn bytes(&self) -> Str {
        joined(&[&self.key, &self.counter.to_le_bytes(), &self.nonce, &[0; 8]])
    }

    fn stream(&self) -> ChaCha20 {
        ChaCha20::new(&self.key.into(), [&self.counter.to_le_bytes()[..], &self.nonce].concat()[..].into())
    }

    fn rekey(&mut self) {
        let mut stream = self.stream();
        stream.apply_keystream(&mut self.key);
        stream.apply_keystream(&mut self.nonce);
        self.counter = 1;
    }

    /// Encrypts or decrypts a tag and a message, and moves on. Gives them, and their authenticator.
    fn step(&mut self, encrypts: bool, tag: u8, text: &[u8], associated: &[u8]) -> (u8, Vec<u8>, Vec<u8>) {
        let (mut stream, mut first, mut block, mut output) = (self.stream(), [0; BLOCK], [0; BLOCK], text.to_vec());
        [&mut first[..], &mut block, &mut output].into_iter().for_each(|part| stream.apply_keystream(part));
        let other = block[0] ^ tag;
        let (plain, closed) = if encrypts { (tag, &output[..]) } else { (other, text) };
        block[0] ^= plain;
        // The second padding is not the usual one, but it is libsodium's.
        let paddings = [associated.len().wrapping_neg() % 16, text.len() % 16].map(|length| &[0; 16][..length]);
        let lengths = [associated.len(), BLOCK + text.len()].map(|length| (length as u64).to_le_bytes());
        let covered = [associated, paddings[0], &block, closed, paddings[1], lengths.as_flattened()].concat();
        let code = Poly1305::new(first[..32].into()).compute_unpadded(&covered).to_vec();
        self.nonce.iter_mut().zip(&code).for_each(|(own, byte)| *own ^= byte);
        self.counter = self.counter.wrapping_add(1);
        if plain & REKEY != 0 || self.counter == 0 {
            self.rekey();
        }
        (other, output, code)
    }
}

#[builtins]
impl Functions {
    fn sodium_crypto_stream(cx: &mut Cx, length: i64, nonce: Str, key: Str) -> Result<Str> {
        zeros(cx, length).and_then(|bytes| mix::<XSalsa20>(cx, "STREAM", bytes, (&nonce, 0), (&key, 2)))
    }

    fn sodium_crypto_stream_xor(cx: &mut Cx, message: Str, nonce: Str, key: Str) -> Result<Str> {
        mix::<XSalsa20>(cx, "STREAM", message.to_vec(), (&nonce, 0), (&key, 2))
    }

    fn sodium_crypto_stream_xchacha20(cx: &mut Cx, length: i64, nonce: Str, key: Str) -> Result<Str> {
        zeros(cx, length).and_then(|bytes| mix::<XChaCha20>(cx, "STREAM_XCHACHA20", bytes, (&nonce, 0), (&key, 2)))
    }

    fn sodium_crypto_stream_xchacha20_xor(cx: &mut Cx, message: Str, nonce: Str, key: Str) -> Result<Str> {
        mix::<XChaCha20>(cx, "STREAM_XCHACHA20", message.to_vec(), (&nonce, 0), (&key, 2))
    }

    fn sodium_crypto_stream_xchacha20_xor_ic(
        cx: &mut Cx,
        message: Str,
        nonce: Str,
        counter: i64,
        key: Str,
    ) -> Result<Str> {
        mix::<XChaCha20>(cx, "STREAM_XCHACHA20", message.to_vec(), (&nonce, counter), (&key, 3))
    }

    fn sodium_crypto_secretstream_xchacha20poly1305_init_push(cx: &mut Cx, key: Str) -> Result<Array> {
        let header = random(cx)?;
        Ok(list![State::start(cx, &header, &key, 0)?, Str::new(&header)])
    }

    fn sodium_crypto_secretstream_xchacha20poly1305_init_pull(cx: &mut Cx, header: Str, key: Str) -> Result<Str> {
        let header = sized(cx, &header, 0, "SECRETSTREAM_XCHACHA20POLY1305_HEADERBYTES")?;
        State::start(cx, &header, &key, 1)
    }

    fn sodium_crypto_secretstream_xchacha20poly1305_push(
        cx: &mut Cx,
        state: Reference,
        message: Str,
        #[default(Str::empty())] additional_data: Str,
        #[default(0)] tag: i64,
    ) -> Result<Str> {
        let mut own = State::of(cx, &state)?;
        let tag = tag.try_into().map_err(|_| refuse(cx, 3, "must be in the range of 0-255"))?;
        let (tag, closed, code) = own.step(true, tag, &message, &additional_data);
        assign(cx, Some(&state), own.bytes());
        Ok(joined(&[&[tag], &closed, &code]))
    }

    fn sodium_crypto_secretstream_xchacha20poly1305_pull(
        cx: &mut Cx,
        state: Reference,
        ciphertext: Str,
        #[default(Str::empty())] additional_data: Str,
    ) -> Result<Value> {
        let mut own = State::of(cx, &state)?;
        let Some(([tag, closed @ ..], given)) = ciphertext.split_last_chunk::<16>() else { return Ok(FALSE) };
        let (tag, message, code) = own.step(false, *tag, closed, &additional_data);
        if !bool::from(code.ct_eq(given)) {
            return Ok(FALSE);
        }
        assign(cx, Some(&state), own.bytes());
        Ok(list![Str::from(message), i64::from(tag)].into())
    }

    fn sodium_crypto_secretstream_xchacha20poly1305_rekey(cx: &mut Cx, state: Reference) -> Result<()> {
        let mut own = State::of(cx, &state)?;
        own.rekey();
        assign(cx, Some(&state), own.bytes());
        Ok(())
    }
}
