//! `hashlib.scrypt`.

use creole_heap::Value;
use creole_python_runtime::buffer::Readable;
use creole_python_runtime::{ModuleDef, bail};
use creole_vm::{Cx, Result, builtins};

pub static MODULE: ModuleDef = ModuleDef { functions: &[Functions::BUILTINS], ..ModuleDef::new("_scrypt") };

const LARGEST: i64 = i32::MAX as i64;
const USUAL_MEMORY: i64 = 32 << 20;

#[builtins]
impl Functions {
    fn scrypt(
        cx: &mut Cx,
        password: Readable,
        #[named] salt: Readable,
        #[named] n: i64,
        #[named] r: i64,
        #[named] p: i64,
        #[named]
        #[default(0)]
        maxmem: i64,
        #[named]
        #[default(64)]
        dklen: i64,
    ) -> Result<Value> {
        if n.min(r).min(p) < 0 {
            bail!(cx, VALUE_ERROR, "Cannot convert negative int");
        } else if n < 2 || n.count_ones() != 1 {
            bail!(cx, VALUE_ERROR, "n must be a power of 2.");
        } else if !(0..=LARGEST).contains(&maxmem) {
            bail!(cx, VALUE_ERROR, "maxmem must be positive and smaller than {LARGEST}");
        } else if !(1..=LARGEST).contains(&dklen) {
            bail!(cx, VALUE_ERROR, "dklen must be greater than 0 and smaller than {LARGEST}");
        }
        let memory = n.saturating_add(p).saturating_add(2).saturating_mul(r).saturating_mul(128);
        if r.min(p) > 0 && (memory > if maxmem == 0 { USUAL_MEMORY } else { maxmem } || i64::from(n.ilog2()) >= 16 * r)
        {
            bail!(cx, VALUE_ERROR, "[digital envelope routines] memory limit exceeded");
        }
        let Ok(parameters) = ::scrypt::Params::new(n.ilog2() as u8, r as u32, p as u32) else {
            bail!(cx, VALUE_ERROR, "Invalid parameter combination for n, r, p, maxmem.")
        };
        cx.reserve((memory + 2 * dklen) as usize, 1)?;
        let mut key = vec![0; dklen as usize];
        ::scrypt::scrypt(&password, &salt, &parameters, &mut key).expect("the key's length is in range");
        Ok(Value::bytes(key))
    }
}
