//! FastCGI's role of responder, for one request at a time on each connection.

mod job;
mod records;

use crate::config::{LONGEST_HEAD, MOST_CONNECTIONS};
use crate::front::Front;
use crate::intake::Intake;
use crate::listener::{Connection, Stream};
use crate::reply::{self, Reply};
use crate::wire::Variables;
use hyper::StatusCode;
use records::{
    ABORT_REQUEST, BEGIN_REQUEST, END_REQUEST, GET_VALUES, GET_VALUES_RESULT, PARAMS, Record, STDIN, STDOUT,
    UNKNOWN_TYPE,
};
use std::io;
use std::rc::Rc;
use std::time::Instant;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::time::timeout;

const RESPONDER: [u8; 2] = [0, 1];
const KEEP_CONNECTION: u8 = 1;
const REQUEST_COMPLETE: u8 = 0;
const CANNOT_MULTIPLEX: u8 = 1;
const UNKNOWN_ROLE: u8 = 3;

struct Peer<'a> {
    front: &'a Front,
    stream: BufReader<Box<dyn Stream>>,
    /// The request under way, or 0.
    request: u16,
    output: Vec<u8>,
}

impl Peer<'_> {
    async fn flush(&mut self) -> io::Result<()> {
        timeout(self.front.config.idle_timeout, self.stream.write_all(&std::mem::take(&mut self.output))).await?
    }

    async fn end(&mut self, request: u16, outcome: u8) -> io::Result<()> {
        records::write(&mut self.output, END_REQUEST, request, &[0, 0, 0, 0, outcome, 0, 0, 0]);
        self.flush().await
    }

    /// The next record, unless it is not about the request under way or the start of one.
    async fn record(&mut self) -> io::Result<Option<Record>> {
        let record = timeout(self.front.config.idle_timeout, records::read(&mut self.stream)).await??;
        match (record.kind, record.request) {
            (GET_VALUES, 0) => {
                let (mut values, most) = (Variables::default(), MOST_CONNECTIONS.to_string());
                for (name, _) in Variables::pairs(&record.content).unwrap_or_default().into_iter().take(8) {
                    match name {
                        b"FCGI_MAX_CONNS" | b"FCGI_MAX_REQS" => values.add(name, &most),
                        b"FCGI_MPXS_CONNS" => values.add(name, "0"),
                        _ => {}
                    }
                }
                records::write(&mut self.output, GET_VALUES_RESULT, 0, &values.0);
            }
            (kind, 0) => records::write(&mut self.output, UNKNOWN_TYPE, 0, &[kind, 0, 0, 0, 0, 0, 0, 0]),
            (BEGIN_REQUEST, other) if self.request != 0 => self.end(other, CANNOT_MULTIPLEX).await?,
            (BEGIN_REQUEST, other) if !record.content.starts_with(&RESPONDER) => self.end(other, UNKNOWN_ROLE).await?,
            (BEGIN_REQUEST, _) => return Ok(Some(record)),
            (_, own) if own != self.request => {}
            (ABORT_REQUEST, own) => {
                return self.end(own, REQUEST_COMPLETE).await.and(Err(io::ErrorKind::ConnectionAborted.into()));
            }
            _ => return Ok(Some(record)),
        }
        self.flush().await.map(|()| None)
    }

    /// The next piece of one of the request's streams; None at its end.
    async fn piece(&mut self, kind: u8) -> io::Result<Option<Vec<u8>>> {
        loop {
            match self.record().await? {
                Some(record) if record.kind == kind => return Ok(Some(record.content).filter(|it| !it.is_empty())),
                Some(_) => return Err(io::ErrorKind::InvalidData.into()),
                None => {}
            }
        }
    }

    /// The rest of a request that is refused early is skipped as the records of none.
    async fn answer(&mut self) -> io::Result<Reply> {
        let (front, mut variables, mut intake) = (self.front, Variables::default(), Intake::default());
        while let Some(piece) = self.piece(PARAMS).await? {
            variables.0.extend(piece);
            if variables.0.len() > 2 * LONGEST_HEAD {
                return Ok(reply::plain(StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE));
            }
        }
        let (start, Some(given)) = (Instant::now(), Variables::pairs(&variables.0).map(job::Given)) else {
            return Ok(reply::plain(StatusCode::BAD_REQUEST));
        };
        let settings = given.settings();
        let longest = front.config.longest_body(&settings);
        let mut refusal = given.length().filter(|&length| length > longest).map(|_| StatusCode::PAYLOAD_TOO_LARGE);
        while refusal.is_none()
            && let Some(piece) = self.piece(STDIN).await?
        {
            refusal = intake.add(&piece, longest).err();
        }
        let reply = match refusal.map_or_else(|| given.handler(&front.config), Err) {
            Ok((handler, more)) => {
                let (job, file) = intake.into_job(handler, &Variables([&variables.0[..], &more.0].concat()), settings);
                front.pool.ask(job, file).await.unwrap_or_else(|| reply::plain(StatusCode::NOT_FOUND))
            }
            Err(StatusCode::PAYLOAD_TOO_LARGE) => front.too_large(longest),
            Err(status) => reply::plain(status),
        };
        front.record(&given.visit(), &reply, start.elapsed());
        Ok(reply)
    }

    async fn send(&mut self, reply: Reply) -> io::Result<()> {
        let (head, mut content) = reply.into_parts();
        let chosen = head.extensions.get::<hyper::ext::ReasonPhrase>().map(|reason| reason.as_bytes());
        let reason = chosen.unwrap_or(head.status.canonical_reason().unwrap_or("Unknown").as_bytes());
        let mut text = [b"Status: ", head.status.as_str().as_bytes(), b" ", reason, b"\r\n"].concat();
        for (name, value) in &head.headers {
            text.extend([name.as_str().as_bytes(), b": ", value.as_bytes(), b"\r\n"].concat());
        }
        records::write(&mut self.output, STDOUT, self.request, &[&text, &b"\r\n"[..], &content.first].concat());
        while let Some(rest) = &mut content.rest {
            self.flush().await?;
            match rest.recv().await.transpose()? {
                Some(piece) if piece.is_empty() => {}
                Some(piece) => records::write(&mut self.output, STDOUT, self.request, &piece),
                None => break,
            }
        }
        records::write(&mut self.output, STDOUT, self.request, &[]);
        let request = std::mem::take(&mut self.request);
        self.end(request, REQUEST_COMPLETE).await
    }

    async fn converse(&mut self) -> io::Result<()> {
        let (front, mut is_kept, mut is_first) = (self.front, true, true);
        loop {
            tokio::select! {
                biased;
                ready = timeout(front.config.idle_timeout, self.stream.fill_buf()) => drop(ready??),
                () = front.stopping(), if !is_first => return Ok(()),
            }
            let Some(start) = self.record().await?.filter(|_| is_kept) else { continue };
            (self.request, is_first) = (start.request, false);
            is_kept = start.content.get(2).is_some_and(|flags| flags & KEEP_CONNECTION != 0);
            let reply = self.answer().await?;
            self.send(reply).await?;
            if !is_kept {
                self.stream.shutdown().await?;
            }
        }
    }
}

pub async fn serve(front: Rc<Front>, connection: Connection) {
    drop(
        Peer { front: &front, stream: BufReader::new(connection.stream), request: 0, output: Vec::new() }
            .converse()
            .await,
    );
}
