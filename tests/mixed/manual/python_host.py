# What docs/composition.md says of a Python file.
rate = 20
<?php
function with_tax($net) { return $net + $net * $rate / 100; }
class Cart {
    private $secret = 1;
    public function pay() { throw new RuntimeException('empty'); }
}
$greeting = 'hello';
?>
print(with_tax(50), greeting, <?php= str_pad('7', 3, '0', STR_PAD_LEFT) ?>, <?php= len('é') ?>)


class Dog:
    name = "Rex"
    <?php
    function bark() { return "$this->name barks"; }
    ?>


print(Dog().bark(), hasattr(Cart(), "secret"))
try:
    Cart().pay()
except Exception as error:
    print(error)
try:
    strlen("outside a box")
except NameError:
    print("no fallback")
