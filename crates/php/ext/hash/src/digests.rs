//! Digests of strings, files and streams, and keys derived from them.

use crate::algorithms::{ALL, Algorithm, Context};
use creole_heap::{Array, Object, Str, Value};
use creole_php_runtime::{convert, errors, names, throw};
use creole_php_support::deprecated;
use creole_php_support::text::hex;
use creole_php_support::{FALSE, Path, element, inner, size, type_error, value_error};
use creole_vm::{Cx, Result, builtins};
use digest::Digest;

fn algorithm(cx: &mut Cx, name: &[u8], is_keyed: bool) -> Result<&'static Algorithm> {
    let found =
        ALL.iter().find(|it| name.eq_ignore_ascii_case(it.name.as_bytes()) && (!is_keyed || it.block.is_some()));
    found.ok_or_else(|| {
        value_error(
            cx,
            0,
            &format!("must be a valid {}hashing algorithm", if is_keyed { "cryptographic " } else { "" }),
        )
    })
}

fn start(cx: &mut Cx, name: &[u8], options: Option<Array>) -> Result<Context> {
    let (algorithm, options) = (algorithm(cx, name, false)?, options.unwrap_or_default());
    let ([seed, secret], name) = (["seed", "secret"].map(|key| element(cx, &options, key)), algorithm.name);
    let takes_secret = matches!(name, "xxh3" | "xxh128");
    if let Some(secret) = secret.filter(|_| takes_secret) {
        if seed.is_some() {
            throw!(cx, "Error", "{name}: Only one of seed or secret is to be passed for initialization");
        } else if secret.as_str().is_none() {
            deprecated(
                cx,
                "Passing a secret of a type other than string is deprecated because it implicitly converts to a string, potentially hiding bugs",
            )?;
        }
        let secret = convert::to_string(cx, &secret)?;
        let Some(context) = Context::with_secret(algorithm, &secret) else {
            throw!(cx, "Error", "{name}: Secret length must be >= 136 bytes, {} bytes passed", secret.len())
        };
        return Ok(context);
    } else if seed.as_ref().is_some_and(|seed| seed.as_int().is_none())
        && (name.starts_with("xxh") || name.starts_with("murmur"))
    {
        let why = if takes_secret { "ignored" } else { "the same as setting the seed to 0" };
        deprecated(cx, format!("Passing a seed of a type other than int is deprecated because it is {why}"))?;
    }
    Ok(Context::new(algorithm, seed.and_then(|seed| seed.as_int()).unwrap_or(0) as u64))
}

fn shown(digest: &[u8], binary: bool) -> Str {
    if binary { digest.into() } else { hex(digest) }
}

fn of_file(cx: &mut Cx, mut context: Context, path: &Path, binary: bool) -> Result<Value> {
    let was_read = creole_php_streams::read_in_pieces(cx, path, |piece| context.inner.update(piece))?;
    Ok(if was_read { shown(&context.digest(&[]), binary).into() } else { FALSE })
}

fn with_context<T>(cx: &mut Cx, object: &Value, work: impl FnOnce(&mut Option<Context>) -> Option<T>) -> Result<T> {
    let Some(object) = object.as_object().filter(|_| names::is_instance(object, "HashContext")) else {
        return Err(type_error(cx, 0, "HashContext", object));
    };
    inner::change(cx, object, work)
        .flatten()
        .ok_or_else(|| errors::argument_error(cx, "TypeError", 0, "must be a valid, non-finalized HashContext"))
}

pub fn are_equal(left: &[u8], right: &[u8]) -> bool {
    subtle::ConstantTimeEq::ct_eq(left, right).into()
}

#[builtins]
impl Methods {
    fn __debugInfo(cx: &Cx, this: Object) -> Array {
        creole_php_support::record! {"algo" => inner::get::<Option<Context>>(cx, &this).flatten().map(|context| context.name)}
    }
}

#[builtins]
impl Functions {
    fn md5(string: Str, #[default(false)] binary: bool) -> Str {
        shown(&md5::Md5::digest(string), binary)
    }

    fn sha1(string: Str, #[default(false)] binary: bool) -> Str {
        shown(&sha1::Sha1::digest(string), binary)
    }

    fn crc32(string: Str) -> u32 {
        crc32fast::hash(&string)
    }

    fn md5_file(cx: &mut Cx, filename: Path, #[default(false)] binary: bool) -> Result<Value> {
        Self::hash_file(cx, "md5".into(), filename, binary, None)
    }

    fn sha1_file(cx: &mut Cx, filename: Path, #[default(false)] binary: bool) -> Result<Value> {
        Self::hash_file(cx, "sha1".into(), filename, binary, None)
    }

    fn hash(cx: &mut Cx, algo: Str, data: Str, #[default(false)] binary: bool, options: Option<Array>) -> Result<Str> {
        Ok(shown(&start(cx, &algo, options)?.digest(&[&data]), binary))
    }

    fn hash_file(
        cx: &mut Cx,
        algo: Str,
        filename: Path,
        #[default(false)] binary: bool,
        options: Option<Array>,
    ) -> Result<Value> {
        start(cx, &algo, options).and_then(|context| of_file(cx, context, &filename, binary))
    }

    fn hash_hmac(cx: &mut Cx, algo: Str, data: Str, key: Str, #[default(false)] binary: bool) -> Result<Str> {
        Ok(shown(&Context::keyed(algorithm(cx, &algo, true)?, &key).digest(&[&data]), binary))
    }

    fn hash_hmac_file(
        cx: &mut Cx,
        algo: Str,
        filename: Path,
        key: Str,
        #[default(false)] binary: bool,
    ) -> Result<Value> {
        algorithm(cx, &algo, true).and_then(|algorithm| of_file(cx, Context::keyed(algorithm, &key), &filename, binary))
    }

    fn hash_init(
        cx: &mut Cx,
        algo: Str,
        #[default(0)] flags: i64,
        #[default(Str::empty())] key: Str,
        options: Option<Array>,
    ) -> Result<Object> {
        let context = match algorithm(cx, &algo, false)? {
            _ if flags & 1 == 0 => start(cx, &algo, options)?,
            Algorithm { block: None, .. } => {
                return Err(value_error(cx, 0, "must be a cryptographic hashing algorithm if HMAC is requested"));
            }
            _ if key.is_empty() => return Err(value_error(cx, 2, "must not be empty when HMAC is requested")),
            algorithm => Context::keyed(algorithm, &key),
        };
        inner::instance(cx, "HashContext", Some(context))
    }

    fn hash_update(cx: &mut Cx, context: &Value, data: Str) -> Result<bool> {
        with_context(cx, context, |context| context.as_mut().map(|context| context.inner.update(&data))).map(|()| true)
    }

    fn hash_update_stream(cx: &mut Cx, context: &Value, stream: &Value, #[default(-1)] length: i64) -> Result<usize> {
        with_context(cx, context, |context| context.as_ref().map(drop))?;
        let data = creole_php_streams::read_argument(cx, stream, 1, length as usize)?;
        Self::hash_update(cx, context, data.clone()).map(|_| data.len())
    }

    fn hash_update_file(cx: &mut Cx, context: &Value, filename: Path, _stream_context: Option<&Value>) -> Result<bool> {
        let mut copy = with_context(cx, context, |context| context.clone())?;
        let was_read = creole_php_streams::read_in_pieces(cx, &filename, |piece| copy.inner.update(piece))?;
        with_context(cx, context, |context| context.replace(copy)).map(|_| was_read)
    }

    fn hash_final(cx: &mut Cx, context: &Value, #[default(false)] binary: bool) -> Result<Str> {
        Ok(shown(&with_context(cx, context, Option::take)?.digest(&[]), binary))
    }

    fn hash_copy(cx: &mut Cx, context: &Value) -> Result<Object> {
        with_context(cx, context, |context| context.clone())
            .and_then(|copy| inner::instance(cx, "HashContext", Some(copy)))
    }

    fn hash_algos() -> Array {
        ALL.iter().map(|it| it.name).collect()
    }

    fn hash_hmac_algos() -> Array {
        ALL.iter().filter(|it| it.block.is_some()).map(|it| it.name).collect()
    }

    fn hash_equals(cx: &mut Cx, known_string: &Value, user_string: &Value) -> Result<bool> {
        let known = convert::string_of(known_string).ok_or_else(|| type_error(cx, 0, "string", known_string))?;
        Ok(are_equal(known, convert::string_of(user_string).ok_or_else(|| type_error(cx, 1, "string", user_string))?))
    }

    fn hash_pbkdf2(
        cx: &mut Cx,
        algo: Str,
        password: Str,
        salt: Str,
        iterations: i64,
        #[default(0)] length: i64,
        #[default(false)] binary: bool,
        _options: Option<Array>,
    ) -> Result<Str> {
        let keyed = Context::keyed(algorithm(cx, &algo, true)?, &password);
        if iterations <= 0 {
            return Err(value_error(cx, 3, "must be greater than 0"));
        }
        let (length, mut key) = (size(cx, 4, length)?, Str::empty());
        cx.reserve(length, 1)?;
        for number in 1..=u32::MAX {
            let mut link = keyed.clone().digest(&[&salt, &number.to_be_bytes()]);
            let mut block = link.clone();
            for _ in 1..iterations {
                cx.poll()?;
                link = keyed.clone().digest(&[&link]);
                block.iter_mut().zip(&link).for_each(|(byte, other)| *byte ^= other);
            }
            key.append(&shown(&block, binary));
            if key.len() >= length {
                break;
            }
        }
        Ok(if length == 0 { key } else { key.slice(0..length.min(key.len())) })
    }

    fn hash_hkdf(
        cx: &mut Cx,
        algo: Str,
        key: Str,
        #[default(0)] length: i64,
        #[default(Str::empty())] info: Str,
        #[default(Str::empty())] salt: Str,
    ) -> Result<Str> {
        let algorithm = algorithm(cx, &algo, true)?;
        let extracted = Context::keyed(algorithm, &salt).digest(&[&key]);
        let length = match size(cx, 2, length)? {
            _ if key.is_empty() => return Err(value_error(cx, 1, "must not be empty")),
            0 => extracted.len(),
            length if length > 255 * extracted.len() => {
                return Err(value_error(cx, 2, &format!("must be less than or equal to {}", 255 * extracted.len())));
            }
            length => length,
        };
        let blocks = (1..=255).scan(Vec::new(), |block, number| {
            *block = Context::keyed(algorithm, &extracted).digest(&[block, &info, &[number]]);
            Some(block.clone())
        });
        Ok(blocks.flatten().take(length).collect::<Vec<_>>().into())
    }
}
