//! Health, and metrics in Prometheus's text format.

use crate::front::Front;
use crate::listener::Listener;
use crate::reply::{self, Reply};
use hyper::StatusCode;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

/// In seconds.
const BUCKETS: [f64; 9] = [0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 5.0, 30.0, f64::INFINITY];

#[derive(Default)]
pub struct Metrics {
    by_status: BTreeMap<u16, u64>,
    buckets: [u64; BUCKETS.len()],
    time: Duration,
}

impl Metrics {
    pub fn record(&mut self, status: u16, time: Duration) {
        *self.by_status.entry(status).or_default() += 1;
        self.buckets.iter_mut().zip(BUCKETS).for_each(|(count, most)| *count += u64::from(time.as_secs_f64() <= most));
        self.time += time;
    }
}

fn metrics(front: &Front) -> String {
    let (metrics, pool, mut text) = (front.metrics.borrow(), &front.pool, String::new());
    let mut add = |name: &str, kind: &str, help: &str, samples: Vec<String>| {
        text += &format!("# HELP creole_{name} {help}\n# TYPE creole_{name} {kind}\n");
        text.extend(samples.iter().map(|sample| format!("creole_{name}{sample}\n")));
    };
    let by_status = metrics.by_status.iter().map(|(status, count)| format!("{{code=\"{status}\"}} {count}"));
    add("requests_total", "counter", "Requests answered, by status.", by_status.collect());
    let bound = |most: f64| if most.is_finite() { most.to_string() } else { "+Inf".into() };
    let buckets =
        BUCKETS.iter().zip(metrics.buckets).map(|(&most, count)| format!("_bucket{{le=\"{}\"}} {count}", bound(most)));
    let totals =
        [format!("_sum {}", metrics.time.as_secs_f64()), format!("_count {}", metrics.buckets[BUCKETS.len() - 1])];
    add("request_duration_seconds", "histogram", "Time until a response begins.", buckets.chain(totals).collect());
    for (name, kind, help, value) in [
        ("connections", "gauge", "Open connections.", front.connections()),
        ("queue_length", "gauge", "Requests that wait for a worker.", pool.waiting()),
        ("workers", "gauge", "Worker processes.", pool.alive.get()),
        ("workers_busy", "gauge", "Workers that have a request.", pool.busy()),
        ("worker_starts_total", "counter", "Workers started.", pool.started.get()),
        ("worker_failures_total", "counter", "Workers that died or were killed during a request.", pool.failed.get()),
    ] {
        add(name, kind, help, vec![format!(" {value}")]);
    }
    text
}

fn page(front: &Front, path: &str) -> Reply {
    match path {
        "/" | "/health" | "/healthz" if front.is_stopping() => {
            reply::text(StatusCode::SERVICE_UNAVAILABLE, "stopping\n".into())
        }
        "/" | "/health" | "/healthz" => reply::text(StatusCode::OK, "ok\n".into()),
        "/metrics" => reply::text(StatusCode::OK, metrics(front)),
        _ => reply::plain(StatusCode::NOT_FOUND),
    }
}

pub async fn serve(front: Rc<Front>, listener: Listener) {
    loop {
        let (front, connection) = (front.clone(), listener.accept().await);
        tokio::task::spawn_local(async move {
            crate::http::converse(&front, connection.stream, async |request| page(&front, request.uri().path()), false)
                .await;
        });
    }
}
