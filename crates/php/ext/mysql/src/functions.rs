//! The functions of `mysqli`. Each stands for a method or a property of the library's own class, whatever a subclass
//! has made of that.

use creole_heap::{Array, Str, Tag, Value};
use creole_php_runtime::{callable, class, member, names, throw_error};
use creole_php_support::{call_named, deprecated_function, type_error};
use creole_vm::{Builtin, Cx, FromArg, Reference, Result, builtins};

pub const ALL: &[&[Builtin]] = &[OfLink::BUILTINS, OfResult::BUILTINS, OfStatement::BUILTINS, Others::BUILTINS];

fn require(cx: &mut Cx, class: &str, object: &Value) -> Result<()> {
    if names::is_instance(object, class) { Ok(()) } else { Err(type_error(cx, 0, class, object)) }
}

fn call(cx: &mut Cx, class: &str, name: &str, arguments: &[Value]) -> Result<Value> {
    require(cx, class, &arguments[0])?;
    let class = names::builtin_class(cx, class);
    let method = class::method(cx, class, name).ok_or_else(|| throw_error(cx, "Error", format!("No method {name}")))?;
    callable::call(cx, method.function, arguments)
}

fn read(cx: &mut Cx, class: &str, name: &str, object: &Value) -> Result<Value> {
    require(cx, class, object)?;
    member::get(cx, object, &name.into(), 0)
}

/// After the class and the name of the first parameter come the properties, and then the methods.
macro_rules! functions {
    (
        $table:ident, $class:literal, $this:ident;
        $($getter:ident = $property:literal),*;
        $($function:ident($($(#[$default:meta])? $parameter:ident: $type:ty),*) = $method:literal $(since $why:literal)?;)*
    ) => {
        #[builtins]
        impl $table {
            $(fn $getter(cx: &mut Cx, $this: &Value) -> Result<Value> {
                read(cx, $class, $property, $this)
            })*

            $(fn $function(cx: &mut Cx, $this: Value, $($(#[$default])? $parameter: $type),*) -> Result<Value> {
                $(deprecated_function(cx, $why)?;)?
                call(cx, $class, $method, &[$this, $($parameter.into()),*])
            })*
        }
    };
}

functions! {
    OfLink, "mysqli", mysql;
    mysqli_affected_rows = "affected_rows", mysqli_errno = "errno", mysqli_error = "error",
    mysqli_error_list = "error_list", mysqli_field_count = "field_count", mysqli_get_host_info = "host_info",
    mysqli_get_proto_info = "protocol_version", mysqli_get_server_info = "server_info",
    mysqli_get_server_version = "server_version", mysqli_info = "info", mysqli_insert_id = "insert_id",
    mysqli_sqlstate = "sqlstate", mysqli_thread_id = "thread_id", mysqli_warning_count = "warning_count";
    mysqli_autocommit(enable: bool) = "autocommit";
    mysqli_begin_transaction(#[default(0)] flags: i64, name: Option<Str>) = "begin_transaction";
    mysqli_change_user(username: Str, password: Str, database: Value) = "change_user";
    mysqli_character_set_name() = "character_set_name";
    mysqli_close() = "close";
    mysqli_commit(#[default(0)] flags: i64, name: Option<Str>) = "commit";
    mysqli_dump_debug_info() = "dump_debug_info";
    mysqli_escape_string(string: Str) = "real_escape_string";
    mysqli_execute_query(query: Str, params: Option<Array>) = "execute_query";
    mysqli_get_charset() = "get_charset";
    mysqli_get_warnings() = "get_warnings";
    mysqli_kill(process_id: i64) = "__kill" since "8.4, use KILL CONNECTION/QUERY SQL statement instead";
    mysqli_more_results() = "more_results";
    mysqli_multi_query(query: Str) = "multi_query";
    mysqli_next_result() = "next_result";
    mysqli_options(option: i64, value: Value) = "options";
    mysqli_ping() = "__ping"
        since "8.4, because the reconnect feature has been removed in PHP 8.2 and this function is now redundant";
    mysqli_prepare(query: Str) = "prepare";
    mysqli_query(query: Str, #[default(0)] result_mode: i64) = "query";
    mysqli_real_connect(
        hostname: Option<Str>, username: Option<Str>, password: Option<Str>, database: Option<Str>, port: Option<i64>,
        socket: Option<Str>, #[default(0)] flags: i64
    ) = "real_connect";
    mysqli_real_escape_string(string: Str) = "real_escape_string";
    mysqli_real_query(query: Str) = "real_query";
    mysqli_reap_async_query() = "reap_async_query";
    mysqli_refresh(flags: i64) = "__refresh" since "8.4, use FLUSH SQL statement instead";
    mysqli_release_savepoint(name: Str) = "release_savepoint";
    mysqli_rollback(#[default(0)] flags: i64, name: Option<Str>) = "rollback";
    mysqli_savepoint(name: Str) = "savepoint";
    mysqli_select_db(database: Str) = "select_db";
    mysqli_set_charset(charset: Str) = "set_charset";
    mysqli_set_opt(option: i64, value: Value) = "options";
    mysqli_ssl_set(key: Value, certificate: Value, ca_certificate: Value, ca_path: Value, cipher_algos: Value) = "ssl_set";
    mysqli_stat() = "stat";
    mysqli_stmt_init() = "stmt_init";
    mysqli_store_result(#[default(0)] mode: i64) = "store_result";
    mysqli_use_result() = "use_result";
}

functions! {
    OfResult, "mysqli_result", result;
    mysqli_field_tell = "current_field", mysqli_num_fields = "field_count", mysqli_num_rows = "num_rows";
    mysqli_data_seek(offset: i64) = "data_seek";
    mysqli_fetch_all(#[default(2)] mode: i64) = "fetch_all";
    mysqli_fetch_array(#[default(3)] mode: i64) = "fetch_array";
    mysqli_fetch_assoc() = "fetch_assoc";
    mysqli_fetch_column(#[default(0)] column: i64) = "fetch_column";
    mysqli_fetch_field() = "fetch_field";
    mysqli_fetch_field_direct(index: i64) = "fetch_field_direct";
    mysqli_fetch_fields() = "fetch_fields";
    mysqli_fetch_object(#[default("stdClass".into())] class: Str, #[default(Array::new())] constructor_args: Array)
        = "fetch_object";
    mysqli_fetch_row() = "fetch_row";
    mysqli_field_seek(index: i64) = "field_seek";
    mysqli_free_result() = "free";
}

functions! {
    OfStatement, "mysqli_stmt", statement;
    mysqli_stmt_affected_rows = "affected_rows", mysqli_stmt_errno = "errno", mysqli_stmt_error = "error",
    mysqli_stmt_error_list = "error_list", mysqli_stmt_field_count = "field_count", mysqli_stmt_insert_id = "insert_id",
    mysqli_stmt_num_rows = "num_rows", mysqli_stmt_param_count = "param_count", mysqli_stmt_sqlstate = "sqlstate";
    mysqli_execute(params: Option<Array>) = "execute" since "8.5, use mysqli_stmt_execute() instead";
    mysqli_stmt_attr_get(attribute: i64) = "attr_get";
    mysqli_stmt_attr_set(attribute: i64, value: i64) = "attr_set";
    mysqli_stmt_close() = "close";
    mysqli_stmt_data_seek(offset: i64) = "data_seek";
    mysqli_stmt_execute(params: Option<Array>) = "execute";
    mysqli_stmt_fetch() = "fetch";
    mysqli_stmt_free_result() = "free_result";
    mysqli_stmt_get_result() = "get_result";
    mysqli_stmt_get_warnings() = "get_warnings";
    mysqli_stmt_more_results() = "more_results";
    mysqli_stmt_next_result() = "next_result";
    mysqli_stmt_prepare(query: Str) = "prepare";
    mysqli_stmt_reset() = "reset";
    mysqli_stmt_result_metadata() = "result_metadata";
    mysqli_stmt_send_long_data(param_num: i64, data: Str) = "send_long_data";
    mysqli_stmt_store_result() = "store_result";
}

fn shared(cx: &mut Cx, name: &str, arguments: &[Value]) -> Result<Value> {
    call_named(cx, &format!("__Mysqli::{name}"), arguments)
}

/// An array of the variables themselves.
fn references(cx: &mut Cx, variables: &[Value]) -> Result<Value> {
    let reference = |it| Reference::from_arg(cx, it, 0).map(|Reference(cell)| Value::cell(Tag::Ref, cell));
    variables.iter().map(reference).collect::<Result<Array>>().map(Value::from)
}

#[builtins]
impl Others {
    fn mysqli_connect(
        cx: &mut Cx,
        hostname: Option<Str>,
        username: Option<Str>,
        password: Option<Str>,
        database: Option<Str>,
        port: Option<i64>,
        socket: Option<Str>,
    ) -> Result<Value> {
        let link = shared(cx, "init", &[])?;
        let arguments =
            [link, hostname.into(), username.into(), password.into(), database.into(), port.into(), socket.into()];
        let is_connected = call(cx, "mysqli", "connect", &arguments)?;
        Ok(if is_connected.as_bool() == Some(true) { arguments[0].clone() } else { is_connected })
    }

    fn mysqli_init(cx: &mut Cx) -> Result<Value> {
        shared(cx, "init", &[])
    }

    fn mysqli_connect_errno(cx: &mut Cx) -> Result<Value> {
        shared(cx, "connectCode", &[])
    }

    fn mysqli_connect_error(cx: &mut Cx) -> Result<Value> {
        shared(cx, "connectMessage", &[])
    }

    fn mysqli_report(cx: &mut Cx, flags: i64) -> Result<Value> {
        shared(cx, "setMode", &[flags.into()])
    }

    fn mysqli_get_client_info(cx: &mut Cx, mysql: Option<&Value>) -> Result<Value> {
        if mysql.is_some_and(|it| !it.is_null()) {
            creole_php_support::deprecated(cx, "Passing connection object as an argument is deprecated")?;
        }
        call_named(cx, "constant", &["__Mysql::CLIENT".into()])
    }

    fn mysqli_get_client_version(cx: &mut Cx) -> Result<Value> {
        call_named(cx, "constant", &["PHP_VERSION_ID".into()])
    }

    fn mysqli_thread_safe() -> bool {
        false
    }

    fn mysqli_fetch_lengths(cx: &mut Cx, result: &Value) -> Result<Value> {
        read(cx, "mysqli_result", "lengths", result).map(|it| if it.is_null() { false.into() } else { it })
    }

    fn mysqli_poll(
        cx: &mut Cx,
        read: Reference,
        error: Reference,
        reject: Reference,
        seconds: i64,
        #[default(0)] microseconds: i64,
    ) -> Result<Value> {
        let lists: Array = [read, error, reject].into_iter().map(|it| Value::cell(Tag::Ref, it.0)).collect();
        shared(cx, "poll", &[lists.into(), seconds.into(), microseconds.into()])
    }

    #[rest_by_reference]
    fn mysqli_stmt_bind_param(cx: &mut Cx, statement: Value, types: Str, vars: &[Value]) -> Result<Value> {
        let variables = references(cx, vars)?;
        call(cx, "mysqli_stmt", "__bindparameters", &[statement, types.into(), variables])
    }

    #[rest_by_reference]
    fn mysqli_stmt_bind_result(cx: &mut Cx, statement: Value, vars: &[Value]) -> Result<Value> {
        let variables = references(cx, vars)?;
        call(cx, "mysqli_stmt", "__bindcolumns", &[statement, variables])
    }
}
