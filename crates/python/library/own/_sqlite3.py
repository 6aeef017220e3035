"""Connections and cursors for `sqlite3`, on `_sqlite`."""

import os
import re
import time
from _thread import get_ident
from _weakrefset import WeakSet

import _sqlite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

sqlite_version = _sqlite.version()
threadsafety = 3
PARSE_DECLTYPES, PARSE_COLNAMES, LEGACY_TRANSACTION_CONTROL = 1, 2, -1
adapters: dict[tuple[type, type], Any] = {}
converters: dict[str, Any] = {}

_CODES = """OK ERROR INTERNAL PERM ABORT BUSY LOCKED NOMEM READONLY INTERRUPT IOERR CORRUPT NOTFOUND FULL CANTOPEN
PROTOCOL EMPTY SCHEMA TOOBIG CONSTRAINT MISMATCH MISUSE NOLFS AUTH FORMAT RANGE NOTADB""".split()
_CONSTRAINTS = "CHECK COMMITHOOK FOREIGNKEY FUNCTION NOTNULL PRIMARYKEY TRIGGER UNIQUE VTAB ROWID".split()
_LIMITS = """LENGTH SQL_LENGTH COLUMN EXPR_DEPTH COMPOUND_SELECT VDBE_OP FUNCTION_ARG ATTACHED LIKE_PATTERN_LENGTH
VARIABLE_NUMBER TRIGGER_DEPTH WORKER_THREADS""".split()
_NAMES = {code: f"SQLITE_{name}" for code, name in enumerate(_CODES)} | {
    _CODES.index("CONSTRAINT") | index << 8: f"SQLITE_CONSTRAINT_{name}" for index, name in enumerate(_CONSTRAINTS, 1)
}
globals().update({name: code for code, name in _NAMES.items()})
globals().update({f"SQLITE_LIMIT_{name}": index for index, name in enumerate(_LIMITS)})

_BLANK = r"(?:\s|--[^\n]*+|/\*(?s:.*?)(?:\*/|\Z))*+"
_is_blank = re.compile(_BLANK).fullmatch
_changes_rows = re.compile(_BLANK + "(?i:insert|update|delete|replace)").match
_METHODS = (None, "step", "inverse", "value", "finalize")


class Warning(Exception): ...


class Error(Exception):
    sqlite_errorcode: int
    sqlite_errorname: str


class InterfaceError(Error): ...


class DatabaseError(Error): ...


class DataError(DatabaseError): ...


class OperationalError(DatabaseError): ...


class IntegrityError(DatabaseError): ...


class InternalError(DatabaseError): ...


class ProgrammingError(DatabaseError): ...


class NotSupportedError(DatabaseError): ...


_ERRORS: tuple[type, ...] = (Warning, Error, InterfaceError, DatabaseError, *DatabaseError.__subclasses__())
_CLASSES: dict[str, Any] = {
    **dict.fromkeys(["INTERNAL", "NOTFOUND"], InternalError),
    **dict.fromkeys(["CONSTRAINT", "MISMATCH"], IntegrityError),
    **dict.fromkeys(["MISUSE", "RANGE"], InterfaceError),
    **dict.fromkeys(["CORRUPT", "NOTADB", "AUTH", "FORMAT", "NOLFS"], DatabaseError),
    "TOOBIG": DataError,
    "NOMEM": MemoryError,
}


def _refuse(failure: Exception) -> NoReturn:
    code, message = failure.args
    error = _CLASSES.get(_CODES[code & 0xFF], OperationalError)(message)
    error.sqlite_errorcode, error.sqlite_errorname = code, _NAMES.get(code, _NAMES[code & 0xFF])
    raise error from None


def _attempt(function: Any, *arguments: object) -> Any:
    try:
        return function(*arguments)
    except _sqlite.Failure as failure:
        _refuse(failure)


class PrepareProtocol: ...


def register_adapter(kind: type, adapter: Any, /) -> None:
    adapters[kind, PrepareProtocol] = adapter


def register_converter(name: str, converter: Any, /) -> None:
    converters[name.upper()] = converter


def adapt(value: Any, protocol: Any = PrepareProtocol, /, *default: object) -> Any:
    if adapter := adapters.get((type(value), protocol)):
        return adapter(value)
    if hasattr(value, "__conform__") and (adapted := value.__conform__(protocol)) is not None:
        return adapted
    if not default:
        raise ProgrammingError("can't adapt type")
    return default[0]


def complete_statement(statement: str) -> bool:
    return _sqlite.is_complete(statement)


def enable_callback_tracebacks(enable: bool, /) -> None:
    _Dispatcher.reports_errors = bool(enable)


class _Dispatcher:
    """Runs the functions that a connection has defined. An event indexes `_METHODS`."""

    reports_errors = False

    def __init__(self) -> None:
        self.functions: list[Any] = [None]
        self.groups: dict[int, Any] = {}

    def __call__(self, number: int, event: int, group: int, *arguments: object) -> Any:
        function, method = self.functions[number], _METHODS[event]
        try:
            if method is None:
                return function(*arguments)
            if group not in self.groups:
                if method == "finalize":
                    return None
                method = "__init__"
                self.groups[group], method = function(), _METHODS[event]
            instance = self.groups.pop(group) if method == "finalize" else self.groups[group]
            result = getattr(instance, str(method))(*arguments)
            return result if method in ("value", "finalize") else None
        except Exception as error:  # noqa: BLE001 (it becomes an error of the statement)
            self.groups.pop(group, None)
            if self.reports_errors:
                __import__("traceback").print_exception(error)
        culprit = f"aggregate's {method!r} method raised error" if method else "function raised exception"
        raise _sqlite.Failure(_CODES.index("ERROR"), f"user-defined {culprit}")


class _Query:
    """A statement, with what is known of it."""

    def __init__(self, database: Any, sql: str) -> None:
        if "\0" in sql:
            raise ProgrammingError("the query contains a null character")
        self.sql, self.changes_rows = sql, bool(_changes_rows(sql))
        self.statement, end = database.prepare(text := sql.encode(), 0)
        if not _is_blank(text[end:].decode()):
            raise ProgrammingError("You can only execute one statement at a time.")
        self.names = self.statement.parameters() if self.statement else ()

    def bind(self, given: Any) -> None:
        if isinstance(given, dict):
            given = [self._named(given, place, name) for place, name in enumerate(self.names, 1)]
        elif not hasattr(given, "__getitem__"):
            raise ProgrammingError("parameters are of unsupported type")
        elif len(given) != len(self.names):
            raise ProgrammingError(
                f"Incorrect number of bindings supplied. The current statement uses {len(self.names)},"
                f" and there are {len(given)} supplied."
            )
        values = tuple([adapt(value, PrepareProtocol, value) for value in map(given.__getitem__, range(len(given)))])
        if values and (index := self.statement.bind(values)) is not None:
            kind = type(values[index]).__name__
            raise ProgrammingError(f"Error binding parameter {index + 1}: type {kind!r} is not supported")

    @staticmethod
    def _named(given: dict[str, object], place: int, name: str | None) -> object:
        if name is None:
            raise ProgrammingError(
                f"Binding {place} has no name, but you supplied a dictionary (which has only names)."
            )
        try:
            return given[name[1:]]
        except LookupError:
            raise ProgrammingError(f"You did not supply a value for binding parameter :{name[1:]}.") from None


class Cursor:
    row_factory: Any = None
    description: Any = None
    lastrowid: int | None = None
    arraysize, rowcount = 1, -1
    _query: _Query | None = None
    _is_closed = False

    def __init__(self, connection: Connection, /) -> None:
        if not isinstance(connection, Connection):
            raise TypeError(f"Cursor() argument 1 must be sqlite3.Connection, not {type(connection).__name__}")
        self.connection = connection
        connection._cursors.add(self)

    def _check(self) -> Any:
        if not hasattr(self, "connection"):
            raise ProgrammingError("Base Cursor.__init__ not called.")
        if self._is_closed:
            raise ProgrammingError("Cannot operate on a closed cursor.")
        return self.connection._check()

    def _release(self) -> None:
        query, self._query = self._query, None
        if query is not None:
            self.connection._give_back(query)

    def _describe(self, query: _Query) -> None:
        wanted, names, self._converters = self.connection._detect_types, [], []
        for name, declared in query.statement.columns():
            plain, _, rest = name.partition("[") if wanted & PARSE_COLNAMES else (name, "", "")
            kinds = (
                rest.partition("]")[0],
                re.split(r"[ (]", declared)[0] if declared and wanted & PARSE_DECLTYPES else "",
            )
            self._converters.append(converters.get(kinds[0].upper()) or converters.get(kinds[1].upper()))
            names.append(plain.removesuffix(" ") if rest else name)
        self._raw = tuple(converter is not None for converter in self._converters)
        self.description = tuple((name, None, None, None, None, None, None) for name in names) or None

    def _run(self, sql: str, batches: Any, is_single: bool) -> Cursor:
        database, connection = self._check(), self.connection
        if not isinstance(sql, str):
            raise TypeError(f"execute() argument 1 must be str, not {type(sql).__name__}")
        self._release()
        self.description, self.rowcount = None, -1
        try:
            query = self._query = connection._queries.pop(sql, None) or _Query(database, sql)
            if not is_single and not query.changes_rows and (not query.statement or query.statement.columns()):
                raise ProgrammingError("executemany() can only execute DML statements.")
            if query.changes_rows:
                self.rowcount = 0
                connection._begin_implicitly()
            has_row = False
            for parameters in batches:
                query.bind(parameters)
                has_row = bool(query.statement) and connection._start(query.statement)
                if is_single:
                    break
                while has_row:
                    has_row = query.statement.step(connection._dispatcher)
                self.rowcount += database.state()[1] * query.changes_rows
                query.statement.reset()
            if is_single and query.statement:
                self._describe(query)
                _, changed, _, self.lastrowid = database.state()
                self.rowcount += changed * (query.changes_rows and not has_row)
        except BaseException as error:
            self._release()
            self.rowcount = -1
            if isinstance(error, _sqlite.Failure):
                _refuse(error)
            raise
        if not has_row:
            self._release()
        return self

    def execute(self, sql: str, parameters: Any = (), /) -> Cursor:
        return self._run(sql, (parameters,), True)

    def executemany(self, sql: str, batches: Any, /) -> Cursor:
        return self._run(sql, iter(batches), False)

    def executescript(self, script: str, /) -> Cursor:
        self._check()
        if not isinstance(script, str):
            raise TypeError(f"executescript() argument must be str, not {type(script).__name__}")
        if "\0" in script:
            raise ValueError("embedded null character")
        if self.connection.autocommit == LEGACY_TRANSACTION_CONTROL:
            self.connection.commit()
        self.connection._perform(script)
        return self

    def __iter__(self) -> Cursor:
        return self

    def __next__(self) -> Any:
        database, query, connection = self._check(), self._query, self.connection
        if query is None:
            raise StopIteration
        try:
            row = query.statement.row(self._raw, None if connection.text_factory is str else connection.text_factory)
            has_more = query.statement.step(connection._dispatcher)
        except _sqlite.Failure as failure:
            self._release()
            _refuse(failure)
        if True in self._raw:
            pairs = zip(row, self._converters)
            row = tuple([value if convert is None else convert(value) if value else None for value, convert in pairs])
        if not has_more:
            self.rowcount += database.state()[1] * query.changes_rows
            self._release()
        return row if self.row_factory is None else self.row_factory(self, row)

    def fetchone(self) -> Any:
        return next(self, None)

    def fetchmany(self, size: int | None = None) -> list[Any]:
        self._check()
        return [row for _, row in zip(range(self.arraysize if size is None else size), self)]

    def fetchall(self) -> list[Any]:
        return list(self)

    def setinputsizes(self, sizes: object, /) -> None:
        """The DB-API asks for these two, and SQLite needs neither."""

    def setoutputsize(self, size: object, column: object = None, /) -> None: ...

    def close(self) -> None:
        if not self._is_closed:
            self._check()
        self._release()
        self._is_closed = True


class Connection:
    row_factory: Any = None
    text_factory: Any = str
    _database: Any = None
    _tracer: Any = None

    def __init__(
        self,
        database: Any,
        timeout: float = 5.0,
        detect_types: int = 0,
        isolation_level: str | None = "",
        check_same_thread: bool = True,
        factory: object = None,
        cached_statements: int = 128,
        uri: bool = False,
        *,
        autocommit: int = LEGACY_TRANSACTION_CONTROL,
    ) -> None:
        self._timeout, self._detect_types, self._most_queries = timeout, detect_types, cached_statements
        self._thread, self._autocommit = get_ident() if check_same_thread else None, LEGACY_TRANSACTION_CONTROL
        self._queries: dict[str, _Query] = {}
        self._cursors: WeakSet[Cursor] = WeakSet()
        self._dispatcher, self._database = _Dispatcher(), _attempt(_sqlite.open, os.fsencode(database), uri)
        self.isolation_level, self.autocommit = isolation_level, autocommit

    def _check(self) -> Any:
        if not hasattr(self, "_thread"):
            raise ProgrammingError("Base Connection.__init__ not called.")
        if self._thread is not None and self._thread != get_ident():
            raise ProgrammingError(
                "SQLite objects created in a thread can only be used in that same thread. The object was created in"
                f" thread id {self._thread} and this is thread id {get_ident()}."
            )
        if self._database is None:
            raise ProgrammingError("Cannot operate on a closed database.")
        return self._database

    def _give_back(self, query: _Query) -> None:
        if query.statement:
            query.statement.reset()
        self._queries[query.sql] = query
        if len(self._queries) > self._most_queries:
            del self._queries[next(iter(self._queries))]

    def _patiently(self, function: Any, *arguments: object) -> Any:
        """Waits for a lock here and not in SQLite, since another thread may have to release it."""
        deadline = time.monotonic() + self._timeout
        while True:
            try:
                return function(*arguments)
            except _sqlite.Failure as failure:
                if failure.args[0] != _CODES.index("BUSY") or time.monotonic() >= deadline:
                    raise
            time.sleep(0.005)

    def _start(self, statement: Any) -> bool:
        if self._tracer is not None:
            self._tracer(statement.sql())
        return self._patiently(statement.step, self._dispatcher)

    def _perform(self, script: str) -> None:
        text, offset = script.encode() + b"\0", 0
        try:
            while offset < len(text) - 1:
                statement, offset = self._patiently(self._check().prepare, text, offset)
                has_row = statement and self._start(statement)
                while has_row:
                    has_row = statement.step(self._dispatcher)
        except _sqlite.Failure as failure:
            statement = None
            _refuse(failure)

    def _begin_implicitly(self) -> None:
        if self._autocommit == LEGACY_TRANSACTION_CONTROL and self._level is not None and not self.in_transaction:
            self._perform(f"BEGIN {self._level}")

    def _end(self, verb: str) -> None:
        if self.in_transaction and self._autocommit is not True:
            self._perform(verb)
        if self._autocommit is False:
            self._perform("BEGIN")

    @property
    def in_transaction(self) -> bool:
        return self._check().state()[0]

    @property
    def total_changes(self) -> int:
        return self._check().state()[2]

    @property
    def isolation_level(self) -> str | None:
        self._check()
        return self._level

    @isolation_level.setter
    def isolation_level(self, level: str | None) -> None:
        if level is None:
            self.commit()
        elif not isinstance(level, str):
            raise TypeError("isolation_level must be str or None")
        elif (level := str.upper(level)) not in ("", "DEFERRED", "IMMEDIATE", "EXCLUSIVE"):
            raise ValueError("isolation_level string must be '', 'DEFERRED', 'IMMEDIATE', or 'EXCLUSIVE'")
        self._level = level

    @property
    def autocommit(self) -> int:
        self._check()
        return self._autocommit

    @autocommit.setter
    def autocommit(self, mode: int) -> None:
        if not isinstance(mode, bool) and mode != LEGACY_TRANSACTION_CONTROL:
            raise ValueError("autocommit must be True, False, or sqlite3.LEGACY_TRANSACTION_CONTROL")
        if mode is self.in_transaction:
            self._perform("COMMIT" if mode else "BEGIN")
        self._autocommit = mode

    def cursor(self, factory: Any = Cursor) -> Cursor:
        self._check()
        if not isinstance(cursor := factory(self), Cursor):
            raise TypeError(f"factory must return a cursor, not {type(cursor).__name__}")
        if self.row_factory is not None:
            cursor.row_factory = self.row_factory
        return cursor

    def execute(self, sql: str, parameters: Any = (), /) -> Cursor:
        return Connection.cursor(self).execute(sql, parameters)

    def executemany(self, sql: str, batches: Any, /) -> Cursor:
        return Connection.cursor(self).executemany(sql, batches)

    def executescript(self, script: str, /) -> Cursor:
        return Connection.cursor(self).executescript(script)

    def commit(self) -> None:
        self._end("COMMIT")

    def rollback(self) -> None:
        self._end("ROLLBACK")

    def close(self) -> None:
        if self._database is not None:
            database = self._check()
            # SQLite keeps its locks for as long as any statement lives.
            for cursor in self._cursors:
                cursor._release()
            self._queries.clear()
            self._database = database.close()

    def __enter__(self) -> Connection:
        self._check()
        return self

    def __exit__(self, kind: object, exception: object, traceback: object) -> None:
        try:
            self._end("COMMIT" if kind is None else "ROLLBACK")
        except Error:
            self._end("ROLLBACK")
            raise

    def _define(self, kind: str, name: str, count: int, function: Any) -> None:
        functions = self._dispatcher.functions
        _attempt(self._check().define, kind, name, count, 0 if function is None else len(functions))
        functions.append(function)

    def create_function(self, name: str, narg: int, func: Any, *, deterministic: bool = False) -> None:
        self._define("pure function" if deterministic else "function", name, narg, func)

    def create_aggregate(self, name: str, n_arg: int, aggregate_class: Any) -> None:
        self._define("aggregate", name, n_arg, aggregate_class)

    def create_window_function(self, name: str, count: int, aggregate_class: Any, /) -> None:
        self._define("window", name, count, aggregate_class)

    def create_collation(self, name: str, callback: Any, /) -> None:
        if callback is not None and not callable(callback):
            raise TypeError("parameter must be callable")
        self._define("collation", name, 0, callback and (lambda left, right: max(-1, min(1, callback(left, right)))))

    def set_trace_callback(self, trace_callback: Any) -> None:
        self._check()
        self._tracer = trace_callback

    def interrupt(self) -> None:
        (self._database or self._check()).interrupt()

    def setlimit(self, category: int, limit: int, /) -> int:
        if (earlier := self._check().limit(category, limit)) < 0:
            raise ProgrammingError("'category' is out of bounds")
        return earlier

    def getlimit(self, category: int, /) -> int:
        return self.setlimit(category, -1)

    def backup(
        self, target: Connection, *, pages: int = -1, progress: Any = None, name: str = "main", sleep: float = 0.25
    ) -> None:
        """Copies every page in one step."""
        if not isinstance(target, Connection):
            raise TypeError(f"backup() argument 'target' must be sqlite3.Connection, not {type(target).__name__}")
        if target is self:
            raise ValueError("target cannot be the same connection instance")
        _attempt(self._check().copy_to, name, target._check())
        if progress is not None:
            progress(101, 0, target.execute("PRAGMA page_count").fetchone()[0])

    def iterdump(self, *, filter: str | None = None) -> Any:
        self._check()
        return __import__("sqlite3.dump").dump._iterdump(self, filter=filter)


class Row:
    __slots__ = ("_description", "_values")

    def __init__(self, cursor: Cursor, values: tuple[Any, ...], /) -> None:
        self._description, self._values = cursor.description or (), values

    def keys(self) -> list[str]:
        return [column[0] for column in self._description]

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, int | slice):
            return self._values[key]
        if not isinstance(key, str):
            raise IndexError("Index must be int or string")
        for column, value in zip(self._description, self._values):
            if column[0] == key or key.isascii() and column[0].lower() == key.lower():
                return value
        raise IndexError(f"No item with key {key!r}")

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Any:
        return iter(self._values)

    def __hash__(self) -> int:
        return hash((self._description, self._values))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Row):
            return NotImplemented
        return (self._description, self._values) == (other._description, other._values)


def connect(database: Any, *arguments: Any, **keywords: Any) -> Connection:
    factory = arguments[4] if len(arguments) > 4 else keywords.get("factory", Connection)
    return factory(database, *arguments, **keywords)


for _class in (*_ERRORS, Connection, Cursor, Row, PrepareProtocol):
    _class.__module__ = "sqlite3"
for _class in _ERRORS:
    setattr(Connection, _class.__name__, _class)
del _class
__all__ = [
    name
    for name in globals()
    if name[0] != "_" and name not in ("os", "re", "time", "get_ident", "WeakSet", "TYPE_CHECKING")
]
