//! The ini settings, as strings: their defaults, what the program started with, and what it has changed.

use creole_heap::{HashMap, Str};
use creole_php_runtime::{convert, local, settings};
use creole_vm::{Cx, Result};
use std::cell::RefCell;
use std::rc::Rc;

/// Where a setting may be changed: by a script, for a folder, and in `php.ini`.
pub const ANYWHERE: i64 = 7;
const PER_FOLDER: i64 = 6;
const SYSTEM: i64 = 4;

/// Each is `name=default`, or only the name if there is no default.
const KNOWN: [(i64, &str); 3] = [
    (
        ANYWHERE,
        "arg_separator.output=& assert.active=1 assert.bail=0 assert.callback assert.exception=1 assert.warning=1 \
        bcmath.scale=0 date.default_latitude=31.7667 date.default_longitude=35.2333 \
         date.sunrise_zenith=90.833333 date.sunset_zenith=90.833333 \
         date.timezone=UTC default_charset=UTF-8 default_mimetype=text/html default_socket_timeout=60 \
        display_errors=1 display_startup_errors=1 docref_ext= docref_root= error_append_string error_log \
        error_prepend_string error_reporting fatal_error_backtraces=1 fiber.stack_size html_errors=0 \
        highlight.comment=#FF8000 highlight.default=#0000BB highlight.html=#000000 highlight.keyword=#007700 \
        highlight.string=#DD0000 \
        ignore_repeated_errors=0 ignore_repeated_source=0 ignore_user_abort=0 implicit_flush=1 include_path=. \
        input_encoding internal_encoding log_errors=0 max_execution_time=0 mbstring.detect_order \
        mbstring.internal_encoding mbstring.language=neutral mbstring.strict_detection=0 mbstring.substitute_character \
        mbstring.http_input mbstring.http_output mbstring.http_output_conv_mimetypes=^(text/|application/xhtml\\+xml) \
        mbstring.regex_retry_limit=1000000 mbstring.regex_stack_limit=100000 \
        from iconv.input_encoding= iconv.internal_encoding= iconv.output_encoding= \
        memory_limit=128M open_basedir output_encoding pcre.backtrack_limit=1000000 pcre.jit=1 pcre.recursion_limit=100000 \
        mysqli.default_host mysqli.default_port=3306 mysqli.default_pw mysqli.default_socket mysqli.default_user \
        mysqlnd.net_read_timeout=86400 sqlite3.defensive=1 \
        session.cache_expire=180 session.cache_limiter=nocache session.cookie_domain= session.cookie_httponly=0 \
         session.cookie_lifetime=0 session.cookie_partitioned=0 session.cookie_path=/ session.cookie_samesite= \
         session.cookie_secure=0 session.gc_divisor=100 session.gc_maxlifetime=1440 session.gc_probability=1 \
         session.lazy_write=1 session.name=PHPSESSID session.referer_check= session.save_handler=files \
         session.save_path= session.serialize_handler=php session.sid_bits_per_character=4 session.sid_length=32 \
         session.use_cookies=1 session.use_only_cookies=1 session.use_strict_mode=0 session.use_trans_sid=0 \
         precision=14 serialize_precision=-1 unserialize_callback_func unserialize_max_depth=4096 user_agent \
        zend.assertions=1 zend.enable_gc=1 zend.exception_ignore_args=0 zend.exception_string_param_max_len=15",
    ),
    (
        PER_FOLDER,
        "auto_append_file auto_prepend_file \
         arg_separator.input=& max_input_nesting_level=64 max_input_time=-1 max_input_vars=1000 output_buffering=0 \
        curl.cainfo mail.add_x_header=0 mail.force_extra_parameters mail.log mail.mixed_lf_and_crlf=0 \
        openssl.cafile openssl.capath \
        filter.default=unsafe_raw filter.default_flags mbstring.encoding_translation=0 \
        enable_post_data_reading=1 request_order session.auto_start=0 \
         post_max_size=8M register_argc_argv=0 short_open_tag=1 upload_max_filesize=2M variables_order=EGPCS",
    ),
    (
        SYSTEM,
        "allow_url_fopen=1 allow_url_include=0 max_memory_limit=-1 phar.readonly=1 phar.require_hash=1 sys_temp_dir \
        apc.enable_cli=1 apc.enabled=1 apc.shm_size=32M expose_php=1 file_uploads=1 max_file_uploads=20 \
         max_multipart_body_parts=-1 upload_tmp_dir \
         mysqli.allow_local_infile=0 mysqli.local_infile_directory pdo_mysql.default_socket",
    ),
];

/// Those whose defaults have spaces.
const SPACED: [(i64, &str); 1] = [(SYSTEM, "sendmail_path=/usr/sbin/sendmail -t -i")];

#[derive(Clone)]
pub struct Setting {
    pub access: i64,
    pub initial: Option<Str>,
    pub value: Option<Str>,
}

#[derive(Default)]
struct Table(Option<Rc<Settings>>);

type Settings = HashMap<&'static str, Setting>;

/// The table that the last environment started with, and the settings that gave it.
#[derive(Default)]
struct FirstTable(RefCell<(Vec<(String, String)>, Table)>);

fn entries() -> impl Iterator<Item = (i64, &'static str)> {
    KNOWN.into_iter().flat_map(|(access, list)| list.split(' ').map(move |entry| (access, entry))).chain(SPACED)
}

/// Every setting, as `name=default`, or only the name if there is no default.
pub fn defaults() -> impl Iterator<Item = &'static str> {
    entries().map(|(_, entry)| entry)
}

fn first_table(cx: &mut Cx) -> Rc<Settings> {
    let ((known, Table(table)), startup) = (&mut *cx.state::<FirstTable>().0.borrow_mut(), &settings::of(cx).startup);
    if known != startup {
        (*known, *table) = (startup.clone(), None);
    }
    let settings = entries().map(|(access, entry)| {
        let (name, default) = entry.split_once('=').map_or((entry, None), |(name, default)| (name, Some(default)));
        let given = startup.iter().rfind(|(given, _)| given == name).map(|(_, value)| &value[..]);
        let initial = given.or(default).map(Str::from);
        (name, Setting { access, value: initial.clone(), initial })
    });
    table.get_or_insert_with(|| Rc::new(settings.collect())).clone()
}

fn table(cx: &mut Cx) -> &mut Rc<Settings> {
    let first = local::<Table>(cx).0.is_none().then(|| first_table(cx));
    local::<Table>(cx).0.get_or_insert_with(|| first.unwrap_or_default())
}

pub fn all(cx: &mut Cx) -> &Settings {
    table(cx)
}

pub fn setting_mut<'a>(cx: &'a mut Cx, name: &str) -> Option<&'a mut Setting> {
    Rc::make_mut(table(cx)).get_mut(name)
}

/// A setting such as `8M`, in bytes.
pub fn quantity(cx: &mut Cx, name: &str) -> i64 {
    settings::quantity::parse(&text(cx, name)).0
}

#[derive(Default)]
struct Version(u64);

/// A number that is new on this worker whenever any setting may have changed.
#[inline]
pub fn version(cx: &mut Cx) -> u64 {
    #[derive(Default)]
    struct Last(std::cell::Cell<u64>);
    if local::<Version>(cx).0 == 0 {
        let Last(last) = cx.state();
        last.update(|last| last + 1);
        local::<Version>(cx).0 = last.get();
    }
    local::<Version>(cx).0
}

pub fn text(cx: &mut Cx, name: &str) -> Str {
    all(cx).get(name).and_then(|setting| setting.value.clone()).unwrap_or_default()
}

pub fn number(cx: &mut Cx, name: &str) -> i64 {
    convert::leading_number(&text(cx, name)).and_then(|(number, _)| number.as_int()).unwrap_or(0)
}

/// Changes a setting, if the program may and the value is allowed, and gives what it was.
pub fn set(cx: &mut Cx, name: &str, value: Str) -> Option<Str> {
    all(cx).get(name).filter(|setting| setting.access == ANYWHERE)?;
    local::<Version>(cx).0 = 0;
    let ceiling = (name == "memory_limit").then(|| settings::memory_ceiling(cx, &value.lossy())).flatten();
    let value = ceiling.map_or(value, Str::from);
    settings::apply(cx, name, &value.lossy())
        .then(|| setting_mut(cx, name))?
        .map(|setting| setting.value.replace(value).unwrap_or_default())
}

/// An extension's opinion of a setting's new value. It may warn, and says whether the value is allowed.
pub type Check = fn(&mut Cx, &str, &Str) -> Result<bool>;

#[derive(Default)]
struct Checks(std::cell::Cell<&'static [Check]>);

pub fn add_checks(cx: &mut Cx, checks: &'static [Check]) {
    cx.state::<Checks>().0.set(checks);
}

pub fn allows(cx: &mut Cx, name: &str, value: &Str) -> Result<bool> {
    cx.state::<Checks>().0.get().iter().try_fold(true, |allowed, check| Ok(allowed && check(cx, name, value)?))
}

/// Reports on the settings that the program starts with.
pub fn check_startup(cx: &mut Cx) -> Result<()> {
    let mut last = settings::of(cx).startup.clone();
    last.reverse();
    last.sort_by(|a, b| a.0.cmp(&b.0));
    last.dedup_by(|a, b| a.0 == b.0);
    last.iter().try_for_each(|(name, value)| allows(cx, name, &value[..].into()).map(drop))
}

/// The name of the encoding that strings are taken to be in.
pub fn internal_charset(cx: &mut Cx) -> Str {
    Some(text(cx, "internal_encoding")).filter(|name| !name.is_empty()).unwrap_or_else(|| text(cx, "default_charset"))
}

pub fn is_on(cx: &mut Cx, name: &str) -> bool {
    ["on", "yes", "true"].iter().any(|word| text(cx, name).eq_ignore_ascii_case(word.as_bytes()))
        || number(cx, name) != 0
}
