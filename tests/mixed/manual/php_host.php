<?php
// What docs/composition.md says of a PHP file.
use Python\itertools\count as Counting;
use function Python\math\hypot;

echo early(), "\n";
<?py
def early():
    return "hoisted"

class Point:
    def __init__(self, x):
        self.x = x

    def __add__(self, other):
        return Point(self.x + other.x)

    def __len__(self):
        return 2

    def __str__(self):
        return f"<{self.x}>"
?>

class Account
{
    private int $cents = 250;

    <?py
    def euros(self):
        return self.cents / 100
    ?>
}
echo (new Account)->euros(), ' ', new Point(1) + new Point(x: 2), ' ', count(new Point(0)), "\n";

function tally()
{
    $total = 1;
    <?py
    def add(n):
        nonlocal total
        total += n
    label = "total"
    ?>
    $add(4);
    return "$label $total";
}
echo tally(), ' ', <?py= strtoupper("php's"), ?>[0], ' ', <?py= len(range(3)) ?>, ' ', <?py= __name__ ?>, "\n";
echo hypot(3, 4), ' ', import_py_mod('math')->floor(2.5), "\n";
foreach (new Counting(5) as $key => $number) {
    echo "$key:$number\n";
    break;
}

$prices = ['tea' => 3];
$before = $prices;
<?py
prices["cake"] = 5
kind = type(prices).__name__

def total(numbers: list):
    return sum(numbers)
?>
echo $kind, ' ', json_encode([$prices, $before]), ' ', total([1, 2]), ' ', <?py= sum(<?php= [4, 5] ?>.to_list()) ?>, "\n";
try {
    <?py= prices.to_list() ?>;
} catch (PyException) {
    echo "not a list\n";
}

$list = <?py= [1, 2] ?>;
$copy = $list;
$copy[] = 'php';
$list->append('python');
echo json_encode([is_array($list), $list, $copy]), "\n";
echo <?py= 2 ** 64 ?> + 1, ' ', <?py= repr(<?php= "\xff" ?>) ?>, "\n";
echo <?py= repr(<?php= [py_list([1]), py_dict(['a' => 1]), py_bytes('b')] ?>.to_list()) ?>, "\n";

try {
    <?py= int("x") ?>;
} catch (PyException $error) {
    echo $error->getMessage(), "\n";
}
ob_start();
<?py print("captured", end="") ?>
echo strtoupper(ob_get_clean()), "\n";
