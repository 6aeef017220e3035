<?php
use Creole\TypeBuilder;
<?py
from abc import ABC, abstractmethod

class Job(ABC):
    @abstractmethod
    def run(self): ...
    @abstractmethod
    def __len__(self): ...
?>
function attempt(callable $work): void {
    try { $work(); echo "done\n"; } catch (Throwable $error) { echo $error->getMessage(), "\n"; }
}
abstract class Half extends Job { function run() {} }
class Idle extends Half {}
class Busy extends Half { function __len__(): int { return 1; } }
attempt(fn () => new Idle());
attempt(fn () => new Busy());
attempt(fn () => new ((new TypeBuilder('Built'))->addParent(Job::class)->compose())());
attempt(fn () => (new TypeBuilder('Truth'))->addParent(<?py= bool ?>)->compose());

$with = fn (string $name, Closure $method) => (new TypeBuilder("With$name"))->addMethod($name, $method)->compose();
attempt(fn () => $with('__get', fn () => 1));
attempt(fn () => $with('__set', function (&$name, &$value) {}));
attempt(fn () => $with('__construct', fn (): int => 1));
attempt(fn () => $with('__call', fn (string $name, array $arguments): ?Job => null));
attempt(fn () => $with('__invoke', fn (Job|int $job = 1, ...$rest): static => $this));

$source = fopen('php://memory', 'w+');
fwrite($source, "import dataclasses\n@dataclasses.dataclass\nclass Point: x: 'int'");
rewind($source);
echo Creole\Module::fromStream($source, 'python')->run()->Point(1), "\n";
