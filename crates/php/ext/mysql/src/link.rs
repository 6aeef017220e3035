//! The Rust half of `__Mysql`.

use crate::connection::{Chore, Connection, Outcome, Phase, Reply};
use crate::rows;
use creole_heap::{Array, Kind, Native, Str, Trace, Untraced, Value};
use creole_php_database::{Options, lifetime};
use creole_php_support::list;
use creole_vm::{Cx, Result, builtins};
use mysql_common::io::BufMutExt;
use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

const EXECUTE: u8 = 23;

/// No guest code runs, and no guard is dropped, while the connection is borrowed.
#[derive(Default, Trace)]
pub struct Link {
    connection: Untraced<Rc<RefCell<Connection>>>,
}

type This = Native<Link>;

fn with<T>(cx: &mut Cx, this: &This, work: impl FnOnce(&mut Connection) -> Outcome<T>) -> Result<T> {
    let outcome = work(&mut this.connection.borrow_mut());
    outcome.map_err(|error| error.throw(cx))
}

fn guard(cx: &mut Cx, this: &This, chore: Chore) -> Value {
    let connection = Rc::downgrade(&this.connection);
    lifetime::guard(cx, move || _ = connection.upgrade().map(|it| it.borrow_mut().chores.push(chore)))
}

/// Each value goes as its own type. `true` stands for one that has been sent ahead, and `false` for an empty blob.
fn execution(id: u32, values: &Array) -> Vec<u8> {
    let (mut nulls, mut types, mut data) = (vec![0; values.len().div_ceil(8)], Vec::new(), Vec::new());
    for (index, value) in values.values().enumerate() {
        match value.kind() {
            Kind::Int(number) => data.extend(number.to_le_bytes()),
            Kind::Float(number) => data.extend(number.to_le_bytes()),
            Kind::Str(text) => data.put_lenenc_str(text),
            Kind::Bool(is_sent) => data.extend((!is_sent).then_some(0)),
            _ => nulls[index / 8] |= 1 << (index % 8),
        }
        let kind = match value.kind() {
            Kind::Int(_) => rows::LONGLONG,
            Kind::Float(_) => rows::DOUBLE,
            Kind::Bool(_) => rows::LONG_BLOB,
            _ => rows::VAR_STRING,
        };
        types.extend([kind, 0]);
    }
    let has_types = if values.is_empty() { &[][..] } else { &[1] };
    [&id.to_le_bytes()[..], &[0, 1, 0, 0, 0], &nulls, has_types, &types, &data].concat()
}

#[builtins]
impl Methods {
    fn open(cx: &mut Cx, this: This, options: Array) -> Result<Array> {
        lifetime::close_at_end(cx, &this.connection, |it| it.borrow_mut().close());
        let mut connection = Connection::default();
        let outcome = connection.open(&Options(cx, &options)).map_err(|error| connection.lose(error));
        this.connection.replace(connection);
        outcome.map_err(|error| error.throw(cx))
    }

    fn relogin(cx: &mut Cx, this: This, options: Array) -> Result<()> {
        let outcome = this.connection.borrow_mut().change_user(&Options(cx, &options));
        outcome.map_err(|error| error.throw(cx))
    }

    fn close(this: This) {
        this.connection.borrow_mut().close();
    }

    fn send(cx: &mut Cx, this: This, command: i64, payload: Str, #[default(true)] has_reply: bool) -> Result<()> {
        with(cx, &this, |it| {
            it.command(command as u8, &payload)?;
            it.phase = if has_reply { Phase::Result } else { Phase::Idle };
            Ok(())
        })
    }

    /// Sends a command whose reply is plain text.
    fn ask(cx: &mut Cx, this: This, command: i64) -> Result<Str> {
        with(cx, &this, |it| it.command(command as u8, &[]).and_then(|()| it.read())).map(Str::from)
    }

    /// Null, the columns of a result, or the name of a file that the server wants.
    fn reply(cx: &mut Cx, this: This) -> Result<Value> {
        with(cx, &this, |it| match it.reply()? {
            Reply::Done => Ok(Value::NULL),
            Reply::Columns(columns) => rows::columns(columns).map(Value::from).map_err(|error| it.lose(error)),
            Reply::Upload(name) => Ok(name.into()),
        })
    }

    fn upload(cx: &mut Cx, this: This, piece: Str) -> Result<()> {
        with(cx, &this, |it| it.upload(&piece))
    }

    /// The next row, not yet decoded.
    fn packet(cx: &mut Cx, this: This) -> Result<Option<Str>> {
        with(cx, &this, Connection::row).map(|row| row.map(Str::from))
    }

    fn packets(cx: &mut Cx, this: This) -> Result<Array> {
        let mut all = Array::new();
        while let Some(row) = with(cx, &this, Connection::row)? {
            cx.reserve(row.len(), 1)?;
            all.push(Str::from(row));
        }
        Ok(all)
    }

    /// The statement's number, how many parameters it has, its columns, and a value whose end closes it.
    fn compile(cx: &mut Cx, this: This, sql: Str) -> Result<Array> {
        let (id, parameters, columns) = with(cx, &this, |it| it.prepare(&sql))?;
        let closer = guard(cx, &this, Chore::CloseStatement(id));
        Ok(list![id, i64::from(parameters), rows::columns(columns).map_err(|error| error.throw(cx))?, closer])
    }

    fn launch(cx: &mut Cx, this: This, id: i64, values: Array) -> Result<()> {
        with(cx, &this, |it| it.command(EXECUTE, &execution(id as u32, &values)).map(|()| it.phase = Phase::Result))
    }

    /// A value whose end gives up the rest of the present result, or of all the command's results.
    fn claim(cx: &mut Cx, this: This, is_for_all: bool) -> Value {
        let (command, result) = this.connection.borrow().counts;
        guard(cx, &this, if is_for_all { Chore::SkipResults { command } } else { Chore::SkipRows { result } })
    }

    /// The rows affected, the number inserted, the server's flags, how many warnings there are, and its remark.
    fn status(this: This) -> Array {
        let it = &this.connection.borrow().status;
        let [affected, inserted] = [it.affected, it.inserted].map(rows::unsigned);
        list![affected, inserted, i64::from(it.flags), i64::from(it.warnings), it.info.clone()]
    }

    /// How many results there have been, if the rows of the last are still to come.
    #[name("openResult")]
    fn open_result(this: This) -> Option<i64> {
        let connection = this.connection.borrow();
        (connection.phase == Phase::Rows).then_some(connection.counts.1 as i64)
    }

    #[name("hasMore")]
    fn has_more(this: This) -> bool {
        let mut connection = this.connection.borrow_mut();
        connection.skip_unwanted();
        connection.has_more()
    }

    /// Whether the reply to a command has begun to arrive. Null if none is expected.
    #[name("isAnswered")]
    fn is_answered(this: This, microseconds: i64) -> Option<bool> {
        let mut connection = this.connection.borrow_mut();
        let is_waiting = connection.phase == Phase::Result;
        let wire = connection.wire.as_mut().filter(|_| is_waiting)?;
        Some(wire.is_readable(Duration::from_micros(microseconds.max(0) as u64)).unwrap_or(true))
    }

    fn escape(cx: &mut Cx, this: This, text: Str) -> Result<Str> {
        cx.reserve(text.len(), 2)?;
        Ok(this.connection.borrow().escape(&text).into())
    }

    /// The character set that the server reads statements in, and whether a backslash escapes there.
    fn syntax(this: This) -> Array {
        let connection = this.connection.borrow();
        list![connection.charset.clone(), connection.has_backslashes()]
    }

    /// For a server that does not tell of changes.
    fn assume(this: This, charset: Str) {
        this.connection.borrow_mut().charset = charset;
    }
}
