//! The Rust half of `__Pgsql`.

use crate::connection::{Connection, Outcome, terminated};
use creole_heap::{Array, Native, Str, Trace, Untraced, Value};
use creole_php_database::{Options, charset::Charset, lifetime};
use creole_php_support::list;
use creole_vm::{Cx, Result, builtins};
use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// No guest code runs, and no guard is dropped, while the connection is borrowed.
#[derive(Default, Trace)]
pub struct Link {
    connection: Untraced<Rc<RefCell<Connection>>>,
}

type This = Native<Link>;

/// Gives the columns, the rows, the tag, the error, the notices, and whether a statement has been parsed.
fn exchange(
    cx: &mut Cx,
    this: &This,
    is_extended: bool,
    input: Option<&[u8]>,
    put: impl FnOnce(&mut Connection) -> Outcome<()>,
) -> Result<Array> {
    // It is taken out meanwhile, since making room may drop guards.
    let (mut connection, mut room) = (this.connection.take(), Ok(()));
    let outcome = connection.close_unwanted().and_then(|()| {
        put(&mut connection)?;
        connection.exchange(is_extended, input, &mut |size| {
            room = cx.reserve(size, 1);
            room.is_ok()
        })
    });
    this.connection.replace(connection);
    let it = room.and_then(|()| outcome.map_err(|error| error.throw(cx)))?;
    Ok(list![it.columns, it.rows, it.tag, it.error, it.notices, it.is_parsed])
}

fn setting(this: &This, name: &[u8]) -> Str {
    this.connection.borrow().settings.get(name).cloned().unwrap_or_default()
}

#[builtins]
impl Methods {
    fn open(cx: &mut Cx, this: This, options: Array) -> Result<()> {
        lifetime::close_at_end(cx, &this.connection, |it| it.borrow_mut().close());
        let outcome = this.connection.borrow_mut().open(&Options(cx, &options));
        outcome.map_err(|error| error.throw(cx))
    }

    /// Any number of statements. The input is for `COPY`.
    fn simple(cx: &mut Cx, this: This, sql: Str, input: Option<Str>) -> Result<Array> {
        exchange(cx, &this, false, input.as_deref(), |it| it.put(b"Q", &[&terminated(&sql)]))
    }

    /// Runs a statement, after preparing it if its text is given.
    fn extended(cx: &mut Cx, this: This, name: Str, sql: Option<Str>, values: Array, is_binary: Str) -> Result<Array> {
        exchange(cx, &this, true, None, |it| {
            sql.map(|sql| it.put(b"P", &[&terminated(&name), &terminated(&sql), &[0, 0]])).transpose()?;
            it.put_execution(&name, &values, &is_binary)
        })
    }

    /// A value whose end closes a prepared statement.
    fn closer(cx: &mut Cx, this: This, name: Str) -> Value {
        let connection = Rc::downgrade(&this.connection);
        lifetime::guard(cx, move || _ = connection.upgrade().map(|it| it.borrow_mut().unwanted.push(name)))
    }

    /// A channel, a process and a payload.
    fn notification(cx: &mut Cx, this: This, milliseconds: i64) -> Result<Option<Array>> {
        let (start, patience) = (Instant::now(), Duration::from_millis(milliseconds.clamp(0, i32::MAX.into()) as u64));
        let wait = |it: &mut Connection| {
            let is_readable = |it: &mut Connection| {
                let left = patience.saturating_sub(start.elapsed());
                it.wire.as_mut().is_none_or(|wire| wire.is_readable(left).unwrap_or(true))
            };
            while it.notifications.is_empty() && is_readable(it) {
                it.read()?;
            }
            Outcome::Ok(it.notifications.pop_front())
        };
        let outcome = wait(&mut this.connection.borrow_mut());
        outcome.map_err(|error| error.throw(cx))
    }

    /// One of those that the server tells of.
    fn setting(this: This, name: Str) -> Str {
        setting(&this, &name)
    }

    /// Whether it is open, whether a transaction is, and the server's process.
    fn state(this: This) -> Array {
        let it = this.connection.borrow();
        list![it.wire.is_some(), it.is_in_transaction, it.process]
    }

    /// The inside of a string's literal. Null if the text is not in the client's encoding.
    fn escape(cx: &mut Cx, this: This, text: Str) -> Result<Option<Str>> {
        cx.reserve(text.len(), 2)?;
        let (encoding, is_standard) =
            (setting(&this, b"client_encoding"), setting(&this, b"standard_conforming_strings") == "on");
        let (charset, is_broken) =
            (Charset::named(&encoding), std::cell::Cell::new(encoding == "UTF8" && !text.is_utf8()));
        let escaped = charset.escape(&text, |byte| {
            is_broken.update(|is_broken| is_broken || (charset.leads(byte) && encoding != "GB18030"));
            (byte == b'\'' || (byte == b'\\' && !is_standard)).then_some([byte; 2])
        });
        Ok((!is_broken.get()).then(|| escaped.into()))
    }
}
