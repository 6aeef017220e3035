class Base:
    def __len__(self):
        return 3

    <?php static function make() { return new static; } ?>

class Derived(Base):
    pass

print(type(Base.make()).__name__, type(Derived.make()).__name__, type(Derived().make()).__name__)


def local_class():
    <?php class Local extends Base { static function another() { return new Local; } } ?>
    return Local

made = local_class().another()
print(type(made).__name__, <?php= count($made) ?>)

<?php function counted() { yield 1; return 'done'; } ?>
steps = counted()
next(steps)
try:
    next(steps)
except StopIteration as stop:
    print(stop.value)

print(eval("<?php= $given * 2 ?>", {"given": 21}))
