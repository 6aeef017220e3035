# Python gets the built class itself, and may give it a parent of its own.
import php
from creole import TypeBuilder


class Base:
    def greet(self):
        return f"hello, {self.name}"


def __init__(self, name, *, excited=False):
    self.name = name + "!" * excited


Person = (
    TypeBuilder("Person")
    .addParent(Base)
    .addInterface(php.JsonSerializable)
    .addAttribute("name", type="string")
    .addAttribute("scores", [1, 2])
    .addMethod("__init__", __init__)
    .addMethod("jsonSerialize", <?php= fn (): mixed => ['name' => $this->name] ?>)
    .compose()
)
person = Person("Ada", excited=True)
print(person.greet(), isinstance(person, Base), php.json_encode(person), person.scores, Person is php.Person)
try:
    TypeBuilder("Broken").addInterface(php.Countable).compose()
except php.CompileError as error:
    print(error)
