//! Large objects as streams.

use creole_heap::Value;
use creole_io::Device;
use creole_php_runtime::member;
use creole_php_streams::handle::{Open, silent, through};
use creole_vm::Cx;
use std::io::{Result, SeekFrom};

struct Large(Value);

impl Large {
    fn number(&self, cx: &mut Cx, method: &str, arguments: &[Value]) -> Result<u64> {
        let result = member::call(cx, &self.0, method, arguments).map_err(through)?;
        result.as_int().and_then(|it| it.try_into().ok()).ok_or_else(silent)
    }
}

impl Device<Cx> for Large {
    fn read(&mut self, cx: &mut Cx, into: &mut Vec<u8>, most: usize) -> Result<bool> {
        let result = member::call(cx, &self.0, "read", &[most.into()]).map_err(through)?;
        let bytes = result.as_str().ok_or_else(silent)?;
        into.extend_from_slice(bytes);
        Ok(bytes.len() < most)
    }

    fn write(&mut self, cx: &mut Cx, bytes: &[u8]) -> Result<usize> {
        let count = self.number(cx, "write", &[creole_heap::Str::new(bytes).into()])?;
        Ok(bytes.len().min(count as usize))
    }

    fn seek(&mut self, cx: &mut Cx, to: SeekFrom) -> Result<u64> {
        let (offset, whence) = match to {
            SeekFrom::Start(offset) => (offset as i64, 0),
            SeekFrom::Current(offset) => (offset, 1),
            SeekFrom::End(offset) => (offset, 2),
        };
        self.number(cx, "seek", &[offset.into(), Value::int(whence)])
    }

    fn is_at_hand(&self) -> bool {
        true
    }
}

pub fn open(cx: &mut Cx, device: &Value, kind: &[u8], mode: &[u8]) -> Value {
    let kind = ["SQLite3", "PDOSQLite"].into_iter().find(|it| it.as_bytes() == kind).unwrap_or("pdo_pgsql lob stream");
    Open::new(Large(device.clone()), kind, mode).into_resource(cx)
}
