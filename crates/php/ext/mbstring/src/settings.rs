//! What a program has chosen, which takes the place of the ini settings.

use crate::text::{Encoding, find};
use creole_heap::{Array, Str, Value};
use creole_php_charset::{Charset, LISTED, UTF8};
use creole_php_runtime::{convert, local};
use creole_php_support::{IntOrText, TRUE, Texts, fail, ini, record, resolved, value_error};
use creole_vm::{Cx, Result, builtins};

#[derive(Clone, Copy)]
pub enum Substitute {
    Nothing,
    Long,
    Entity,
    Character(u32),
}

#[derive(Default)]
pub struct Chosen {
    internal: Option<&'static Charset>,
    /// What the settings say, with their version.
    configured: Option<(u64, &'static Charset)>,
    /// The inner `None` is "pass".
    output: Option<Option<&'static Charset>>,
    order: Option<Vec<&'static Charset>>,
    substitute: Option<Substitute>,
    pub input: Option<&'static Charset>,
    pub last_named: Option<&'static Charset>,
    pub errors: i64,
}

pub fn of(cx: &mut Cx) -> &mut Chosen {
    local(cx)
}

/// The first of mbstring's own setting, the general one and `default_charset` that is not empty.
pub fn configured(cx: &mut Cx, own: &str, general: &str) -> Str {
    [own, general, "default_charset"]
        .into_iter()
        .map(|name| ini::text(cx, name))
        .find(|it| !it.is_empty())
        .unwrap_or_default()
}

pub fn check_setting(cx: &mut Cx, name: &str, value: &Str) -> Result<bool> {
    let Some(own) = name.strip_prefix("mbstring.") else { return Ok(true) };
    if matches!(own, "internal_encoding" | "http_input" | "http_output") {
        creole_php_support::deprecated(cx, format!("Use of {name} is deprecated"))?;
    }
    let complaint = match own {
        "internal_encoding" => {
            of(cx).internal = None;
            let is_unknown = !value.is_empty() && Charset::listed(value).is_none();
            is_unknown.then(|| format!("Unknown encoding \"{value}\" in ini setting"))
        }
        "http_input" | "detect_order" if value != "pass" => expand(cx, split(value))
            .err()
            .map(|name| format!("INI setting contains invalid encoding \"{}\"", before_nul(&name))),
        _ => None,
    };
    complaint
        .map_or(Ok(true), |complaint| creole_php_support::warning(cx, complaint).map(|()| own == "internal_encoding"))
}

pub fn internal(cx: &mut Cx) -> &'static Charset {
    let version = ini::version(cx);
    match (of(cx).internal, of(cx).configured) {
        (Some(charset), _) => charset,
        (_, Some((seen, charset))) if seen == version => charset,
        _ => {
            let charset =
                Charset::listed(&configured(cx, "mbstring.internal_encoding", "internal_encoding")).unwrap_or(UTF8);
            of(cx).configured.insert((version, charset)).1
        }
    }
}

pub fn output(cx: &mut Cx) -> Option<&'static Charset> {
    of(cx).output.unwrap_or_else(|| Charset::listed(&configured(cx, "mbstring.http_output", "output_encoding")))
}

fn substitute_named(name: &[u8]) -> Option<Substitute> {
    match &name.to_ascii_lowercase()[..] {
        b"none" => Some(Substitute::Nothing),
        b"long" => Some(Substitute::Long),
        b"entity" => Some(Substitute::Entity),
        _ => None,
    }
}

pub fn substitute(cx: &mut Cx) -> Substitute {
    of(cx).substitute.unwrap_or_else(|| {
        let text = ini::text(cx, "mbstring.substitute_character");
        let text = text.lossy();
        let code = text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16));
        substitute_named(text.as_bytes()).unwrap_or(Substitute::Character(code.unwrap_or('?'.into())))
    })
}

pub struct Language {
    /// Its own first.
    names: &'static str,
    /// What "auto" means after ASCII.
    encodings: &'static str,
    pub mail_charset: &'static str,
    pub has_base64_headers: bool,
    body_encoding: &'static str,
}

const fn language(
    names: &'static str,
    encodings: &'static str,
    mail_charset: &'static str,
    has_base64_headers: bool,
    body_encoding: &'static str,
) -> Language {
    Language { names, encodings, mail_charset, has_base64_headers, body_encoding }
}

static LANGUAGES: [Language; 10] = [
    language("neutral", "UTF-8", "UTF-8", true, "BASE64"),
    language("uni,universal", "UTF-8", "UTF-8", true, "BASE64"),
    language("English,en", "UTF-8", "ISO-8859-1", false, "8bit"),
    language("German,de,Deutsch", "UTF-8", "ISO-8859-15", false, "8bit"),
    language("Japanese,ja", "JIS UTF-8 EUC-JP SJIS", "ISO-2022-JP", true, "7bit"),
    language("Korean,ko", "UTF-8 EUC-KR UHC", "ISO-2022-KR", true, "7bit"),
    language("Simplified Chinese,zh-cn", "UTF-8 EUC-CN CP936", "EUC-CN", true, "7bit"),
    language("Traditional Chinese,zh-tw", "UTF-8 BIG-5", "BIG-5", true, "7bit"),
    language("Russian,ru", "UTF-8 KOI8-R Windows-1251 CP866", "KOI8-R", false, "8bit"),
    language("Turkish,tr", "UTF-8 ISO-8859-9 Windows-1254", "ISO-8859-9", false, "8bit"),
];

impl Language {
    fn named(name: &[u8]) -> Option<&'static Self> {
        LANGUAGES.iter().find(|it| it.names.split(',').any(|own| own.as_bytes().eq_ignore_ascii_case(name)))
    }

    pub fn current(cx: &mut Cx) -> &'static Self {
        Self::named(&ini::text(cx, "mbstring.language")).unwrap_or(&LANGUAGES[0])
    }

    fn name(&self) -> &'static str {
        self.names.split(',').next().unwrap_or_default()
    }

    fn automatic(&self) -> impl Iterator<Item = &'static Charset> {
        ["ASCII"].into_iter().chain(self.encodings.split(' ')).filter_map(|name| Charset::listed(name.as_bytes()))
    }
}

fn expand(cx: &mut Cx, names: Vec<Str>) -> std::result::Result<Vec<&'static Charset>, Str> {
    let (mut charsets, mut automatic) = (Vec::new(), Some(Language::current(cx)));
    for name in names {
        if name.eq_ignore_ascii_case(b"auto") {
            charsets.extend(automatic.take().into_iter().flat_map(Language::automatic));
        } else {
            charsets.push(Charset::listed(&name).ok_or(name)?);
        }
    }
    Ok(charsets)
}

fn split(list: &[u8]) -> Vec<Str> {
    let list = list.strip_prefix(b"\"").and_then(|list| list.strip_suffix(b"\"")).unwrap_or(list);
    list.split(|&byte| byte == b',').filter(|_| !list.is_empty()).map(|name| name.trim_ascii().into()).collect()
}

pub fn configured_list(cx: &mut Cx, list: &[u8]) -> Vec<&'static Charset> {
    expand(cx, split(list)).unwrap_or_default()
}

/// The encodings that an argument lists.
pub fn list(cx: &mut Cx, given: &Texts, index: usize) -> Result<Vec<&'static Charset>> {
    let names = match given {
        Texts::One(list) => split(list),
        Texts::Many(names) => {
            names.values().map(|name| convert::to_string(cx, &resolved(cx, name))).collect::<Result<_>>()?
        }
    };
    match expand(cx, names) {
        Ok(charsets) if charsets.is_empty() => Err(value_error(cx, index, "must specify at least one encoding")),
        Ok(charsets) => Ok(charsets),
        Err(name) => Err(value_error(cx, index, &format!("contains invalid encoding \"{}\"", before_nul(&name)))),
    }
}

pub fn detection_order(cx: &mut Cx) -> Vec<&'static Charset> {
    let setting = ini::text(cx, "mbstring.detect_order");
    let order = of(cx).order.clone().unwrap_or_else(|| configured_list(cx, &setting));
    if order.is_empty() { Language::current(cx).automatic().collect() } else { order }
}

pub fn input_list(cx: &mut Cx) -> Vec<&'static Charset> {
    let setting = configured(cx, "mbstring.http_input", "input_encoding");
    configured_list(cx, &setting)
}

fn names(charsets: Vec<&Charset>) -> Array {
    charsets.into_iter().map(|it| it.name).collect()
}

#[builtins]
impl Functions {
    fn mb_language(cx: &mut Cx, language: Option<Str>) -> Result<Value> {
        let Some(name) = language else { return Ok(Language::current(cx).name().into()) };
        ini::set(cx, "mbstring.language", name.clone());
        Language::named(&name)
            .map(|_| TRUE)
            .ok_or_else(|| value_error(cx, 0, &format!("must be a valid language, \"{name}\" given")))
    }

    fn mb_internal_encoding(cx: &mut Cx, encoding: Option<Str>) -> Result<Value> {
        let Some(name) = encoding else { return Ok(internal(cx).name.into()) };
        of(cx).internal = Some(find(cx, &name, 0)?);
        Ok(TRUE)
    }

    fn mb_http_input(cx: &mut Cx, r#type: Option<Str>) -> Result<Value> {
        let all = input_list(cx);
        match r#type.map(|letter| letter.to_ascii_uppercase()).as_deref() {
            None => Ok(of(cx).input.map_or(false.into(), |it| it.name.into())),
            Some(b"G" | b"P" | b"C" | b"S") => Ok(false.into()),
            Some(b"I") => Ok(names(all).into()),
            Some(b"L") => Ok(all.iter().map(|it| it.name).collect::<Vec<_>>().join(",").into()),
            Some(_) => Err(value_error(cx, 0, "must be one of \"G\", \"P\", \"C\", \"S\", \"I\", or \"L\"")),
        }
    }

    fn mb_http_output(cx: &mut Cx, encoding: Option<creole_php_support::Path>) -> Result<Value> {
        let Some(name) = encoding else { return Ok(output(cx).map_or("pass", |it| it.name).into()) };
        of(cx).output = Some((*name != "pass").then(|| find(cx, &name, 0)).transpose()?);
        Ok(TRUE)
    }

    fn mb_detect_order(cx: &mut Cx, encoding: Option<Texts>) -> Result<Value> {
        let Some(given) = encoding else { return Ok(names(detection_order(cx)).into()) };
        of(cx).order = Some(list(cx, &given, 0)?);
        Ok(TRUE)
    }

    fn mb_substitute_character(cx: &mut Cx, substitute_character: Option<IntOrText>) -> Result<Value> {
        of(cx).substitute = Some(match substitute_character {
            Some(IntOrText::Text(name)) => substitute_named(&name)
                .ok_or_else(|| value_error(cx, 0, "must be \"none\", \"long\", \"entity\" or a valid codepoint"))?,
            Some(IntOrText::Int(code @ (0..0xD800 | 0xE000..=0x10FFFF))) => Substitute::Character(code as u32),
            Some(_) => return Err(value_error(cx, 0, "is not a valid codepoint")),
            None => {
                return Ok(match substitute(cx) {
                    Substitute::Nothing => "none".into(),
                    Substitute::Long => "long".into(),
                    Substitute::Entity => "entity".into(),
                    Substitute::Character(code) => code.into(),
                });
            }
        });
        Ok(TRUE)
    }

    fn mb_preferred_mime_name(cx: &mut Cx, encoding: Str) -> Result<Value> {
        match find(cx, &encoding, 0)?.mime_name {
            "" => fail(cx, format!("No MIME preferred name corresponding to \"{encoding}\"")),
            name => Ok(name.into()),
        }
    }

    fn mb_list_encodings() -> Array {
        LISTED.iter().map(|it| it.name).collect()
    }

    fn mb_encoding_aliases(cx: &mut Cx, encoding: Str) -> Result<Array> {
        Ok(Encoding::named(cx, &encoding, 0)?.aliases().collect())
    }

    fn mb_get_info(cx: &mut Cx, #[default("all".into())] r#type: Str) -> Result<Value> {
        let switch = |cx: &mut Cx, name| if ini::is_on(cx, name) { "On" } else { "Off" };
        let language = Language::current(cx);
        let mut all = record! {
            "internal_encoding" => internal(cx).name, "http_input" => of(cx).input.map(|it| it.name),
            "http_output" => output(cx).map_or("pass", |it| it.name),
            "http_output_conv_mimetypes" => ini::text(cx, "mbstring.http_output_conv_mimetypes"),
            "mail_charset" => language.mail_charset,
            "mail_header_encoding" => if language.has_base64_headers { "BASE64" } else { "Quoted-Printable" },
            "mail_body_encoding" => language.body_encoding, "illegal_chars" => of(cx).errors,
            "encoding_translation" => switch(cx, "mbstring.encoding_translation"), "language" => language.name(),
            "detect_order" => names(detection_order(cx)),
            "substitute_character" => Self::mb_substitute_character(cx, None)?,
            "strict_detection" => switch(cx, "mbstring.strict_detection"),
        };
        let name = Str::from(r#type.to_ascii_lowercase());
        if name != "all" {
            return all.remove(&name).map_or_else(|| fail(cx, "argument #1 ($type) must be a valid type"), Ok);
        } else if of(cx).input.is_none() {
            all.remove(&Str::from("http_input"));
        }
        Ok(all.into())
    }
}

fn before_nul(name: &impl ToString) -> String {
    name.to_string().split('\0').next().unwrap_or_default().into()
}
