//! A response, whichever protocol it will go out in.

use bytes::Bytes;
use hyper::StatusCode;
use hyper::body::{Body, Frame, SizeHint};
use hyper::ext::ReasonPhrase;
use hyper::header::{self, HeaderName, HeaderValue};
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};
use tokio::sync::mpsc::Receiver;

pub type Reply = hyper::Response<Content>;

#[derive(Default)]
pub struct Content {
    pub first: Bytes,
    pub rest: Option<Receiver<io::Result<Bytes>>>,
}

impl Body for Content {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let first = std::mem::take(&mut self.first);
        let next = match &mut self.rest {
            _ if !first.is_empty() => Poll::Ready(Some(Ok(first))),
            Some(rest) => rest.poll_recv(context),
            None => Poll::Ready(None),
        };
        next.map_ok(Frame::data)
    }

    fn is_end_stream(&self) -> bool {
        self.first.is_empty() && self.rest.is_none()
    }

    fn size_hint(&self) -> SizeHint {
        if self.rest.is_none() { SizeHint::with_exact(self.first.len() as u64) } else { SizeHint::new() }
    }
}

/// The server's own words, which no browser takes for a page.
pub fn text(status: StatusCode, text: String) -> Reply {
    let mut reply = Reply::new(Content { first: text.into(), rest: None });
    *reply.status_mut() = status;
    reply.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    reply
}

pub fn plain(status: StatusCode) -> Reply {
    text(status, format!("{status}\n"))
}

/// A worker's response. Lines that HTTP does not allow are left out, and so is any framing that could be false.
pub fn from_head((status, reason, lines): crate::wire::Head, content: Content) -> Reply {
    let is_whole = content.rest.is_none() && !content.first.is_empty();
    let mut reply = Reply::new(content);
    *reply.status_mut() = StatusCode::from_u16(status)
        .ok()
        .filter(|it| !it.is_informational())
        .unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    if let Some(reason) = ReasonPhrase::try_from(reason).ok().filter(|it| !it.as_bytes().is_empty()) {
        reply.extensions_mut().insert(reason);
    }
    let field = |line: &Vec<u8>| {
        let (name, value) = line.split_at(line.iter().position(|&byte| byte == b':')?);
        Some((HeaderName::from_bytes(name.trim_ascii()).ok()?, HeaderValue::from_bytes(value[1..].trim_ascii()).ok()?))
    };
    for (name, value) in lines.iter().filter_map(field) {
        let is_length = |value: &HeaderValue| value.to_str().is_ok_and(|it| it.parse::<u64>().is_ok());
        match name {
            header::TRANSFER_ENCODING => {}
            header::CONTENT_LENGTH if is_whole || !is_length(&value) => {}
            header::CONTENT_LENGTH => _ = reply.headers_mut().insert(name, value),
            _ => _ = reply.headers_mut().try_append(name, value),
        }
    }
    reply
}
