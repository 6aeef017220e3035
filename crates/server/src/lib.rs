//! The web server. One process, the front, speaks HTTP or FastCGI and passes whole requests to worker processes.

mod config;
mod fastcgi;
mod files;
mod front;
mod http;
mod intake;
mod listener;
mod log;
mod pool;
mod reply;
mod route;
mod status;
mod wire;
mod worker;

pub use config::{AccessLog, Config};
pub use front::serve;
pub use worker::{WORKER_FLAG, work};
