//! `crypt` and the password functions.

use crate::digests::are_equal;
use creole_heap::{Array, Str, Value};
use creole_php_runtime::{convert, throw};
use creole_php_support::{element, list, record, value_error, warning};
use creole_vm::{Cx, Result, builtins};
use pwhash::bcrypt::{BcryptSetup, BcryptVariant};

pub const DEFAULT_COST: i64 = 12;

fn cost_of(hash: &[u8]) -> Option<i64> {
    std::str::from_utf8(hash.strip_prefix(b"$2y$").filter(|_| hash.len() == 60)?.get(..2)?).ok()?.parse().ok()
}

fn is_bcrypt(algorithm: &Value) -> bool {
    algorithm.is_null()
        || matches!(algorithm.as_int(), Some(0 | 1))
        || algorithm.as_str().is_some_and(|name| name == "2y")
}

fn wanted_cost(cx: &mut Cx, options: &Array) -> Result<i64> {
    element(cx, options, "cost").map_or(Ok(DEFAULT_COST), |cost| convert::to_int(cx, &cost))
}

#[builtins]
impl Functions {
    fn crypt(string: Str, salt: Str) -> String {
        let (password, salt) = (string.split(|&byte| byte == 0).next().unwrap_or_default(), salt.lossy());
        // The crate slices the salt by bytes, and takes an unknown scheme for DES.
        let is_usable = salt.is_ascii() && !salt.starts_with("$2$") && !salt.starts_with("$sha1");
        let hash = is_usable.then(|| pwhash::unix::crypt(password, &salt).ok()).flatten();
        hash.unwrap_or_else(|| if salt.starts_with("*0") { "*1" } else { "*0" }.into())
    }

    fn password_hash(
        cx: &mut Cx,
        password: Str,
        algo: &Value,
        #[default(Array::new())] options: Array,
    ) -> Result<String> {
        let cost = wanted_cost(cx, &options)?;
        if !is_bcrypt(algo) {
            return Err(value_error(cx, 1, "must be a valid password hashing algorithm"));
        } else if password.contains(&0) {
            throw!(cx, "ValueError", "Bcrypt password must not contain null character");
        } else if element(cx, &options, "salt").is_some() {
            warning(cx, "The \"salt\" option has been ignored, since providing a custom salt is no longer supported")?;
        }
        let setup = BcryptSetup { salt: None, cost: Some(cost.clamp(0, 99) as u32), variant: Some(BcryptVariant::V2y) };
        let Ok(hash) = pwhash::bcrypt::hash_with(setup, &password) else {
            throw!(cx, "ValueError", "Invalid bcrypt cost parameter specified: {cost}")
        };
        Ok(hash)
    }

    fn password_verify(password: Str, hash: Str) -> bool {
        hash.len() >= 13 && are_equal(Self::crypt(password, hash.clone()).as_bytes(), &hash)
    }

    fn password_needs_rehash(
        cx: &mut Cx,
        hash: Str,
        algo: &Value,
        #[default(Array::new())] options: Array,
    ) -> Result<bool> {
        if !is_bcrypt(algo) {
            let name = convert::to_string(cx, algo)?;
            return warning(cx, format!("Unknown password hashing algorithm: {name}")).map(|()| false);
        }
        Ok(cost_of(&hash) != Some(wanted_cost(cx, &options)?))
    }

    fn password_get_info(hash: Str) -> Array {
        match cost_of(&hash) {
            Some(cost) => record! { "algo" => "2y", "algoName" => "bcrypt", "options" => record! { "cost" => cost } },
            None => record! { "algo" => (), "algoName" => "unknown", "options" => Array::new() },
        }
    }

    fn password_algos() -> Array {
        list!["2y"]
    }
}
