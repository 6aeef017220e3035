<?php
// A PHP class with a method in Python, and Python's own library at work on PHP's data.

final class OrderBook
{
    private array $orders = [];

    public function add(string $customer, int $cents): void
    {
        $this->orders[] = ['customer' => $customer, 'cents' => $cents];
    }

    <?py
    import heapq

    def largest(self, count):
        for order in heapq.nlargest(count, self.orders.values(), key=lambda order: order["cents"]):
            yield f"{order['customer']:<8} {order['cents'] / 100:>8.2f}"
    ?>
}

$book = new OrderBook();
$amounts = ['Ada' => 12950, 'Grace' => 4200, 'Linus' => 87325, 'Guido' => 31000, 'Rasmus' => 999];
foreach ($amounts as $customer => $cents) {
    $book->add($customer, $cents);
}

echo "The three largest orders:\n";
foreach ($book->largest(3) as $line) {
    echo "  $line\n";
}

$threshold = 10000;
$large = <?py= sum(1 for cents in amounts.values() if cents >= threshold) ?>;
echo "$large of ", count($amounts), " orders are for 100.00 or more.\n";
