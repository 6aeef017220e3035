# PHP functions as the methods of a Python class.
class Base:
    def __init__(self, name):
        self.name = name

    def describe(self):
        return "base " + self.name


class Child(Base):
    LIMIT = 3
    <?php
    function __construct($name) { parent::__construct(strtoupper($name)); $this->size = self::LIMIT; }
    function describe() { return parent::describe() . " " . static::twice($this->size); }
    static function twice($n) { return 2 * $n; }
    function __toString() { return "<$this->name>"; }
    function __invoke($x) { return $x + 1; }
    ?>


child = Child("ann")
print(child.describe(), child, child(1), Child.twice(4), child.twice(5))

total = 1
<?php
function add($n) { global $total; $total = $total + $n; }
function shadow() { $total = 100; return $total; }
function read() { return $total; }
class Local {}
$fresh = class_exists("Local") || function_exists("add");
?>
add(2)
print(total, shadow(), read(), fresh, Local.__name__)
