<?php
// Twig, with an extension class that is written in Python. Twig must be on `include_path`.

require 'Twig/autoload.php';

use Twig\Environment;
use Twig\Extension\AbstractExtension;
use Twig\Loader\ArrayLoader;
use Twig\{TwigFilter, TwigFunction};

<?py
import statistics
import textwrap


class ReportExtension(AbstractExtension):
    def __init__(self, width):
        self.width = width

    def getFilters(self):
        return [TwigFilter("shorten", self.shorten), TwigFilter("money", lambda cents: f"{cents / 100:,.2f}")]

    def getFunctions(self):
        return [TwigFunction("median", self.median)]

    def shorten(self, text):
        return textwrap.shorten(text, self.width, placeholder="…")

    def median(self, numbers: list):
        return statistics.median(numbers)
?>

$twig = new Environment(new ArrayLoader(['report' => <<<'TWIG'
    {% for order in orders %}
    {{ order.note|shorten }}: {{ order.cents|money }}
    {% endfor %}
    Median: {{ median(orders|column('cents'))|money }}

    TWIG]));
$twig->addExtension(new ReportExtension(width: 24));

echo $twig->render('report', ['orders' => [
    ['note' => 'Tea & cake for the whole of the second floor', 'cents' => 129500],
    ['note' => 'Stamps', 'cents' => 420],
    ['note' => 'A new kettle', 'cents' => 3100],
]]);
