import sqlite3

db = sqlite3.connect(":memory:")
db.executescript("create table t(id integer primary key, name text unique, data blob); -- done")
print(db.executemany("insert into t(name, data) values (?, ?)", [("é", b"\0"), ("'; drop table t", None)]).rowcount)
print(db.in_transaction, db.execute("select * from t where id = :id", {"id": 1}).fetchall())
db.commit()
try:
    with db:
        db.execute("insert into t(name) values ('new')")
        db.execute("insert into t(name) values ('é')")
except sqlite3.IntegrityError as error:
    print(error, error.sqlite_errorname)


class Longest:
    longest = ""

    def step(self, text):
        self.longest = max(self.longest, text, key=len)

    def finalize(self):
        return self.longest


db.create_aggregate("longest", 1, Longest)
db.create_function("twice", 1, lambda number: 2 * number)
db.create_function("fails", 0, lambda: 1 / 0)
db.create_collation("backward", lambda left, right: (left < right) - (left > right))
db.row_factory = sqlite3.Row
print(dict(db.execute("select longest(name) as name, twice(count(*)) as size from t").fetchone()))
print([row["ID"] for row in db.execute("select id from t order by name collate backward")])
for sql, values in ("select fails()", ()), ("selec", ()), ("select ?", [object()]), ("select 1; select 2", ()):
    try:
        db.execute(sql, values)
    except sqlite3.Error as error:
        print(type(error).__name__, error)
db.close()
