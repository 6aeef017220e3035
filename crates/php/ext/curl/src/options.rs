//! A handle's options: an array by their numbers, with each value converted when it is set.

use crate::constants::*;
use crate::easy::Easy;
use crate::share::Share;
use crate::{cookies, errors, form};
use creole_heap::{Array, KeyRef, Str, Value};
use creole_php_runtime::errors::{argument_error, current_function};
use creole_php_runtime::settings::basedir;
use creole_php_runtime::{arrays, callable, convert, resource, throw};
use creole_php_streams::handle::Open;
use creole_php_support::opaque::Handle;
use creole_php_support::{ini, notice, resolved, value_error, warning};
use creole_vm::{Cx, Result, builtins};

pub const BINARY_TRANSFER: i64 = 19914;

/// Keys of no option. Each holds the number of the option that last decided the matter.
pub const METHOD: i64 = -2;
pub const BODY_TARGET: i64 = -3;
pub const HEADER_TARGET: i64 = -4;

/// Ignoring these would leave a program less safe than it asked to be, or doing something else altogether.
const REFUSED: [i64; 12] = [
    CURLOPT_AWS_SIGV4,
    CURLOPT_CONNECT_ONLY,
    CURLOPT_CRLFILE,
    CURLOPT_DNS_SERVERS,
    CURLOPT_DOH_URL,
    CURLOPT_HAPROXYPROTOCOL,
    CURLOPT_HSTS,
    CURLOPT_ISSUERCERT,
    CURLOPT_ISSUERCERT_BLOB,
    CURLOPT_PRE_PROXY,
    CURLOPT_SSL_VERIFYSTATUS,
    CURLOPT_TLSAUTH_USERNAME,
];

const LISTS: [i64; 10] = [
    CURLOPT_CONNECT_TO,
    CURLOPT_HTTP200ALIASES,
    CURLOPT_HTTPHEADER,
    CURLOPT_MAIL_RCPT,
    CURLOPT_POSTQUOTE,
    CURLOPT_PREQUOTE,
    CURLOPT_PROXYHEADER,
    CURLOPT_QUOTE,
    CURLOPT_RESOLVE,
    CURLOPT_TELNETOPTIONS,
];

const FILES: [i64; 4] = [CURLOPT_COOKIEFILE, CURLOPT_COOKIEJAR, CURLOPT_CAINFO, CURLOPT_SSLCERT];

#[derive(Clone)]
pub struct Options(pub Array);

impl Options {
    pub fn get(&self, option: i64) -> Option<&Value> {
        self.0.get(option).filter(|value| !value.is_null())
    }

    pub fn number(&self, option: i64) -> Option<i64> {
        self.get(option)?.as_int()
    }

    pub fn positive(&self, option: i64) -> Option<u64> {
        self.number(option).filter(|&number| number > 0).map(|number| number as u64)
    }

    pub fn is_on(&self, option: i64) -> bool {
        self.number(option).is_some_and(|number| number != 0)
    }

    pub fn is_off(&self, option: i64) -> bool {
        self.number(option) == Some(0)
    }

    pub fn text(&self, option: i64) -> Option<Str> {
        self.get(option)?.as_str().cloned()
    }

    /// Its text, unless that is empty.
    pub fn words(&self, option: i64) -> Option<Str> {
        self.text(option).filter(|text| !text.is_empty())
    }

    pub fn list(&self, option: i64) -> impl Iterator<Item = &Str> {
        self.get(option).and_then(Value::as_array).into_iter().flat_map(Array::values).filter_map(Value::as_str)
    }
}

fn stream(cx: &mut Cx, option: i64, value: &Value) -> Result<Value> {
    let open = resource::of(value).and_then(|it| it.handle::<Open>());
    let function = current_function(cx);
    match open {
        None if value.is_null() => {}
        None if resource::of(value).is_some() => {
            throw!(cx, "TypeError", "{function}(): supplied resource is not a valid File-Handle resource")
        }
        None => throw!(cx, "TypeError", "{function}(): supplied argument is not a valid File-Handle resource"),
        Some(open) if option != CURLOPT_INFILE && open.mode.starts_with(b"r") && !open.mode.contains(&b'+') => {
            throw!(cx, "ValueError", "{function}(): The provided file handle must be writable")
        }
        Some(_) => {}
    }
    Ok(value.clone())
}

fn plain_text(cx: &mut Cx, value: &Value) -> Result<Value> {
    let text = convert::to_string(cx, value)?;
    if text.contains(&0) {
        throw!(cx, "ValueError", "{}(): cURL option must not contain any null bytes", current_function(cx));
    }
    Ok(text.into())
}

/// The thousands of an option's number tell its type. `index` is the argument that the value came in.
fn converted(cx: &mut Cx, option: i64, name: &str, value: &Value, index: usize) -> Result<Value> {
    match option {
        CURLOPT_PRIVATE => Ok(value.clone()),
        CURLOPT_SHARE => Ok(Handle::<Share>::of(value).into()),
        CURLOPT_POSTFIELDS => form::fields(cx, value),
        CURLOPT_FILE | CURLOPT_INFILE | CURLOPT_WRITEHEADER | CURLOPT_STDERR => stream(cx, option, value),
        _ if LISTS.contains(&option) => {
            let Some(all) = arrays::as_array(cx, value)? else {
                throw!(cx, "TypeError", "The {name} option must have an array value")
            };
            all.values().map(|it| convert::to_string(cx, &resolved(cx, it))).collect::<Result<Array>>().map(Value::from)
        }
        ..=10000 | CURLOPT_RETURNTRANSFER | 30000..40000 => convert::to_int(cx, value).map(Value::from),
        _ if value.is_null() => Ok(Value::NULL),
        20000..30000 => callable::resolve(cx, value)?.map_err(|why| {
            argument_error(cx, "TypeError", index, &format!("must be a valid callback for option {name}, {why}"))
        }),
        40000.. => convert::to_string(cx, value).map(Value::from),
        _ => plain_text(cx, value),
    }
}

fn protocol_bits(names: &Str) -> Option<i64> {
    names.lossy().to_ascii_uppercase().split(',').try_fold(0, |bits, name| {
        let known =
            [("ALL", CURLPROTO_ALL), ("HTTP", CURLPROTO_HTTP), ("HTTPS", CURLPROTO_HTTPS), ("FILE", CURLPROTO_FILE)];
        let is_other = (0..31).any(|bit| name_of("CURLPROTO_", 1 << bit).is_some_and(|own| &own[10..] == name));
        known.iter().find(|it| it.0 == name).map(|it| bits | it.1).or(is_other.then_some(bits))
    })
}

/// Stores a converted value, with what it means for other options. Gives an error's code if it is refused.
fn store(all: &mut Array, option: i64, value: Value) -> std::result::Result<(), i64> {
    let (number, method) = (value.as_int().unwrap_or(0), all.get(METHOD).and_then(Value::as_int));
    let is_given =
        number != 0 || !(value.is_null() || value.as_int().is_some() || value.as_str().is_some_and(|it| it.is_empty()));
    let if_given = Value::from(is_given.then_some(option));
    match option {
        _ if REFUSED.contains(&option) && is_given => return Err(errors::NOT_BUILT_IN),
        CURLOPT_HTTP_VERSION if number >= CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE => {
            return Err(CURLE_UNSUPPORTED_PROTOCOL);
        }
        CURLOPT_TIMEOUT | CURLOPT_CONNECTTIMEOUT if number < 0 => return Err(CURLE_BAD_FUNCTION_ARGUMENT),
        CURLOPT_TIMEOUT => all.insert(CURLOPT_TIMEOUT_MS, number.saturating_mul(1000)),
        CURLOPT_CONNECTTIMEOUT => all.insert(CURLOPT_CONNECTTIMEOUT_MS, number.saturating_mul(1000)),
        CURLOPT_INFILESIZE_LARGE => all.insert(CURLOPT_INFILESIZE, number),
        CURLOPT_MAXFILESIZE_LARGE => all.insert(CURLOPT_MAXFILESIZE, number),
        CURLOPT_TIMEVALUE_LARGE => all.insert(CURLOPT_TIMEVALUE, number),
        CURLOPT_PROTOCOLS_STR | CURLOPT_REDIR_PROTOCOLS_STR => {
            let bits = value.as_str().map_or(Some(CURLPROTO_ALL), protocol_bits).ok_or(CURLE_UNSUPPORTED_PROTOCOL)?;
            all.insert(if option == CURLOPT_PROTOCOLS_STR { CURLOPT_PROTOCOLS } else { CURLOPT_REDIR_PROTOCOLS }, bits)
        }
        CURLOPT_USERPWD | CURLOPT_PROXYUSERPWD => {
            let mut parts = value.as_str().into_iter().flat_map(|it| it.splitn(2, |&byte| byte == b':')).map(Str::new);
            let first = if option == CURLOPT_USERPWD { CURLOPT_USERNAME } else { CURLOPT_PROXYUSERNAME };
            [first, first + 1].into_iter().for_each(|key| all.insert(key, parts.next()));
        }
        CURLOPT_POSTFIELDS => all.insert(METHOD, CURLOPT_POST),
        CURLOPT_HTTPGET if !is_given => {}
        CURLOPT_POST | CURLOPT_UPLOAD | CURLOPT_PUT | CURLOPT_HTTPGET => {
            all.insert(METHOD, is_given.then_some(if option == CURLOPT_PUT { CURLOPT_UPLOAD } else { option }));
            is_given.then(|| all.remove(CURLOPT_NOBODY));
        }
        CURLOPT_NOBODY if is_given || method == Some(option) => all.insert(METHOD, if_given),
        CURLOPT_RETURNTRANSFER | CURLOPT_FILE | CURLOPT_WRITEFUNCTION => all.insert(BODY_TARGET, if_given),
        CURLOPT_WRITEHEADER | CURLOPT_HEADERFUNCTION => all.insert(HEADER_TARGET, if_given),
        _ => {}
    }
    all.insert(option, value);
    Ok(())
}

pub fn set(cx: &mut Cx, easy: &Easy, option: i64, value: &Value, index: usize) -> Result<bool> {
    let name = match option {
        BINARY_TRANSFER => return Ok(true),
        CURLOPT_SAFE_UPLOAD if convert::to_bool(cx, value)? => return Ok(true),
        CURLOPT_SAFE_UPLOAD => {
            throw!(cx, "ValueError", "{}(): Disabling safe uploads is no longer supported", current_function(cx))
        }
        CURLINFO_HEADER_OUT => "CURLINFO_HEADER_OUT",
        _ if let Some(name) = name_of("CURLOPT_", option) => name,
        _ if index == 1 => return Err(value_error(cx, 1, "must contain only valid cURL options")),
        _ => return Err(value_error(cx, 1, "is not a valid cURL option")),
    };
    let value = converted(cx, option, name, value, index)?;
    let (text, number) = (value.as_str().cloned().unwrap_or_default(), value.as_int().unwrap_or(0));
    match option {
        _ if FILES.contains(&option) && !text.is_empty() && !basedir::check(cx, &text)? => return Ok(false),
        CURLOPT_PROTOCOLS | CURLOPT_REDIR_PROTOCOLS
            if number & CURLPROTO_FILE != 0 && !ini::text(cx, "open_basedir").is_empty() =>
        {
            return warning(cx, "CURLPROTO_FILE cannot be activated when an open_basedir is set").map(|()| false);
        }
        CURLOPT_SSL_VERIFYHOST if number == 1 => {
            notice(cx, "CURLOPT_SSL_VERIFYHOST no longer accepts the value 1, value 2 will be used instead")?
        }
        CURLOPT_COOKIELIST => cookies::obey(cx, easy, &text)?,
        CURLOPT_COOKIEFILE => easy.state.borrow_mut().cookie_files.push(text),
        _ => {}
    }
    let outcome = store(easy.options.get_mut(cx), option, value);
    easy.note(outcome.err().unwrap_or(CURLE_OK), "");
    Ok(outcome.is_ok())
}

#[builtins]
impl Functions {
    fn curl_setopt(cx: &mut Cx, handle: Handle<Easy>, option: i64, value: &Value) -> Result<bool> {
        set(cx, &handle, option, value, 2)
    }

    fn curl_setopt_array(cx: &mut Cx, handle: Handle<Easy>, options: Array) -> Result<bool> {
        for (key, value) in options.iter() {
            let KeyRef::Int(option) = key else { return Err(value_error(cx, 1, "contains an invalid cURL option")) };
            if !set(cx, &handle, option, &resolved(cx, value), 1)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
