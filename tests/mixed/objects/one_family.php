<?php
// Mixed classes: protected members, abstract methods, and builtin bases.
abstract class Account {
    protected int $balance = 10;
    private string $pin = "0000";
    public array $log = [];
    const BANK = "first";
    function __construct(public readonly string $owner = "nobody") {}
    abstract protected function fee();
    protected function note($text) { $this->log[] = $text; }
    function close() { return $this->balance - $this->fee(); }
}
final class Sealed {}
class Failure extends RuntimeException {}
<?py
import collections, json

class Mixin:
    def shout(self): return self.owner.upper()

class Savings(Mixin, Account, Countable):
    def fee(self):
        self.note("fee")
        self.balance += "5" and 5
        self.log[9] = hasattr(self, "pin")
        return 1
    def count(self): return 7

class Unfinished(Account): pass

class Declined(Failure):
    def __init__(self, why):
        super().__init__(f"declined: {why}", 402)
        self.why = why

def problems():
    for work in (Unfinished, lambda: type("A", (Sealed,), {}), lambda: type("B", (Account, stdClass), {}),
                 lambda: Savings().balance, lambda: setattr(Savings(), "balance", 1), lambda: Savings().note("x"), lambda: Savings().fee()):
        try:
            work()
        except (TypeError, AttributeError) as error:
            print(error)
?>
$savings = new Savings("ann");
$savings->extra = 1;
$savings->log[] = "opened";
echo json_encode([$savings->close(), $savings->shout(), count($savings), <?py= len(savings) ?>, Savings::BANK, get_parent_class(new Declined("")), $savings]), "\n";
problems();
try {
    <?py raise Declined("empty") ?>
} catch (Failure $e) {
    echo $e->getMessage(), " ", $e->getCode(), " ", $e->why, " ", <?py= str(e) ?>, " ", $e->getLine(), "\n";
}

class Tally extends Python\collections\Counter {
    function top() { return $this->most_common(1)[0][0]; }
}
class Encoder extends Python\json\JSONEncoder {
    function default($value) { return get_class($value); }
}
class Refusal extends Python\ValueError {}
echo new Tally("abb")->top(), new Encoder(indent: null)->encode(py_list([new Sealed])), "\n";
try {
    throw new Refusal("no");
} catch (Python\ValueError $e) {
    echo get_class($e), " ", $e->getMessage(), "\n";
}
