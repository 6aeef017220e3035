//! The bytes of a pickle. A file is never read past the pickle's end.

use super::corrupt;
use creole_heap::{Str, Value};
use creole_python_runtime::{bail, buffer, protocol};
use creole_vm::{Cx, Result};

pub struct Source {
    pub ahead: Str,
    pub at: usize,
    /// A file's `read` and `readline`.
    pub file: Option<[Value; 2]>,
}

impl Source {
    fn refill(&mut self, cx: &mut Cx, method: &Value, arguments: &[Value]) -> Result<bool> {
        let more = protocol::call(cx, method, arguments).and_then(|more| buffer::read(cx, &more))?;
        if self.at == self.ahead.len() {
            (self.ahead, self.at) = (more.to_str(), 0)
        } else {
            self.ahead.push(&*more)
        }
        Ok(!more.is_empty())
    }

    /// Says whether so many bytes could be read ahead. A false count takes no more memory than there is data.
    pub fn fetch(&mut self, cx: &mut Cx, count: usize) -> Result<bool> {
        while let missing @ 1.. = count.saturating_sub(self.ahead.len() - self.at) {
            match self.file.clone() {
                Some([read, _]) if self.refill(cx, &read, &[missing.min(16 << 20).into()])? => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    pub fn take(&mut self, cx: &mut Cx, count: usize) -> Result<&[u8]> {
        if !self.fetch(cx, count)? {
            return corrupt(cx, "pickle data was truncated");
        }
        self.at += count;
        Ok(&self.ahead[self.at - count..self.at])
    }

    pub fn number(&mut self, cx: &mut Cx, width: usize) -> Result<usize> {
        match u64::from_le_bytes(buffer::item_bytes(self.take(cx, width)?)) {
            number if number <= i64::MAX as u64 => Ok(number as usize),
            _ => bail!(cx, OVERFLOW_ERROR, "the data exceeds system's maximum size of {} bytes", i64::MAX),
        }
    }

    /// Bytes that follow their count.
    pub fn counted(&mut self, cx: &mut Cx, width: usize) -> Result<Str> {
        let count = self.number(cx, width)?;
        self.take(cx, count).map(Str::new)
    }

    /// A line, without its end.
    pub fn line(&mut self, cx: &mut Cx) -> Result<Str> {
        let length = |this: &Self| this.ahead[this.at..].iter().position(|&byte| byte == b'\n');
        if let (None, Some([_, read_line])) = (length(self), self.file.clone()) {
            self.refill(cx, &read_line, &[])?;
        }
        let Some(length) = length(self) else { return corrupt(cx, "pickle data was truncated") };
        self.take(cx, length + 1).map(|line| Str::new(&line[..length]))
    }
}
