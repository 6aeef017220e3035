//! `__SqliteStatement`.

use crate::connection::{self, admitted, dispatcher};
use crate::{checked, narrow, terminated};
use creole_heap::{Array, Native, Object, Str, Trace, Untraced, Value};
use creole_php_runtime::names;
use creole_php_support::list;
use creole_vm::{Cx, Result, builtins};

#[derive(Trace)]
pub struct Statement {
    inner: Untraced<creole_sqlite::Statement>,
    connection: connection::This,
}

type This = Native<Statement>;

pub fn wrap(cx: &mut Cx, connection: connection::This, inner: creole_sqlite::Statement) -> Value {
    let shape = names::builtin_class(cx, "__SqliteStatement").shape;
    Object::with(shape, Statement { inner: Untraced(inner), connection }).into()
}

#[builtins]
impl Methods {
    /// The next row, if there is one. At the end, or after a failure, the statement is ready to start again.
    fn step(cx: &mut Cx, this: This) -> Result<Option<Array>> {
        let outcome = this.inner.step(cx, &dispatcher(&this.connection));
        if !matches!(outcome, Ok(Ok(true))) {
            this.inner.reset();
            return checked(cx, outcome?).map(|_| None);
        }
        Ok(Some(checked(cx, this.inner.row(&[]))?.into_iter().map(admitted).collect()))
    }

    fn reset(this: This) {
        this.inner.reset();
    }

    fn clear(this: This) {
        this.inner.clear();
    }

    /// The parameter is an index from zero, or a name.
    fn bind(cx: &mut Cx, this: This, parameter: &Value, value: &Value, is_blob: bool) -> Result<()> {
        let place = match parameter.as_str() {
            Some(name) => checked(cx, this.inner.place_of(&terminated(name)))?,
            None => narrow(parameter.as_int().unwrap_or(-1).saturating_add(1)),
        };
        let blob = value.as_str().filter(|_| is_blob).map(Value::bytes);
        checked(cx, this.inner.bind(place, blob.as_ref().unwrap_or(value)))
    }

    /// From one on; zero if there is none.
    #[name("placeOf")]
    fn place_of(cx: &mut Cx, this: This, name: Str) -> Result<i32> {
        checked(cx, this.inner.place_of(&terminated(&name)))
    }

    #[name("parameterCount")]
    fn parameter_count(cx: &mut Cx, this: This) -> Result<usize> {
        checked(cx, this.inner.parameters()).map(|all| all.len())
    }

    fn names(cx: &mut Cx, this: This) -> Result<Array> {
        Ok(checked(cx, this.inner.column_names())?.into_iter().map(Option::unwrap_or_default).collect())
    }

    /// A column's declared type, its table, and the type of its present value.
    fn column(cx: &mut Cx, this: This, index: i64) -> Result<Array> {
        checked(cx, this.inner.column(narrow(index))).map(|(declared, table, kind)| list![declared, table, kind])
    }

    fn sql(cx: &mut Cx, this: This, is_expanded: bool) -> Result<Option<Str>> {
        checked(cx, this.inner.sql(is_expanded))
    }

    #[name("isReadOnly")]
    fn is_read_only(cx: &mut Cx, this: This) -> Result<bool> {
        checked(cx, this.inner.is_read_only())
    }

    /// One that is running, and so cannot be asked, is busy too.
    #[name("isBusy")]
    fn is_busy(this: This) -> bool {
        this.inner.is_busy().unwrap_or(true)
    }

    #[name("explainMode")]
    fn explain_mode(cx: &mut Cx, this: This) -> Result<i32> {
        checked(cx, this.inner.explain_mode())
    }

    fn explain(cx: &mut Cx, this: This, mode: i64) -> Result<bool> {
        let outcome = this.inner.explain(cx, &dispatcher(&this.connection), narrow(mode))?;
        checked(cx, outcome)
    }
}
