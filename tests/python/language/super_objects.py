class Base:
    def name(self):
        return "base"


class Derived(Base):
    def name(self):
        other_name = super
        return other_name().name(), super().__thisclass__.__name__, super().__self__ is self


Derived.parent = super(Derived)
print(Derived().name(), Derived().parent.name(), super(Derived, Derived))
for make in lambda: super(), lambda: super(Derived, 1), lambda: type("Both", (list, dict), {}):
    try:
        make()
    except (RuntimeError, TypeError) as error:
        print(error)
