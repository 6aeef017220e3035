//! `crypt` and the password functions.

use crate::digests::are_equal;
use argon2::password_hash::{PasswordHash, PasswordHasher, PasswordVerifier, SaltString};
use argon2::{Algorithm, Argon2, Params, Version};
use creole_heap::{Array, Str, Value};
use creole_php_runtime::{convert, throw};
use creole_php_support::text::Scanner;
use creole_php_support::{IntOrText, element, list, record, value_error, warning};
use creole_vm::{Cx, Result, builtins};
use pwhash::bcrypt::{BcryptSetup, BcryptVariant};

pub const DEFAULT_COST: i64 = 12;
/// The memory in KiB, the passes and the lanes.
pub const ARGON_DEFAULTS: [i64; 3] = [65536, 4, 1];
const ARGON_OPTIONS: [&str; 3] = ["memory_cost", "time_cost", "threads"];

/// An algorithm with its costs.
#[derive(PartialEq)]
enum Scheme {
    Bcrypt(i64),
    Argon(Algorithm, [i64; 3]),
}

impl Scheme {
    fn of(hash: &Str) -> Option<Self> {
        if let Some(rest) = hash.strip_prefix(b"$2y$") {
            return Scanner::new(rest).number().filter(|_| hash.len() == 60).map(Self::Bcrypt);
        }
        let parsed = PasswordHash::new(hash.to_str()?).ok()?;
        let costs = ["m", "t", "p"].map(|name| parsed.params.get_decimal(name).map_or(0, i64::from));
        Some(Self::Argon(parsed.algorithm.try_into().ok()?, costs))
    }

    fn wanted(cx: &mut Cx, algorithm: Option<&IntOrText>, options: &Array) -> Result<Option<Self>> {
        let mut option =
            |key, default| element(cx, options, key).map_or(Ok(default), |cost| convert::to_int(cx, &cost));
        let number = match algorithm {
            Some(IntOrText::Text(name)) => {
                ["2y", "argon2i", "argon2id"].iter().position(|own| name == own).map_or(-1, |at| at as i64 + 1)
            }
            Some(IntOrText::Int(number)) => *number,
            None => 0,
        };
        let (kind, mut costs) = match number {
            0 | 1 => return Ok(Some(Self::Bcrypt(option("cost", DEFAULT_COST)?))),
            2 => (Algorithm::Argon2i, ARGON_DEFAULTS),
            3 => (Algorithm::Argon2id, ARGON_DEFAULTS),
            _ => return Ok(None),
        };
        for (cost, key) in costs.iter_mut().zip(ARGON_OPTIONS) {
            *cost = option(key, *cost)?;
        }
        Ok(Some(Self::Argon(kind, costs)))
    }
}

fn bcrypt(cx: &mut Cx, password: &Str, cost: i64) -> Result<String> {
    if password.contains(&0) {
        throw!(cx, "ValueError", "Bcrypt password must not contain null character");
    }
    let setup = BcryptSetup { salt: None, cost: Some(cost.clamp(0, 99) as u32), variant: Some(BcryptVariant::V2y) };
    pwhash::bcrypt::hash_with(setup, password)
        .or_else(|_| throw!(cx, "ValueError", "Invalid bcrypt cost parameter specified: {cost}"))
}

/// Argon2's memory is outside the heap, as on PHP, and a program's limit does not apply to it.
fn has_room(kibibytes: i64) -> bool {
    Vec::<u8>::new().try_reserve_exact(kibibytes as usize * 1024).is_ok()
}

fn argon(cx: &mut Cx, password: &Str, kind: Algorithm, costs: [i64; 3]) -> Result<String> {
    let [memory, passes, lanes] = match costs.map(|cost| u32::try_from(cost).unwrap_or(0)) {
        [memory, ..] if memory < 8 || !has_room(memory.into()) => {
            throw!(cx, "ValueError", "Memory cost is outside of allowed memory range")
        }
        [_, 0, _] => throw!(cx, "ValueError", "Time cost is outside of allowed time range"),
        [.., 0 | 0x100_0000..] => throw!(cx, "ValueError", "Invalid number of threads"),
        costs => costs,
    };
    let mut salt = [0; 16];
    getrandom::fill(&mut salt).or_else(|_| throw!(cx, "ValueError", "Unable to generate salt"))?;
    let hash = || {
        let hasher = Argon2::new(kind, Version::V0x13, Params::new(memory, passes, lanes, None).ok()?);
        Some(hasher.hash_password(password, &SaltString::encode_b64(&salt).ok()?).ok()?.to_string())
    };
    hash().map_or_else(|| throw!(cx, "ValueError", "Memory cost is too small"), Ok)
}

/// Whether the crate is given a setting. It slices by bytes, takes an unknown scheme for DES, and clamps rounds.
fn is_usable(setting: &[u8]) -> bool {
    let rounds =
        matches!(setting, [b'$', b'5' | b'6', b'$', ..]).then(|| setting[3..].strip_prefix(b"rounds=")).flatten();
    setting.iter().all(|byte| (b' '..=b'z').contains(byte))
        && !setting.starts_with(b"$2$")
        && !setting.starts_with(b"$sha1")
        && rounds
            .and_then(|digits| Scanner::new(digits).number())
            .is_none_or(|rounds| (1000..1_000_000_000).contains(&rounds))
}

#[builtins]
impl Functions {
    fn crypt(string: Str, salt: Str) -> String {
        let [password, setting] = [&string, &salt].map(|text| text.split(|&byte| byte == 0).next().unwrap_or_default());
        let hash =
            is_usable(setting).then(|| pwhash::unix::crypt(password, &String::from_utf8_lossy(setting)).ok()).flatten();
        hash.unwrap_or_else(|| if salt.starts_with(b"*0") { "*1" } else { "*0" }.into())
    }

    fn password_hash(
        cx: &mut Cx,
        password: Str,
        algo: &Value,
        #[default(Array::new())] options: Array,
    ) -> Result<String> {
        let algo = creole_vm::FromArg::from_arg(cx, algo, 1)
            .and_then(|algo: Option<_>| Scheme::wanted(cx, algo.as_ref(), &options))?;
        if element(cx, &options, "salt").is_some() {
            warning(cx, "The \"salt\" option has been ignored, since providing a custom salt is no longer supported")?;
        }
        match algo {
            Some(Scheme::Bcrypt(cost)) => bcrypt(cx, &password, cost),
            Some(Scheme::Argon(kind, costs)) => argon(cx, &password, kind, costs),
            None => Err(value_error(cx, 1, "must be a valid password hashing algorithm")),
        }
    }

    fn password_verify(password: Str, hash: Str) -> bool {
        match Scheme::of(&hash) {
            Some(Scheme::Argon(_, [memory, _, lanes])) => {
                let verify = |parsed| Argon2::default().verify_password(&password, &parsed);
                lanes < 1 << 24 && has_room(memory) && PasswordHash::new(&hash.lossy()).and_then(verify).is_ok()
            }
            _ => hash.len() >= 13 && are_equal(Self::crypt(password, hash.clone()).as_bytes(), &hash),
        }
    }

    fn password_needs_rehash(
        cx: &mut Cx,
        hash: Str,
        algo: &Value,
        #[default(Array::new())] options: Array,
    ) -> Result<bool> {
        let given: Option<IntOrText> = creole_vm::FromArg::from_arg(cx, algo, 1)?;
        let Some(wanted) = Scheme::wanted(cx, given.as_ref(), &options)? else {
            let name = convert::to_string(cx, algo)?;
            return warning(cx, format!("Unknown password hashing algorithm: {name}")).map(|()| false);
        };
        Ok(Scheme::of(&hash) != Some(wanted))
    }

    fn password_get_info(hash: Str) -> Array {
        match Scheme::of(&hash) {
            Some(Scheme::Bcrypt(cost)) => {
                record! {"algo" => "2y", "algoName" => "bcrypt", "options" => record! {"cost" => cost}}
            }
            Some(Scheme::Argon(kind, costs)) => {
                let options =
                    record! {ARGON_OPTIONS[0] => costs[0], ARGON_OPTIONS[1] => costs[1], ARGON_OPTIONS[2] => costs[2]};
                record! {"algo" => kind.as_str(), "algoName" => kind.as_str(), "options" => options}
            }
            None => record! {"algo" => (), "algoName" => "unknown", "options" => Array::new()},
        }
    }

    fn password_algos() -> Array {
        list!["2y", "argon2i", "argon2id"]
    }
}
