<?php
// A page that answers with a chart of a query. Try /chart.php?least=250 under `creole serve examples/packages`.
declare(py_lists=1);

use Python\io\BytesIO;
use Python\matplotlib\figure\Figure;
use Python\pandas\DataFrame;

$orders = new DataFrame([
    ['item' => 'tea', 'cents' => 300],
    ['item' => 'cake', 'cents' => 1200],
    ['item' => 'bun', 'cents' => 150],
    ['item' => 'tea', 'cents' => 450],
    ['item' => 'pie', 'cents' => 900],
]);
$least = (int) ($_GET['least'] ?? 0);
$totals = $orders[$orders['cents'] >= $least]->groupby('item')['cents']->sum() / 100;

$figure = new Figure(figsize: [5, 3], layout: 'tight');
$axes = $figure->subplots();
$axes->bar($totals->index, $totals->values);
$axes->set(title: "Orders of $least cents or more", ylabel: 'Total');

$png = new BytesIO();
$figure->savefig($png, format: 'png');
header('Content-Type: image/png');
header('X-Items: ' . implode(',', $totals->index->tolist()));
echo $png->getvalue();
