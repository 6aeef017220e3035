//! The `compress.zlib://` wrapper, and the `zlib.*` filters.

use crate::coder::{Deflater, Framing, Inflater, Progress};
use creole_heap::{Array, Str, Value};
use creole_io::{Device, Filter};
use creole_php_runtime::resource::Handle;
use creole_php_runtime::{arrays, convert};
use creole_php_streams::handle::{Open, silent, through};
use creole_php_streams::layers::{Created, Family, Layers, Scheme};
use creole_php_streams::open::{self, Opened};
use creole_php_support::{OrFalse, Path, element, notice, warning};
use creole_vm::{Cx, Result, builtins};
use flate2::FlushCompress;
use std::io::{self, SeekFrom};

pub static LAYERS: Layers = Layers {
    schemes: &[Scheme::of_streams("compress.zlib", "ZLIB", open_url)],
    filters: &[Family { prefix: "zlib.", create: filter }],
};

const PIECE: usize = 8192;

impl Filter<Cx> for Deflater {
    fn pass(&mut self, _: &mut Cx, piece: Vec<u8>, is_last: bool) -> io::Result<Vec<u8>> {
        Ok(self.add(&piece, if is_last { FlushCompress::Finish } else { FlushCompress::None }))
    }
}

/// Without a framing, the data's first bytes choose one.
struct Expander(Option<Inflater>);

impl Filter<Cx> for Expander {
    fn pass(&mut self, cx: &mut Cx, piece: Vec<u8>, _: bool) -> io::Result<Vec<u8>> {
        let (inflater, mut output) =
            (self.0.get_or_insert_with(|| Inflater::new(Framing::of_data(&piece))), Vec::new());
        match inflater.add(cx, &mut &piece[..], &mut output, usize::MAX).map_err(through)? {
            Progress::Going | Progress::Ended => Ok(output),
            _ => notice(cx, "zlib: data error").map_err(through).and(Err(silent())),
        }
    }
}

fn filter(cx: &mut Cx, name: &str, parameters: &Value) -> Created {
    let options = parameters.if_set().map(|given| arrays::to_array(cx, given)).transpose()?.unwrap_or_default();
    let window = element(cx, &options, "window").map_or(Ok(-15), |window| convert::to_int(cx, &window))?;
    let level = element(cx, &options, "level")
        .or(options.get(0).cloned())
        .map_or(Ok(-1), |level| convert::to_int(cx, &level))?;
    let framing = if window < 0 {
        Framing::Raw
    } else if window < 16 {
        Framing::Zlib
    } else {
        Framing::Gzip
    };
    Ok(match name {
        "inflate" => Some(Box::new(Expander((window < 32).then(|| Inflater::new(framing))))),
        "deflate" => {
            if !(-1..=9).contains(&level) {
                warning(cx, format!("Invalid compression level specified. ({level})"))?;
            }
            Some(Box::new(Deflater::new(
                framing,
                if level > 9 { -1 } else { level },
                (window.unsigned_abs() & 15) as u8,
            )))
        }
        _ => None,
    })
}

/// Reads the members of a gzip file, or any other file as it is.
struct Reader {
    file: Open,
    inflater: Option<Inflater>,
    input: Vec<u8>,
    output: Vec<u8>,
    position: u64,
}

impl Reader {
    /// Says whether there may be more.
    fn fill(&mut self, cx: &mut Cx) -> Result<bool> {
        let is_first = self.file.stream(cx)?.position == 0;
        if self.input.len() < PIECE {
            self.input.extend(self.file.read(cx, PIECE)?.unwrap_or_default().iter());
        }
        if is_first {
            self.inflater = (Framing::of_data(&self.input) == Framing::Gzip).then(|| Inflater::new(Framing::Gzip));
        }
        let Some(inflater) = &mut self.inflater else {
            self.output.append(&mut self.input);
            return Ok(!self.output.is_empty());
        };
        let mut rest = &self.input[..];
        let progress = inflater.add(cx, &mut rest, &mut self.output, PIECE)?;
        let has_moved = rest.len() < self.input.len() || !self.output.is_empty();
        self.input = rest.to_vec();
        if progress == Progress::Ended {
            *inflater = Inflater::new(Framing::Gzip);
        }
        Ok(has_moved && !matches!(progress, Progress::Damaged | Progress::NeedsDictionary))
    }
}

impl Device<Cx> for Reader {
    fn read(&mut self, cx: &mut Cx, into: &mut Vec<u8>, most: usize) -> io::Result<bool> {
        while self.output.is_empty() && self.fill(cx).map_err(through)? {}
        let count = most.min(self.output.len());
        into.extend(self.output.drain(..count));
        self.position += count as u64;
        Ok(count == 0)
    }

    fn write(&mut self, _: &mut Cx, _: &[u8]) -> io::Result<usize> {
        Ok(0)
    }

    fn seek(&mut self, cx: &mut Cx, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Start(target) = to else {
            return warning(cx, "SEEK_END is not supported").map_err(through).and(Err(silent()));
        };
        if target < self.position {
            self.file.seek(cx, SeekFrom::Start(0)).map_err(through)?.then_some(()).ok_or_else(silent)?;
            (self.position, self.input, self.output) = (0, Vec::new(), Vec::new());
        }
        while self.position < target && !self.read(cx, &mut Vec::new(), (target - self.position) as usize)? {}
        Ok(target)
    }

    fn close(&mut self, cx: &mut Cx) -> io::Result<()> {
        self.file.close(cx).map_err(through)
    }

    fn is_at_hand(&self) -> bool {
        true
    }
}

struct Writer {
    file: Open,
    deflater: Deflater,
}

impl Writer {
    fn add(&mut self, cx: &mut Cx, bytes: &[u8], flush: FlushCompress) -> io::Result<()> {
        self.file.write(cx, &self.deflater.add(bytes, flush)).map_err(through)?.map(drop).ok_or_else(silent)
    }
}

impl Device<Cx> for Writer {
    fn write(&mut self, cx: &mut Cx, bytes: &[u8]) -> io::Result<usize> {
        self.add(cx, bytes, FlushCompress::None).map(|()| bytes.len())
    }

    fn seek(&mut self, cx: &mut Cx, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Start(target) = to else {
            return warning(cx, "SEEK_END is not supported").map_err(through).and(Err(silent()));
        };
        while let gap @ 1.. = target.checked_sub(self.deflater.0.total_in()).ok_or_else(silent)? {
            cx.poll().map_err(through)?;
            self.write(cx, &[0; PIECE][..PIECE.min(gap as usize)])?;
        }
        Ok(target)
    }

    fn flush(&mut self, cx: &mut Cx) -> io::Result<()> {
        self.add(cx, b"", FlushCompress::Sync)
    }

    fn close(&mut self, cx: &mut Cx) -> io::Result<()> {
        let written = self.add(cx, b"", FlushCompress::Finish);
        self.file.close(cx).map_err(through).and(written)
    }
}

fn wrap(file: Open, mode: &[u8]) -> Open {
    if mode.starts_with(b"r") {
        return Open::new(
            Reader { file, inflater: None, input: Vec::new(), output: Vec::new(), position: 0 },
            "ZLIB",
            mode,
        );
    }
    let level = mode.iter().rfind(|byte| byte.is_ascii_digit()).map_or(-1, |digit| (digit - b'0').into());
    Open::new(Writer { file, deflater: Deflater::new(Framing::Gzip, level, 15) }, "ZLIB", mode)
}

fn open_url(cx: &mut Cx, path: &Str, mode: &[u8]) -> Result<Opened> {
    cx.check_depth()?;
    let file = (!mode.contains(&b'+')).then(|| open::try_open(cx, path, mode, &Value::NULL)).transpose()?;
    Ok(file.and_then(|file| file.ok()).map(|file| wrap(file, mode)).ok_or("operation failed".into()))
}

fn open_file(cx: &mut Cx, path: &Path, mode: &[u8], searches: bool) -> Result<Option<Open>> {
    if mode.contains(&b'+') {
        return warning(cx, "Cannot open a zlib stream for reading and writing at the same time!").map(|()| None);
    }
    Ok(open::open(cx, path, mode, searches, &Value::NULL)?.map(|file| wrap(file, mode)))
}

#[builtins]
impl Functions {
    fn gzopen(cx: &mut Cx, filename: Path, mode: Str, #[default(false)] use_include_path: bool) -> Result<Value> {
        Ok(open_file(cx, &filename, &mode, use_include_path)?.map(|open| open.into_resource(cx)).or_false())
    }

    fn gzfile(cx: &mut Cx, filename: Path, #[default(false)] use_include_path: bool) -> Result<Value> {
        let file = open_file(cx, &filename, b"rb", use_include_path)?;
        open::using(cx, file, |cx, file| {
            std::iter::from_fn(|| file.line(cx, usize::MAX).transpose()).collect::<Result<Array>>()
        })
        .map(OrFalse::or_false)
    }

    fn readgzfile(cx: &mut Cx, filename: Path, #[default(false)] use_include_path: bool) -> Result<Value> {
        let file = open_file(cx, &filename, b"rb", use_include_path)?;
        open::using(cx, file, creole_php_streams::print_rest).map(OrFalse::or_false)
    }
}
