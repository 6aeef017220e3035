<?php
// A module is loaded and listed without running, and runs on request.
use Creole\Module;

function stream(string $text) {
    $stream = fopen('php://memory', 'w+');
    fwrite($stream, $text);
    rewind($stream);
    return $stream;
}

$php = Module::fromStream(stream(<<<'CODE'
    <?php namespace Lib;
    echo "running\n";
    function one() { function inner() {} return new class {}; }
    class Early {} interface Late extends \Countable {}
    <?py
    def two(): return 2
    class Boxed: pass
    ?>
    return fn () => two();
    CODE));
echo json_encode([$php->language, $php->functions(), $php->classes(), function_exists('Lib\one')]), "\n";
echo $php->run()(), "\n";

$python = Module::fromStream(stream(<<<'CODE'
    print("running", __name__)
    size: int = 3
    def one(a: int):
        def inner(): pass
    async def two[T](): pass
    class Point:
        def method(self): pass
    squares = [lambda: n for n in (m for m in range(3))]
    <?php function three() { return 3; } class Boxed {} ?>
    CODE), 'python', 'tools');
echo json_encode([$python->language, $python->functions(), $python->classes()]), "\n";
echo $python->run()->three(), "\n";

<?py
import creole, io
print(creole.Module.fromStream(io.StringIO("def f(): pass"), language="python").functions())
?>
echo json_encode(Module::fromFile(__FILE__)->functions()), "\n";
$failures = [
    fn () => Module::fromFile('/absent.php'),
    fn () => Module::fromStream(stream('<?php (')),
    fn () => Module::fromStream(stream('<?php class A { function f() {} function f() {} }')),
    fn () => Module::fromStream(stream('def'), 'python'),
    fn () => Module::fromStream(stream("\x89CBC\r\n\x1a\n\x01")),
];
foreach ($failures as $failure) {
    try { $failure(); } catch (Throwable $error) { echo $error::class, ': ', $error->getMessage(), "\n"; }
}
