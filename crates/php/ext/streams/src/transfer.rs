//! Reading from and writing to open streams.

use crate::handle::{Open, StreamArgument as Stream};
use crate::{context, open, user};
use creole_heap::{Array, Str, Value};
use creole_php_runtime::resource;
use creole_php_standard::strings::{format, scan};
use creole_php_support::{FALSE, OrFalse, Path, fail, size, value_error};
use creole_vm::{Cx, FromArg, Result, builtins};
use std::io::SeekFrom;

fn positive(cx: &mut Cx, length: i64) -> Result<usize> {
    if length > 0 { Ok(length as usize) } else { Err(value_error(cx, 1, "must be greater than 0")) }
}

/// Moves to where a copy starts, or warns.
pub fn start_at(cx: &mut Cx, open: &Open, offset: i64) -> Result<bool> {
    let is_there = open.stream(cx)?.position == offset as u64
        || open.seek(cx, if offset < 0 { SeekFrom::End(offset) } else { SeekFrom::Start(offset as u64) })?;
    if is_there {
        Ok(true)
    } else {
        fail(cx, format!("Failed to seek to position {offset} in the stream")).map(|_| false)
    }
}

pub fn print_rest(cx: &mut Cx, open: &Open) -> Result<i64> {
    Ok(open.pour(cx, usize::MAX, |cx, piece| cx.print(piece).map(|()| true))?.map_or(-1, |count| count as i64))
}

pub fn copy(cx: &mut Cx, from: &Open, to: &Open, most: usize) -> Result<Option<usize>> {
    from.pour(cx, most, |cx, piece| Ok(to.write(cx, piece)? == Some(piece.len())))
}

#[builtins]
impl Functions {
    fn fopen(
        cx: &mut Cx,
        filename: Path,
        mode: Str,
        #[default(false)] use_include_path: bool,
        context: Option<&Value>,
    ) -> Result<Value> {
        let context = context::chosen(cx, context, 3)?;
        Ok(open::open(cx, &filename, &mode, use_include_path, &context)?.map(|open| open.into_resource(cx)).or_false())
    }

    #[name("fclose")]
    #[name("gzclose")]
    pub fn fclose(cx: &mut Cx, stream: &Value) -> Result<bool> {
        Stream::from_arg(cx, stream, 0)?;
        let stream = resource::foreign(cx, stream)?.unwrap_or_else(|| stream.clone());
        resource::of(&stream).map(|resource| resource.close(cx)).transpose().map(|_| true)
    }

    #[name("fread")]
    #[name("gzread")]
    fn fread(cx: &mut Cx, stream: Stream, length: i64) -> Result<Value> {
        positive(cx, length).and_then(|length| stream.read(cx, length)).map(OrFalse::or_false)
    }

    #[name("fgetc")]
    #[name("gzgetc")]
    fn fgetc(cx: &mut Cx, stream: Stream) -> Result<Value> {
        Ok(stream.read(cx, 1)?.filter(|byte| !byte.is_empty()).or_false())
    }

    #[name("fgets")]
    #[name("gzgets")]
    fn fgets(cx: &mut Cx, stream: Stream, length: Option<i64>) -> Result<Value> {
        positive(cx, length.unwrap_or(i64::MAX)).and_then(|length| stream.line(cx, length - 1)).map(OrFalse::or_false)
    }

    fn stream_get_line(
        cx: &mut Cx,
        stream: Stream,
        length: i64,
        #[default(Str::empty())] ending: Str,
    ) -> Result<Value> {
        let most = Some(size(cx, 1, length)?).filter(|&most| most > 0).unwrap_or(8192);
        // What a stream that does not wait has of a record stays in its buffer.
        if stream
            .attempt(cx, |stream, cx| Ok(stream.look_for(cx, &ending, most)?.is_none() && stream.is_starved(most)))?
            == Some(true)
        {
            return Ok(FALSE);
        }
        Ok(stream
            .read_until(cx, &ending, most)?
            .map(|(line, found)| line.slice(0..line.len() - if found { ending.len() } else { 0 }))
            .or_false())
    }

    fn stream_get_contents(
        cx: &mut Cx,
        stream: Stream,
        length: Option<i64>,
        #[default(-1)] offset: i64,
    ) -> Result<Value> {
        if length.is_some_and(|length| length < -1) {
            return Err(value_error(cx, 1, "must be greater than or equal to -1"));
        }
        if offset < 0 || start_at(cx, &stream, offset)? {
            stream.read_all(cx, length.unwrap_or(-1) as usize).map(Value::from)
        } else {
            Ok(FALSE)
        }
    }

    fn stream_copy_to_stream(
        cx: &mut Cx,
        from: Stream,
        to: Stream,
        length: Option<i64>,
        #[default(0)] offset: i64,
    ) -> Result<Value> {
        if offset <= 0 || start_at(cx, &from, offset)? {
            copy(cx, &from, &to, length.unwrap_or(-1) as usize).map(OrFalse::or_false)
        } else {
            Ok(FALSE)
        }
    }

    #[name("fpassthru")]
    #[name("gzpassthru")]
    fn fpassthru(cx: &mut Cx, stream: Stream) -> Result<i64> {
        print_rest(cx, &stream)
    }

    #[rest_by_reference]
    fn fscanf(cx: &mut Cx, stream: &Value, format: Str, vars: &[Value]) -> Result<Value> {
        let line = resource::argument::<Open>(cx, stream, 0, "File-Handle")?.line(cx, usize::MAX)?;
        line.map_or(Ok(FALSE), |line| scan::scan(cx, &line, &format, vars))
    }

    #[name("fwrite")]
    #[name("fputs")]
    #[name("gzwrite")]
    #[name("gzputs")]
    fn fwrite(cx: &mut Cx, stream: Stream, data: Str, length: Option<i64>) -> Result<Value> {
        stream
            .write(cx, &data[..length.unwrap_or(i64::MAX).clamp(0, data.len() as i64) as usize])
            .map(OrFalse::or_false)
    }

    fn fprintf(cx: &mut Cx, stream: Stream, format: Str, values: &[Value]) -> Result<usize> {
        format::render(cx, &format, values, Some(2)).and_then(|text| stream.write(cx, &text).map(|_| text.len()))
    }

    fn vfprintf(cx: &mut Cx, stream: Stream, format: Str, values: Array) -> Result<usize> {
        format::render_array(cx, &format, &values).and_then(|text| stream.write(cx, &text).map(|_| text.len()))
    }

    #[name("feof")]
    #[name("gzeof")]
    fn feof(cx: &mut Cx, stream: Stream) -> Result<bool> {
        let is_undecided = stream.stream(cx).map(|it| it.unread().is_empty() && !it.is_at_end())?;
        let is_closed =
            is_undecided && stream.stream(cx)?.device_as().is_some_and(|it: &mut creole_io::Socket| it.is_closed());
        if is_closed
            || user::of(cx, &stream)?.filter(|_| is_undecided).map_or(Ok(false), |wrapper| wrapper.has_ended(cx))?
        {
            stream.stream(cx)?.end();
        }
        Ok(stream.stream(cx)?.is_at_end())
    }

    #[name("ftell")]
    #[name("gztell")]
    fn ftell(cx: &mut Cx, stream: Stream) -> Result<i64> {
        Ok(stream.stream(cx)?.position as i64)
    }

    #[name("fseek")]
    #[name("gzseek")]
    fn fseek(cx: &mut Cx, stream: Stream, offset: i64, #[default(0)] whence: i64) -> Result<i64> {
        let to = match whence {
            0 if offset >= 0 => SeekFrom::Start(offset as u64),
            1 => SeekFrom::Current(offset),
            2 => SeekFrom::End(offset),
            _ => return Ok(-1),
        };
        Ok(i64::from(stream.seek(cx, to)?) - 1)
    }

    #[name("rewind")]
    #[name("gzrewind")]
    fn rewind(cx: &mut Cx, stream: Stream) -> Result<bool> {
        stream.seek(cx, SeekFrom::Start(0))
    }
}
