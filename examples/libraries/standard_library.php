<?php
// Python's standard library, used from PHP with no glue code.

use function Python\dataclasses\{asdict, make_dataclass, replace};
use Python\datetime\{date, timedelta};
use Python\io\StringIO;

$re = import_py_mod('re');
$match = $re->match('(?P<customer>\w+) owes (?P<cents>\d+)', 'Ada owes 12950');
echo "re: {$match['customer']}, ", $match->group('cents') / 100, "\n";
echo 're: ', $re->sub('\d+', fn($digits) => (string) ($digits[0] * 2), '3 teas, 4 cakes'), "\n";

$json = import_py_mod('json');
echo 'json: ', $json->dumps(['tea' => 3, 'cake' => null, 'tags' => py_list(['hot'])], sort_keys: true), "\n";
echo 'json: ', array_sum(array_column($json->loads('[{"cents": 5}, {"cents": 7}]'), 'cents')), "\n";

$csv = import_py_mod('csv');
$orders = iterator_to_array($csv->DictReader(new StringIO("customer,cents\nAda,12950\n\"Hopper, Grace\",4200\n")));
$sheet = new StringIO();
$writer = $csv->DictWriter($sheet, py_list(['cents', 'customer']), lineterminator: ' | ');
$writer->writerows(py_list($orders));
echo 'csv: ', $sheet->getvalue(), count($orders), " rows\n";

$due = new date(2026, 2, 27) + new timedelta(days: 30);
echo "datetime: $due is a ", $due->strftime('%A'), $due > new date(2026, 3, 1) ? ' after' : ' before', " March 1\n";

$Order = make_dataclass('Order', py_list(['customer', 'cents']), frozen: true);
$order = new $Order('Ada', cents: 12950);
echo 'dataclasses: ', replace($order, cents: 100), ' ', json_encode(asdict($order)), "\n";
try {
    $order->cents = 0;
} catch (Python\dataclasses\FrozenInstanceError $error) {
    echo 'dataclasses: ', $error->getMessage(), "\n";
}

$database = import_py_mod('sqlite3')->connect(':memory:');
$database->create_function('shout', 1, strtoupper(...));
py_with($database, function ($database) use ($orders) {
    $database->execute('create table orders (customer text, cents integer)');
    foreach ($orders as $order) {
        $database->execute('insert into orders values (:customer, :cents)', $order);
    }
});
foreach ($database->execute('select shout(customer), cents from orders where cents > :least', ['least' => 100]) as [$who, $cents]) {
    echo "sqlite3: $who $cents\n";
}
$database->close();

$asyncio = import_py_mod('asyncio');
$loop = $asyncio->new_event_loop();
$tasks = [];
foreach (['slow' => 0.02, 'quick' => 0] as $name => $delay) {
    $tasks[] = $loop->create_task($asyncio->sleep($delay, result: $name));
}
echo 'asyncio: ', implode(', ', $loop->run_until_complete($asyncio->gather(...$tasks))), "\n";
$loop->close();
