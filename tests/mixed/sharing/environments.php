<?php
use Creole\{Environment, Failure};

function attempt(callable $work): void
{
    try {
        echo json_encode($work()), "\n";
    } catch (Failure $failure) {
        echo $failure::class, ': ', preg_replace('/ \(tried.*/', '', $failure->getMessage()), "\n";
    }
}

$own = 1;
$apart = new Environment(memory: '8M', settings: ['precision' => 3]);
attempt(fn () => $apart->php('function twice($x) { echo M_PI; return [$x, $x]; } $kept = 2; return [isset($own), function_exists("attempt")];'));
attempt(fn () => [$apart->call('twice', 'a'), $apart->php('return $kept;'), function_exists('twice'), $apart->output(), $apart->output()]);
attempt(fn () => [$apart->python("def half(x):\n    return x / 2"), $apart->call('half', x: 3), $apart->python('half(8)'), $apart->call('math:gcd', 4, 6)]);
attempt(fn () => $apart->python('1 / 0'));
attempt(fn () => $apart->call('missing'));
attempt(fn () => $apart->php('return str_repeat("x", 9 << 20);'));
attempt(fn () => $apart->php('return 1;'));
attempt(fn () => new Environment(seconds: 0.5)->php('for (;;);'));
attempt(fn () => new Environment()->php('exit(3);'));

$apart = new Environment();
$apart->php('register_shutdown_function(fn () => print(json_encode([isset($kept), function_exists("twice")])));');
$apart->close();
echo $apart->output(), "\n";

<?py
import creole
apart = creole.Environment(memory="16M")
print(apart.python("print('hello') or {'a': (1, 2)}"), repr(apart.output()))
?>
