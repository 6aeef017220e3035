<?php
// Jinja, rendering PHP's objects and arrays. Jinja must be on `PYTHONPATH` or in a virtual environment.

declare(py_lists=1);

use Python\jinja2\Environment;

enum Status: string
{
    case Paid = 'paid';
    case Due = 'due';
}

final class Order
{
    public function __construct(public readonly string $customer, public Status $status, private array $cents) {}

    public function total(): int
    {
        return array_sum($this->cents);
    }
}

$jinja = new Environment(autoescape: true, trim_blocks: true);
$jinja->filters->update(money: fn(int $cents): string => number_format($cents / 100, 2));

echo $jinja->from_string(<<<'JINJA'
    {{ shop.name }}, open {{ shop.days|join(" and ") }}
    {% for order in orders|sort(attribute="customer") %}
    {{ loop.index }}. {{ order.customer }} ({{ order.status.value }}): {{ order.total()|money }}
    {% endfor %}
    {% for name, rate in shop.taxes.items() %}
    {{ name }}: {{ rate }}%
    {% endfor %}
    JINJA)->render(
    shop: ['name' => 'Tea & Cake', 'days' => ['Monday', 'Friday'], 'taxes' => ['food' => 7, 'drink' => 19]],
    orders: [new Order('Grace', Status::Due, [4200]), new Order('Ada', Status::Paid, [129500, 420])],
);
