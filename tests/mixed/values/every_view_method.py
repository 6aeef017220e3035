# Each operation must do with a view what it does with the dict or list that has the same entries.
import bisect, collections, copy, csv, functools, heapq, io, itertools, json, marshal, math, operator, pickle, pprint
import random, statistics, string, struct, types, urllib.parse
from collections.abc import MutableMapping, MutableSequence

<?php
class Holder
{
    public $named = ['c' => 3, 'b' => 1, 'a' => 2];
    public $numbered = [3, 1, 2];

    public function stored(bool $named): string
    {
        return json_encode($named ? (object) $this->named : $this->numbered);
    }
}
?>

ON_DICTS = """
x.clear(); x.copy(); x.fromkeys(x); x.get("b"); x.get("z", 0); x.get(1.5); x.items(); x.keys(); x.values(); x.pop("b")
x.pop("z"); x.pop("z", 0); x.popitem(); x.setdefault("z", []); x.setdefault("b"); x.update(z=1); x.update([("z", 1)])
x.update(x); x["z"]; x | {"z": 1}; {"z": 1} | x; operator.ior(x, {"z": 1}); x == {"a": 2, "b": 1, "c": 3}; x != {}
{"a": 2, "b": 1, "c": 3} == x; x < x; hash(x); len(x); bool(x); list(x); list(reversed(x)); list(reversed(x.items()))
x.keys() & {"a"}; x.items() - {("a", 2)}; x.keys() == {"a", "b", "c"}; 3 in x.values(); x.keys().mapping["a"]; [] in x
operator.delitem(x, "b"); operator.delitem(x, "z"); dict(x); dict(**x); {**x}; (lambda a, b, c: (a, b, c))(**x)
dict.get(x, "a"); dict.__setitem__(x, "z", 0); dict.__len__(x); type(x); x.__class__; isinstance(x, MutableMapping)
str(x); f"{x}"; "%(a)s" % x; "{a}".format_map(x); string.Template("$a").substitute(x); pprint.pformat(x, width=9)
json.dumps(x, sort_keys=True); json.dumps([x], indent=1); pickle.loads(pickle.dumps(x)); marshal.loads(marshal.dumps(x))
copy.copy(x); copy.deepcopy(x); collections.Counter(x); collections.OrderedDict(x); collections.ChainMap(x)["a"]
collections.defaultdict(int, x); types.SimpleNamespace(**x); types.MappingProxyType(x)["a"]; sorted(x, key=x.get)
urllib.parse.urlencode(x); csv.DictWriter(io.StringIO(), x).writerow(x); set(x); "".join(x); "abc".translate(str.maketrans(x))
eval("a + b", {}, x); type("T", (), x).a; functools.partial(dict, **x)(); [x.pop(key) for key in x]; matches(x)
"""
ON_LISTS = """
x.append(0); x.clear(); x.copy(); x.count(1); x.extend(x); x.extend(range(2)); x.index(2); x.index(9); x.insert(1, 0)
x.insert(-9, 0); x.pop(); x.pop(0); x.pop(9); x.remove(1); x.remove(9); x.reverse(); x.sort(); x.sort(key=operator.neg, reverse=True)
x[-1]; x[9]; x["a"]; x[1:]; x[::-1]; operator.setitem(x, -1, 0); operator.setitem(x, 3, 0); operator.setitem(x, slice(1, 2), "ab")
operator.setitem(x, slice(None, None, 2), "ab"); operator.delitem(x, 0); operator.delitem(x, slice(None, None, 2))
x + [0]; [0] + x; x + x; x * 2; 2 * x; operator.iadd(x, (0,)); operator.imul(x, 2); x == [3, 1, 2]; [3, 1, 2] == x; x < [4]
x == (3, 1, 2); hash(x); len(x); bool(x); 1 in x; list(reversed(x)); tuple(x); [*x]; (lambda a, b, c: (a, b, c))(*x)
list.append(x, 0); list.__len__(x); type(x); isinstance(x, MutableSequence); str(x); pprint.pformat(x, width=3); json.dumps(x)
pickle.loads(pickle.dumps(x)); marshal.loads(marshal.dumps(x)); copy.copy(x); copy.deepcopy(x); sorted(x); sum(x); max(x)
bytes(x); set(x); list(zip(x, x)); list(enumerate(x)); heapq.heapify(x); heapq.heappush(x, 0); heapq.heappop(x); heapq.nsmallest(2, x)
bisect.insort(x, 2); bisect.bisect(x, 2); random.Random(1).shuffle(x); random.Random(1).sample(x, 2); statistics.median(x)
math.fsum(x); math.prod(x); list(itertools.permutations(x)); collections.deque(x); struct.pack("3b", *x); functools.reduce(max, x)
csv.writer(io.StringIO()).writerow(x); [x.pop() for _ in x]; matches(x)
"""


def matches(subject):
    match subject:
        case {"a": first, **rest} | [first, *rest]:
            return first, rest


def outcome(source, x):
    try:
        return repr((eval(source, globals() | {"x": x}), x))
    except Exception as error:
        return type(error).__name__, repr(x)


for sources, kind in (ON_DICTS, dict), (ON_LISTS, list):
    sources = sources.strip().replace("\n", "; ").split("; ")
    for source in sources:
        holder = Holder()
        view = holder.named if kind is dict else holder.numbered.to_list()
        plain = kind(view)
        expected, actual = outcome(source, plain), outcome(source, view)
        stored = holder.stored(kind is dict)
        if actual != expected or json.loads(stored) != plain:
            print(source, "gave", actual, "and not", expected)
    untried = [name for name in dir(kind) if not name.startswith("_") and not any(f"x.{name}(" in it for it in sources)]
    print(len(sources), "operations on a", kind.__name__, "view; untried:", untried)
