//! HTTP/1.1.

use crate::config::LONGEST_HEAD;
use crate::front::Front;
use crate::intake::Intake;
use crate::listener::Connection;
use crate::reply::{self, Reply};
use crate::route::{self, Found};
use crate::wire::{Handler, Variables};
use crate::{files, log};
use hyper::body::{Body, Incoming};
use hyper::http::request::Parts;
use hyper::{Method, Request, StatusCode, Version, header};
use hyper_util::rt::{TokioIo, TokioTimer};
use std::net::SocketAddr;
use std::os::unix::ffi::OsStrExt;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::time::{Duration, Instant};
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

/// How long the rest of a refused request is read. Closing at once could lose the client the refusal.
const LINGER: Duration = Duration::from_secs(2);

/// The names and the ports of the two ends of a connection.
struct Ends([(String, String); 2]);

fn protocol(version: Version) -> &'static str {
    if version == Version::HTTP_10 { "HTTP/1.0" } else { "HTTP/1.1" }
}

fn variables(front: &Front, Ends([local, remote]): &Ends, head: &Parts, length: u64) -> Variables {
    let mut all = Variables(Vec::with_capacity(1024));
    all.add("DOCUMENT_ROOT", front.config.root.as_os_str().as_bytes());
    for (name, value) in [
        ("REMOTE_ADDR", &*remote.0),
        ("REMOTE_PORT", &remote.1),
        ("SERVER_SOFTWARE", concat!("Creole/", env!("CARGO_PKG_VERSION"))),
        ("SERVER_PROTOCOL", protocol(head.version)),
        ("SERVER_NAME", &local.0),
        ("SERVER_ADDR", &local.0),
        ("SERVER_PORT", &local.1),
        ("REQUEST_URI", head.uri.path_and_query().map_or("/", |it| it.as_str())),
        ("REQUEST_METHOD", head.method.as_str()),
        ("QUERY_STRING", head.uri.query().unwrap_or_default()),
    ] {
        all.add(name, value);
    }
    // `Proxy` would become the variable that names a proxy, and `A_B` could pass for a trusted `A-B`.
    for name in head.headers.keys().filter(|&name| name != "proxy" && !name.as_str().contains(['_', '.'])) {
        let values: Vec<_> = head.headers.get_all(name).iter().map(|value| value.as_bytes()).collect();
        let spelled = name.as_str().bytes().map(|byte| if byte == b'-' { b'_' } else { byte.to_ascii_uppercase() });
        let separator: &[u8] = if name == header::COOKIE { b"; " } else { b", " };
        all.add(b"HTTP_".iter().copied().chain(spelled).collect::<Vec<_>>(), values.join(separator));
    }
    head.headers.get(header::CONTENT_TYPE).inspect(|value| all.add("CONTENT_TYPE", value));
    if length > 0 || head.headers.contains_key(header::CONTENT_LENGTH) {
        all.add("CONTENT_LENGTH", length.to_string());
    }
    all
}

fn add_script(all: &mut Variables, path: &[u8], found: Option<&Found>, router: Option<&str>) {
    let (name, rest) = found.map_or((path, &[][..]), |found| (&found.name, &path[found.used..]));
    all.add("SCRIPT_NAME", name);
    all.add(
        "SCRIPT_FILENAME",
        found.map_or(router.unwrap_or_default().as_bytes(), |it| it.file.as_os_str().as_bytes()),
    );
    (!rest.is_empty()).then(|| all.add("PATH_INFO", rest));
    all.add("PHP_SELF", [name, rest].concat());
}

async fn take_in(front: &Front, mut body: Incoming) -> Result<Intake, StatusCode> {
    let (mut intake, longest) = (Intake::default(), front.longest_body);
    if body.size_hint().lower() > longest {
        return Err(StatusCode::PAYLOAD_TOO_LARGE);
    }
    while !body.is_end_stream() {
        let next = std::future::poll_fn(|context| Pin::new(&mut body).poll_frame(context));
        let Some(frame) = timeout(front.config.idle_timeout, next).await.or(Err(StatusCode::REQUEST_TIMEOUT))? else {
            break;
        };
        frame.or(Err(StatusCode::BAD_REQUEST))?.data_ref().map(|piece| intake.add(piece, longest)).transpose()?;
    }
    Ok(intake)
}

async fn answer(front: &Front, ends: &Ends, head: &Parts, body: Incoming) -> Result<Reply, StatusCode> {
    let (config, path) = (&front.config, route::normalise(head.uri.path().as_bytes()).ok_or(StatusCode::BAD_REQUEST)?);
    let found = route::find(config, &path);
    let is_named = found.as_ref().is_some_and(|found| !found.is_index);
    let mount = route::mount(config, &path).filter(|(prefix, _)| !(prefix.is_empty() && is_named));
    let script = found.as_ref().filter(|it| route::is_script(&it.file));
    if mount.is_some() || script.is_some() || config.router.is_some() {
        let intake = take_in(front, body).await?;
        let mut all = variables(front, ends, head, intake.length);
        let handler = match mount {
            Some((prefix, application)) => {
                all.add("SCRIPT_NAME", prefix);
                all.add("PATH_INFO", &path[prefix.len()..]);
                Handler::Application(application.clone())
            }
            None => {
                add_script(&mut all, &path, found.as_ref(), config.router.as_deref());
                Handler::Script(
                    script.map(|it| it.file.to_str().map(String::from).ok_or(StatusCode::NOT_FOUND)).transpose()?,
                )
            }
        };
        let (job, file) = intake.into_job(handler, &all, Vec::new());
        if let Some(mut reply) = front.pool.ask(job, file).await {
            if reply.body().is_end_stream() && head.method != Method::HEAD {
                reply.headers_mut().remove(header::CONTENT_LENGTH);
            }
            return Ok(reply);
        }
    }
    found
        .filter(|it| !route::is_script(&it.file))
        .map(|it| files::serve(&it.file, &head.method, &head.headers))
        .ok_or(StatusCode::NOT_FOUND)
}

async fn answer_and_log(front: &Front, ends: &Ends, request: Request<Incoming>) -> Reply {
    let ((head, body), start) = (request.into_parts(), Instant::now());
    let reply = answer(front, ends, &head, body).await.unwrap_or_else(|status| match status {
        StatusCode::PAYLOAD_TOO_LARGE => front.too_large(front.longest_body),
        _ => reply::plain(status),
    });
    let field = |name| head.headers.get(name).map_or(&b"-"[..], |value| value.as_bytes());
    let target = head.uri.path_and_query().map_or("", |it| it.as_str());
    let line = [head.method.as_str(), target, protocol(head.version)].map(str::as_bytes);
    let visit = log::Visit {
        client: ends.0[1].0.as_bytes(),
        line,
        referrer: field(header::REFERER),
        agent: field(header::USER_AGENT),
    };
    front.record(&visit, &reply, start.elapsed());
    reply
}

/// Serves a connection with a function that answers each request.
pub async fn converse(
    front: &Front,
    mut stream: Box<dyn crate::listener::Stream>,
    answer: impl AsyncFn(Request<Incoming>) -> Reply,
    drains: bool,
) {
    {
        let service =
            hyper::service::service_fn(|request| async { Ok::<_, std::convert::Infallible>(answer(request).await) });
        let mut builder = hyper::server::conn::http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(front.config.idle_timeout);
        builder.max_buf_size(LONGEST_HEAD).title_case_headers(true).half_close(true);
        let mut connection = pin!(builder.serve_connection(TokioIo::new(&mut stream), service));
        tokio::select! {
            biased;
            _ = connection.as_mut() => {}
            () = front.stopping(), if drains => {
                connection.as_mut().graceful_shutdown();
                return drop(connection.await);
            }
        }
    }
    drop(stream.shutdown().await);
    drop(timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await);
}

pub async fn serve(front: Rc<Front>, Connection { stream, ends }: Connection) {
    let spelled = |end: SocketAddr| (end.ip().to_canonical().to_string(), end.port().to_string());
    let ends =
        Ends(ends.map_or_else(|| [("localhost".into(), "80".into()), Default::default()], |ends| ends.map(spelled)));
    converse(&front, stream, async |request| answer_and_log(&front, &ends, request).await, true).await;
}
