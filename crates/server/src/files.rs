//! Static files, with validators and single ranges.

use crate::reply::{self, Content, Reply};
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::{Method, StatusCode};
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

const PIECE: u64 = 256 << 10;

/// The one range that a header asks for, which is empty if the file has none of it.
fn range(header: &str, length: u64) -> Option<Range<u64>> {
    match header.strip_prefix("bytes=")?.split_once('-')? {
        ("", count) => Some(length.saturating_sub(count.parse().ok()?)..length),
        (start, "") => Some(start.parse().ok()?..length),
        (start, last) => {
            let (start, last) = (start.parse::<u64>().ok()?, last.parse::<u64>().ok()?);
            (start <= last).then(|| start..length.min(last.saturating_add(1)))
        }
    }
}

fn read(file: &File, part: &mut Range<u64>) -> io::Result<bytes::Bytes> {
    let mut piece = vec![0; PIECE.min(part.end - part.start) as usize];
    file.read_exact_at(&mut piece, part.start)?;
    part.start += piece.len() as u64;
    Ok(piece.into())
}

fn content(file: File, mut part: Range<u64>) -> io::Result<Content> {
    let first = read(&file, &mut part)?;
    let (pieces, rest) = (!part.is_empty()).then(|| tokio::sync::mpsc::channel(1)).unzip();
    if let Some(pieces) = pieces {
        let mut state = Some((file, part));
        tokio::task::spawn_local(async move {
            while let Some((file, mut part)) = state.take().filter(|(_, part)| !part.is_empty()) {
                let Ok((piece, next)) =
                    tokio::task::spawn_blocking(move || (read(&file, &mut part), (file, part))).await
                else {
                    break;
                };
                state = Some(next).filter(|_| piece.is_ok());
                if pieces.send(piece).await.is_err() {
                    break;
                }
            }
        });
    }
    Ok(Content { first, rest })
}

fn try_serve(path: &Path, headers: &HeaderMap) -> io::Result<Reply> {
    let file = File::open(path)?;
    let facts = file.metadata()?;
    let modified =
        httpdate::fmt_http_date(facts.modified()?.clamp(std::time::UNIX_EPOCH, std::time::SystemTime::now()));
    let (length, tag) = (facts.len(), format!("\"{:x}.{:x}-{:x}\"", facts.mtime(), facts.mtime_nsec(), facts.len()));
    let asked = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let is_known = match asked(header::IF_NONE_MATCH) {
        Some(tags) => tags == "*" || tags.split(',').any(|it| it.trim().trim_start_matches("W/") == tag),
        None => asked(header::IF_MODIFIED_SINCE) == Some(&modified),
    };
    let is_same = asked(header::IF_RANGE).is_none_or(|known| known == tag || known == modified);
    let (status, part, shown) = match asked(header::RANGE).filter(|_| is_same).and_then(|it| range(it, length)) {
        _ if is_known => (StatusCode::NOT_MODIFIED, 0..0, None),
        Some(part) if part.is_empty() => (StatusCode::RANGE_NOT_SATISFIABLE, 0..0, Some("*".into())),
        Some(part) => (StatusCode::PARTIAL_CONTENT, part.clone(), Some(format!("{}-{}", part.start, part.end - 1))),
        None => (StatusCode::OK, 0..length, None),
    };
    let media_type = mime_guess::from_path(path).first_raw().unwrap_or("application/octet-stream");
    let fields = [
        (
            header::CONTENT_TYPE,
            Some(format!("{media_type}{}", if media_type.starts_with("text/") { "; charset=UTF-8" } else { "" })),
        ),
        (header::CONTENT_LENGTH, (!is_known).then(|| (part.end - part.start).to_string())),
        (header::CONTENT_RANGE, shown.map(|shown| format!("bytes {shown}/{length}"))),
        (header::ACCEPT_RANGES, Some("bytes".into())),
        (header::ETAG, Some(tag)),
        (header::LAST_MODIFIED, Some(modified)),
    ];
    let mut reply = Reply::new(content(file, part)?);
    *reply.status_mut() = status;
    reply
        .headers_mut()
        .extend(fields.into_iter().filter_map(|(name, value)| Some((name, HeaderValue::try_from(value?).ok()?))));
    Ok(reply)
}

pub fn serve(path: &Path, method: &Method, headers: &HeaderMap) -> Reply {
    if !matches!(*method, Method::GET | Method::HEAD | Method::POST) {
        let mut reply = reply::plain(StatusCode::METHOD_NOT_ALLOWED);
        reply.headers_mut().insert(header::ALLOW, HeaderValue::from_static("GET, HEAD, POST"));
        return reply;
    }
    try_serve(path, headers).unwrap_or_else(|error| {
        reply::plain(if error.kind() == io::ErrorKind::PermissionDenied {
            StatusCode::FORBIDDEN
        } else {
            StatusCode::NOT_FOUND
        })
    })
}
