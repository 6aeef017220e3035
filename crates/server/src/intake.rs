//! A request's body, which is taken in whole before a worker is asked, so that a slow client holds none up.

use crate::wire::{self, Handler, Job, Variables};
use hyper::StatusCode;
use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;

const MOST_IN_MEMORY: usize = 256 << 10;

#[derive(Default)]
pub struct Intake {
    bytes: Vec<u8>,
    /// It has no name, so nothing is ever left behind.
    file: Option<File>,
    pub length: u64,
}

impl Intake {
    pub fn add(&mut self, piece: &[u8], longest: u64) -> Result<(), StatusCode> {
        self.length += piece.len() as u64;
        if self.length > longest {
            return Err(StatusCode::PAYLOAD_TOO_LARGE);
        }
        self.bytes.extend(piece);
        if self.file.is_some() || self.bytes.len() > MOST_IN_MEMORY {
            let file = self.file.take().map_or_else(tempfile::tempfile, Ok);
            let written = file.and_then(|mut file| file.write_all(&self.bytes).map(|()| file));
            self.file = Some(written.map_err(|_| StatusCode::INSUFFICIENT_STORAGE)?);
            self.bytes.clear();
        }
        Ok(())
    }

    /// The frame for a worker, and the file that must stay open until it has answered.
    pub fn into_job(
        self,
        handler: Handler,
        variables: &Variables,
        settings: Vec<(String, String)>,
    ) -> (Vec<u8>, Option<File>) {
        let path = |file: &File| format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()).into();
        let body_file = self.file.as_ref().map(|file| (path(file), self.length));
        (wire::frame(&Job { handler, variables: &variables.0, settings, body_file }, &self.bytes), self.file)
    }
}
