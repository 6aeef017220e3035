import gc
import weakref


class Registry(type):
    names = []

    @classmethod
    def __prepare__(meta, name, bases, **options):
        return {"colour": options.get("colour")}

    def __new__(meta, name, bases, namespace, **options):
        meta.names.append(name)
        return super().__new__(meta, name, bases, namespace)

    def __instancecheck__(cls, value):
        return value == cls.colour


class Red(metaclass=Registry, colour="red"): ...
class Plain(Red): ...


print(Registry.names, isinstance("red", Red), isinstance("red", Plain))


class Point:
    __slots__ = ("x", "__weakref__")


class Defaults(dict):
    def __missing__(self, key):
        return key.upper()


class Loud:
    def __repr__(self):
        return super().__repr__() + "!"


class LoudList(Loud, list): ...


print("{a}{b}".format_map(Defaults(a=1)), LoudList("ab"), [cls.__name__ for cls in LoudList.__mro__])
for mistake in (
    lambda: Point().x,
    lambda: setattr(Point(), "y", 1),
    lambda: type("Both", (list, dict), {}),
    lambda: type("Backward", (Loud, LoudList), {}),
    lambda: weakref.ref([]),
):
    try:
        mistake()
    except (AttributeError, TypeError) as error:
        print(type(error).__name__, error)

point = Point()
reference = weakref.ref(point, lambda dead: print("callback", dead()))
weakref.finalize(point, print, "finalized")
cache, proxy = weakref.WeakValueDictionary(point=point), weakref.proxy(point)
proxy.x = point
print(reference().x is point, list(cache))
del point
gc.collect()
try:
    proxy.x
except ReferenceError as error:
    print(error, list(cache))
