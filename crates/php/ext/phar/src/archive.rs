//! The phar format: a stub, a manifest, the files' contents, and perhaps a signature.

use creole_heap::Str;
use creole_php_support::text::{Scanner, find};
use creole_php_support::{call_named, text};
use creole_php_zlib::coder::{Framing, Inflater};
use creole_vm::{Cx, Result};
use std::collections::BTreeMap;
use std::ops::Range;

const HALT: &[u8] = b"__HALT_COMPILER();";
const IS_SIGNED: usize = 0x10000;
const COMPRESSION: usize = 0xF000;
const DEFLATED: usize = 0x1000;
/// By their numbers from 1: the names for `hash` and for people, and the length.
const DIGESTS: [(&str, &str, usize); 4] =
    [("md5", "MD5", 16), ("sha1", "SHA-1", 20), ("sha256", "SHA-256", 32), ("sha512", "SHA-512", 64)];

pub struct Entry {
    pub size: usize,
    pub modified: usize,
    pub checksum: usize,
    pub flags: usize,
    pub metadata: Str,
    pub stored: Range<usize>,
}

pub struct Archive {
    bytes: Vec<u8>,
    pub stub: Str,
    pub alias: Str,
    pub metadata: Str,
    /// The name of an empty directory ends in a slash.
    pub entries: BTreeMap<Vec<u8>, Entry>,
    pub signature: Option<(&'static str, Str)>,
}

fn number(scanner: &mut Scanner<'_>) -> Option<usize> {
    Some(u32::from_le_bytes(scanner.take(4)?.try_into().ok()?) as usize)
}

fn counted<'a>(scanner: &mut Scanner<'a>) -> Option<&'a [u8]> {
    number(scanner).and_then(|length| scanner.take(length))
}

impl Archive {
    /// Also says whether it is signed.
    fn parse(bytes: Vec<u8>) -> Option<(Self, bool)> {
        let mut file = Scanner::new(&bytes[find(&bytes, HALT)? + HALT.len()..]);
        _ = (file.eat_text(" ?>") || file.eat_text("\n?>")) && (file.eat_text("\r\n") || file.eat(b'\n'));
        let stub = Str::new(&bytes[..bytes.len() - file.rest.len()]);
        let manifest = &mut Scanner::new(counted(&mut file)?);
        let (count, _version, flags) = (number(manifest)?, manifest.take(2)?, number(manifest)?);
        let (alias, metadata, mut entries) = (counted(manifest)?.into(), counted(manifest)?.into(), BTreeMap::new());
        for _ in 0..count {
            let (name, size, modified, start) =
                (counted(manifest)?, number(manifest)?, number(manifest)?, bytes.len() - file.rest.len());
            let stored = start..start + file.take(number(manifest)?)?.len();
            let (checksum, flags, metadata) = (number(manifest)?, number(manifest)?, counted(manifest)?.into());
            entries.insert(name.to_vec(), Entry { size, modified, checksum, flags, metadata, stored });
        }
        Some((Self { bytes, stub, alias, metadata, entries, signature: None }, flags & IS_SIGNED != 0))
    }

    fn verified_signature(&self, cx: &mut Cx) -> Result<Option<(&'static str, Str)>> {
        let parts = self.bytes.strip_suffix(b"GBMB").and_then(<[u8]>::split_last_chunk).and_then(|(rest, kind)| {
            let &(algorithm, label, length) = DIGESTS.get((u32::from_le_bytes(*kind) as usize).wrapping_sub(1))?;
            Some((algorithm, label, rest.split_at(rest.len().checked_sub(length)?)))
        });
        let Some((algorithm, label, (signed, digest))) = parts else { return Ok(None) };
        let (actual, expected) =
            (call_named(cx, "hash", &[algorithm.into(), Str::new(signed).into()])?, text::hex(digest));
        Ok((actual.as_str() == Some(&expected)).then(|| (label, expected.to_ascii_uppercase().into())))
    }

    /// Fails with PHP's words.
    pub fn read(cx: &mut Cx, path: &Str) -> Result<std::result::Result<Self, String>> {
        let Ok(mut bytes) = std::fs::read(creole_php_support::Path(path.clone())) else {
            return Ok(Err(format!("unable to open phar for reading \"{path}\"")));
        };
        if Framing::of_data(&bytes) == Framing::Gzip {
            let packed = std::mem::take(&mut bytes);
            Inflater::new(Framing::Gzip).add(cx, &mut &packed[..], &mut bytes, usize::MAX)?;
        }
        let why = if find(&bytes, HALT).is_some() { "truncated manifest" } else { "__HALT_COMPILER(); not found" };
        let Some((mut archive, is_signed)) = Self::parse(bytes) else {
            return Ok(Err(format!("internal corruption of phar \"{path}\" ({why})")));
        };
        archive.signature = archive.verified_signature(cx)?;
        Ok(match (is_signed, &archive.signature) {
            (true, None) => Err(format!("phar \"{path}\" has a broken signature")),
            (false, _) if creole_php_support::ini::is_on(cx, "phar.require_hash") => {
                Err(format!("phar \"{path}\" does not have a signature"))
            }
            _ => Ok(archive),
        })
    }

    /// Nothing if it is damaged, or compressed in a way that we cannot undo.
    pub fn contents(&self, cx: &mut Cx, entry: &Entry) -> Result<Option<Vec<u8>>> {
        let (mut stored, mut contents) = (&self.bytes[entry.stored.clone()], Vec::new());
        match entry.flags & COMPRESSION {
            DEFLATED => _ = Inflater::new(Framing::Raw).add(cx, &mut stored, &mut contents, entry.size)?,
            _ => contents.extend(stored),
        }
        Ok((contents.len() == entry.size && crc32fast::hash(&contents) as usize == entry.checksum).then_some(contents))
    }

    /// The names within a directory, if there is one.
    pub fn names(&self, directory: &[u8]) -> Option<Vec<Str>> {
        let prefix = if directory.is_empty() { Vec::new() } else { [directory, b"/"].concat() };
        let inside = self.entries.range(prefix.clone()..).map_while(|(name, _)| name.strip_prefix(&prefix[..]));
        let names: std::collections::BTreeSet<_> =
            inside.filter_map(|rest| rest.split(|&byte| byte == b'/').next()).collect();
        (directory.is_empty() || !names.is_empty())
            .then(|| names.into_iter().filter(|name| !matches!(*name, b"" | b".phar")).map(Str::new).collect())
    }
}
