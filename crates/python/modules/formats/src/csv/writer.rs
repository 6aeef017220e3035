//! Writing rows.

use super::dialect::{Dialect, Quoting};
use super::fail;
use creole_heap::{Native, Str, Trace, Value};
use creole_python_runtime::native::type_name;
use creole_python_runtime::{TypeDef, attribute, iteration, protocol, type_of, unbox};
use creole_vm::{Cx, Result, builtins};

pub static WRITER: TypeDef = TypeDef {
    module: "_csv",
    methods: &[Methods::BUILTINS],
    getters: &[Getters::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Writer>("writer")
};

#[derive(Trace)]
pub struct Writer {
    pub write: Value,
    pub dialect: Native<Dialect>,
}

fn is_number(cx: &mut Cx, value: &Value) -> bool {
    let class = type_of(cx, value);
    ["__index__", "__int__", "__float__", "__complex__"]
        .into_iter()
        .any(|special| attribute::lookup(cx, class, special).is_some())
}

fn field(cx: &mut Cx, dialect: &Dialect, value: &Value, is_alone: bool) -> Result<Str> {
    let (quoting, text) = (*dialect.quoting, if value.is_null() { Str::empty() } else { protocol::text(cx, value)? });
    let mut is_quoted = match quoting {
        Quoting::NonNumeric => !is_number(cx, value),
        Quoting::Strings => unbox(value).as_str().is_some(),
        Quoting::NotNull => !value.is_null(),
        _ => quoting == Quoting::All,
    };
    if text.is_empty() && !is_quoted && (is_alone || (dialect.delimiter == 32 && dialect.skips_spaces)) {
        if quoting == Quoting::Never || (value.is_null() && matches!(quoting, Quoting::Strings | Quoting::NotNull)) {
            let space = "empty field must be quoted if delimiter is a space and skipinitialspace is true";
            return fail(cx, if is_alone { "single empty field record must be quoted" } else { space });
        }
        is_quoted = true;
    }
    let mut out = Str::with_capacity(text.len());
    for code in text.code_points() {
        let (is_quote, is_escape) = (Some(code) == dialect.quote, Some(code) == dialect.escape);
        if is_quote
            || is_escape
            || [10, 13, dialect.delimiter].contains(&code)
            || dialect.terminator.code_points().any(|it| it == code)
        {
            if quoting == Quoting::Never || is_escape || (is_quote && !dialect.doubles_quotes) {
                let Some(escape) = dialect.escape else { return fail(cx, "need to escape, but no escapechar set") };
                out.push_code_point(escape);
            } else {
                is_quoted = true;
                is_quote.then(|| out.push_code_point(code));
            }
        }
        out.push_code_point(code);
    }
    let quote = dialect.quote.filter(|_| is_quoted).map(Str::from_code_point);
    Ok(quote.map_or(out.clone(), |quote| [&quote[..], &out, &quote].concat().into()))
}

#[builtins]
impl Methods {
    fn writerow(cx: &mut Cx, this: Native<Writer>, row: &Value) -> Result<Value> {
        let Some(values) = iteration::try_iterator(cx, row)? else {
            let kind = type_name(cx, row);
            return fail(cx, format!("iterable expected, not {kind}"));
        };
        let (values, mut line) = (iteration::collect(cx, &values)?, Str::empty());
        for (index, value) in values.iter().enumerate() {
            (index > 0).then(|| line.push_code_point(this.dialect.delimiter));
            line.append(&field(cx, &this.dialect, value, values.len() == 1)?);
        }
        line.append(&this.dialect.terminator);
        protocol::call(cx, &this.write, &[line.into()])
    }

    fn writerows(cx: &mut Cx, this: Native<Writer>, rows: &Value) -> Result<()> {
        iteration::for_each(cx, rows, |cx, row| Self::writerow(cx, this.clone(), &row).map(drop))
    }
}

#[builtins]
impl Getters {
    fn dialect(this: Native<Writer>) -> Native<Dialect> {
        this.dialect.clone()
    }
}
