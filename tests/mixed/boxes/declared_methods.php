<?php
// Decorators, annotations and attributes of Python methods.
#[Attribute]
class Route { function __construct(public string $path) {} }
class Mailer {}
class Service {
    protected static int $made = 0;

    /** Sends. */
    #[Route("/send")]
    <?py
    import creole

    def send(self, mailer: Mailer, times: int = 1, note: str | None = None, extra: list = ()) -> str:
        return times

    @classmethod
    def make(cls):
        cls.made += 1
        return cls()

    @staticmethod
    def twice(n, factor=2):
        return n * factor

    @creole.protected
    def guarded(self): return "guarded"

    def __call__(self, x): return x + 1

    def __del__(self): print("gone", type(self).__name__)
    ?>
}
class Special extends Service {
    function run() { return $this->guarded() . self::twice(2) . static::twice(3) . $this->twice(4, 3) . self::$made; }
}
$special = Special::make();
var_dump($special->run(), $special(1), $special->send(new Mailer, "7"), array_map([Service::class, "twice"], [1]));
foreach ([fn() => $special->send("nobody"), fn() => $special->guarded()] as $call) {
    try {
        $call();
    } catch (Error $e) {
        echo explode(", called", $e->getMessage())[0], "\n";
    }
}
$send = new ReflectionMethod(Service::class, "send");
foreach ($send->getParameters() as $it) {
    echo $it->name, ":", $it->getType(), $it->isDefaultValueAvailable() ? "=" . json_encode($it->getDefaultValue()) : "", " ";
}
echo $send->getReturnType(), " ", $send->getAttributes()[0]->newInstance()->path, " ", $send->getDocComment(), "\n";
echo new ReflectionMethod(Service::class, "twice")->invoke(null, 21), "\n";
