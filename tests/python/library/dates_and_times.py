import copy
import pickle
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo


def attempt(work):
    try:
        print(repr(work()))
    except Exception as error:
        print(type(error).__name__, error)


print(type(datetime.isoformat).__name__, datetime.min, datetime.max, timedelta.min, timezone.max)
days = [date.fromordinal(ordinal) for ordinal in range(1, date.max.toordinal(), 4999)]
print(all(date.fromisocalendar(*day.isocalendar()) == date(day.year, day.month, day.day) for day in days), days[500])
print(date(2021, 1, 3).isocalendar(), date(2000, 3, 1) - date(1900, 3, 1), date(5, 1, 1).strftime("%Y %F %j %%f"))
print([timedelta(microseconds=half / 2).microseconds for half in range(1, 8)], repr(timedelta(weeks=0.3, hours=-1.5)))
print(timedelta(1) / 7, timedelta(1) * -0.1, divmod(timedelta(1), timedelta(hours=7)), timedelta.max // timedelta.resolution)

for text in "2024-02-29", "20240229T1230", "2024-W09-4 12:30:45,5Z", "2024-12-31T24:00-03:30", "2024-02-30", "2024-2-3":
    attempt(lambda: datetime.fromisoformat(text))
moment = datetime(2024, 2, 29, 12, 30, 45, 678, timezone(timedelta(hours=5.5), "IST"))
print(moment, moment.isoformat("é", "milliseconds"), moment.ctime(), f"{moment:%d %b %f %z %:z %Z}", moment.timetz())
print(moment.timestamp(), moment.astimezone(UTC), len({moment, moment.astimezone(UTC)}), datetime.fromtimestamp(-0.5, UTC))
print(moment.utctimetuple()[:])


class Stamp(datetime):
    pass


print(repr(Stamp(2020, 1, 1) + timedelta(1)), repr(Stamp.combine(date.min, time(1, fold=1)).replace(day=2)))
for value in moment, moment.date(), time(1, fold=1), timedelta(-1, 2, 3), UTC, Stamp(2020, 1, 1, fold=1):
    print(value.__reduce_ex__(4)[1], pickle.loads(pickle.dumps(value)) == value == copy.deepcopy(value))


class Broken(tzinfo):
    def utcoffset(self, moment):
        return 60


for work in (
    lambda: date.max + timedelta(1),
    lambda: timedelta(10**9),
    lambda: timedelta(1) % timedelta(0),
    lambda: time(24),
    lambda: moment < datetime.min,
    lambda: moment == moment.date(),
    lambda: timezone(timedelta(1)),
    lambda: moment.replace(tzinfo=Broken()).isoformat(),
    lambda: datetime.fromtimestamp(1e15),
):
    attempt(work)
