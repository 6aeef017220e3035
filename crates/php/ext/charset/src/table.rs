//! The encodings and their names.

use crate::Order::{Big, Little, Marked};
use crate::Scheme::{Direct, Dos, Iso, Iso2022Jp, Multi, Notation, Single, Units, Utf7, Utf8};
use crate::{Charset, Order, Scheme};
use encoding_rs as web;
use yore::code_pages as dos;

const fn with_mime(name: &'static str, mime_name: &'static str, aliases: &'static str, scheme: Scheme) -> Charset {
    Charset { name, mime_name, aliases, scheme }
}

const fn new(name: &'static str, aliases: &'static str, scheme: Scheme) -> Charset {
    with_mime(name, name, aliases, scheme)
}

const fn units(width: usize, order: Order, is_utf: bool) -> Scheme {
    Units { width, order, is_utf }
}

fn euc_jp(byte: u8) -> usize {
    match byte {
        0x8F => 3,
        0x8E | 0xA1..=0xFE => 2,
        _ => 1,
    }
}

fn shift_jis(byte: u8) -> usize {
    1 + usize::from(matches!(byte, 0x81..=0x9F | 0xE0..=0xFC))
}

fn high_pairs(byte: u8) -> usize {
    1 + usize::from(matches!(byte, 0x81..=0xFE))
}

pub static UTF8: &Charset = &new("UTF-8", "utf8", Utf8);
pub static LATIN1: &Charset = &new("ISO-8859-1", "ISO8859-1 latin1", Direct(0xFF));
pub static ASCII: &Charset = &with_mime("ASCII", "US-ASCII", ASCII_ALIASES, Direct(0x7F));

const ASCII_ALIASES: &str =
    "ANSI_X3.4-1968 iso-ir-6 ANSI_X3.4-1986 ISO_646.irv:1991 US-ASCII ISO646-US us IBM367 IBM-367 cp367 csASCII";

/// Those that mbstring knows, in its order.
pub static LISTED: &[Charset] = &[
    new("BASE64", "", Notation),
    with_mime("UUENCODE", "x-uuencode", "", Notation),
    new("HTML-ENTITIES", "HTML html", Notation),
    new("Quoted-Printable", "qprint", Notation),
    new("7bit", "", Direct(0x7F)),
    new("8bit", "binary", Direct(0xFF)),
    new("UCS-4", "ISO-10646-UCS-4 UCS4", units(4, Marked, false)),
    new("UCS-4BE", "byte4be", units(4, Big, false)),
    new("UCS-4LE", "byte4le", units(4, Little, false)),
    new("UCS-2", "ISO-10646-UCS-2 UCS2 UNICODE", units(2, Marked, false)),
    new("UCS-2BE", "byte2be", units(2, Big, false)),
    new("UCS-2LE", "byte2le", units(2, Little, false)),
    new("UTF-32", "utf32", units(4, Marked, true)),
    new("UTF-32BE", "", units(4, Big, true)),
    new("UTF-32LE", "", units(4, Little, true)),
    new("UTF-16", "utf16", units(2, Marked, true)),
    new("UTF-16BE", "", units(2, Big, true)),
    new("UTF-16LE", "", units(2, Little, true)),
    new("UTF-8", "utf8", Utf8),
    new("UTF-7", "utf7", Utf7 { is_imap: false }),
    with_mime("UTF7-IMAP", "", "mUTF-7", Utf7 { is_imap: true }),
    with_mime("ASCII", "US-ASCII", ASCII_ALIASES, Direct(0x7F)),
    new("EUC-JP", "EUC EUC_JP eucJP x-euc-jp", Multi(web::EUC_JP, euc_jp)),
    with_mime("SJIS", "Shift_JIS", "x-sjis SHIFT-JIS", Multi(web::SHIFT_JIS, shift_jis)),
    with_mime("eucJP-win", "EUC-JP", "eucJP-open eucJP-ms", Multi(web::EUC_JP, euc_jp)),
    with_mime("CP932", "Shift_JIS", "MS932 Windows-31J MS_Kanji", Multi(web::SHIFT_JIS, shift_jis)),
    with_mime("SJIS-win", "Shift_JIS", "SJIS-ms SJIS-open", Multi(web::SHIFT_JIS, shift_jis)),
    new("CP51932", "cp51932", Multi(web::EUC_JP, euc_jp)),
    with_mime("JIS", "ISO-2022-JP", "", Iso2022Jp),
    new("ISO-2022-JP", "", Iso2022Jp),
    with_mime("ISO-2022-JP-MS", "ISO-2022-JP", "ISO2022JPMS", Iso2022Jp),
    new("GB18030", "gb-18030 gb-18030-2000", Multi(web::GB18030, high_pairs)),
    new("GB18030-2022", "", Multi(web::GB18030, high_pairs)),
    new("Windows-1252", "cp1252", Single(web::WINDOWS_1252)),
    new("Windows-1254", "CP1254 CP-1254 WINDOWS-1254", Single(web::WINDOWS_1254)),
    new("ISO-8859-1", "ISO8859-1 latin1", Direct(0xFF)),
    new("ISO-8859-2", "ISO8859-2 latin2", Iso(web::ISO_8859_2)),
    new("ISO-8859-3", "ISO8859-3 latin3", Iso(web::ISO_8859_3)),
    new("ISO-8859-4", "ISO8859-4 latin4", Iso(web::ISO_8859_4)),
    new("ISO-8859-5", "ISO8859-5 cyrillic", Iso(web::ISO_8859_5)),
    new("ISO-8859-6", "ISO8859-6 arabic", Iso(web::ISO_8859_6)),
    new("ISO-8859-7", "ISO8859-7 greek", Iso(web::ISO_8859_7)),
    new("ISO-8859-8", "ISO8859-8 hebrew", Iso(web::ISO_8859_8)),
    new("ISO-8859-9", "ISO8859-9 latin5", Iso(web::WINDOWS_1254)),
    new("ISO-8859-10", "ISO8859-10 latin6", Iso(web::ISO_8859_10)),
    new("ISO-8859-13", "ISO8859-13", Iso(web::ISO_8859_13)),
    new("ISO-8859-14", "ISO8859-14 latin8", Iso(web::ISO_8859_14)),
    new("ISO-8859-15", "ISO8859-15", Iso(web::ISO_8859_15)),
    new("ISO-8859-16", "ISO8859-16", Iso(web::ISO_8859_16)),
    with_mime("EUC-CN", "CN-GB", "CN-GB EUC_CN eucCN x-euc-cn gb2312", Multi(web::GBK, high_pairs)),
    new("CP936", "CP-936 GBK", Multi(web::GBK, high_pairs)),
    with_mime("HZ", "HZ-GB-2312", "", Scheme::Shifted(&crate::shifted::HZ)),
    with_mime("BIG-5", "BIG5", "CN-BIG5 BIG-FIVE BIGFIVE", Multi(web::BIG5, high_pairs)),
    with_mime("CP950", "BIG5", "", Multi(web::BIG5, high_pairs)),
    new("EUC-KR", "EUC_KR eucKR x-euc-kr", Multi(web::EUC_KR, high_pairs)),
    new("UHC", "CP949", Multi(web::EUC_KR, high_pairs)),
    new("ISO-2022-KR", "", Scheme::Shifted(&crate::shifted::KOREAN)),
    new("Windows-1251", "CP1251 CP-1251 WINDOWS-1251", Single(web::WINDOWS_1251)),
    new("CP866", "CP-866 IBM866 IBM-866", Single(web::IBM866)),
    new("KOI8-R", "KOI8R", Single(web::KOI8_R)),
    new("KOI8-U", "KOI8U", Single(web::KOI8_U)),
    new("CP850", "CP-850 IBM850 IBM-850", Dos(&dos::CP850)),
    with_mime("CP50220", "ISO-2022-JP", "cp50220raw cp50220-raw JIS-ms", Iso2022Jp),
    with_mime("CP50221", "ISO-2022-JP", "", Iso2022Jp),
];

/// Those that only iconv knows.
pub(crate) static OTHERS: [Charset; 16] = [
    new("Windows-1250", "CP1250", Single(web::WINDOWS_1250)),
    new("Windows-1253", "CP1253", Single(web::WINDOWS_1253)),
    new("Windows-1255", "CP1255", Single(web::WINDOWS_1255)),
    new("Windows-1256", "CP1256", Single(web::WINDOWS_1256)),
    new("Windows-1257", "CP1257", Single(web::WINDOWS_1257)),
    new("Windows-1258", "CP1258", Single(web::WINDOWS_1258)),
    new("Windows-874", "CP874", Single(web::WINDOWS_874)),
    new("ISO-8859-11", "TIS-620", Iso(web::WINDOWS_874)),
    new("LATIN-9", "", Iso(web::ISO_8859_15)),
    new("MACINTOSH", "MAC MacRoman", Single(web::MACINTOSH)),
    new("MacCyrillic", "", Single(web::X_MAC_CYRILLIC)),
    new("BIG5-HKSCS", "", Multi(web::BIG5, high_pairs)),
    new("CP437", "IBM437", Dos(&dos::CP437)),
    new("CP852", "IBM852", Dos(&dos::CP852)),
    new("CP857", "IBM857", Dos(&dos::CP857)),
    new("CP862", "IBM862", Dos(&dos::CP862)),
];

/// Where the Web's table of JIS X 0208 follows Microsoft's: its code point, and the standard's.
const JIS_VARIANTS: [(u32, u32); 6] =
    [(0xFF5E, 0x301C), (0x2225, 0x2016), (0xFF0D, 0x2212), (0xFFE0, 0xA2), (0xFFE1, 0xA3), (0xFFE2, 0xAC)];

impl Charset {
    pub(crate) fn standard_code(&self, code: u32) -> u32 {
        let variant = JIS_VARIANTS.iter().find(|(web, _)| *web == code);
        variant.filter(|_| matches!(self.name, "EUC-JP" | "SJIS" | "JIS" | "ISO-2022-JP")).map_or(code, |it| it.1)
    }
}

pub(crate) fn web_code(encoding: &web::Encoding, code: u32) -> u32 {
    let variant = JIS_VARIANTS.iter().find(|(_, standard)| *standard == code);
    variant.filter(|_| [web::EUC_JP, web::SHIFT_JIS, web::ISO_2022_JP].contains(&encoding)).map_or(code, |it| it.0)
}
