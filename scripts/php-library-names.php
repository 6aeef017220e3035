<?php
/**
 * Lists the functions, classes, methods and constants that PHP has and Creole lacks, in docs/php-library.md.
 *
 * Usage: creole scripts/php-library-names.php PATH_OF_PHP
 */
declare(strict_types=1);

const MANUAL = __DIR__ . '/../docs/php-library.md';
const HEADING = "## What is missing\n";
/** More names than this with one prefix, or in one class, are counted instead of listed. */
const MOST_LISTED = 6;

/** @return array<string, list<string>> by extension; `f()` is a function, `C::m()` a method, `class C` a class */
function namesOfThisEngine(): array
{
    $names = [];
    foreach (get_loaded_extensions() as $name) {
        $extension = new ReflectionExtension($name);
        $own = [...array_map(fn (string $it): string => "$it()", array_keys($extension->getFunctions())), ...array_keys($extension->getConstants())];
        foreach ($extension->getClasses() as $class) {
            $own[] = "class $class->name";
            foreach ([...$class->getMethods(ReflectionMethod::IS_PUBLIC), ...$class->getReflectionConstants()] as $member) {
                if ($member->class === $class->name) {
                    $own[] = "$class->name::$member->name" . ($member instanceof ReflectionMethod ? '()' : '');
                }
            }
        }
        $names[$name] = array_values(array_unique($own));
    }
    return $names;
}

function exists(string $name): bool
{
    if (str_starts_with($name, 'class ')) {
        return class_exists(substr($name, 6)) || interface_exists(substr($name, 6));
    }
    $parts = explode('::', rtrim($name, '()'));
    return str_ends_with($name, '()') ? (count($parts) === 2 ? method_exists(...$parts) : function_exists(...$parts)) : defined($name);
}

/** @param list<string> $missing */
function summary(array $missing): string
{
    $families = [];
    foreach ($missing as $name) {
        $class = strstr($name, '::', true);
        if ($class === false || exists("class $class")) {
            $prefix = preg_match('/^.+::|^class \w+\\\\|^[A-Za-z0-9]+_/', $name, $found) ? $found[0] : $name;
            $families[$prefix . '*' . (str_ends_with($name, '()') ? '()' : '')][] = "`$name`";
        }
    }
    $describe = fn (string $pattern, array $names): string => count($names) > MOST_LISTED ? count($names) . " of `$pattern`" : implode(', ', $names);
    return implode(', ', array_map($describe, array_keys($families), $families));
}

/** @param array<string, list<string>> $names */
function listing(array $names): string
{
    uksort($names, strcasecmp(...));
    [$rows, $absent] = ['', []];
    foreach (array_filter($names) as $extension => $all) {
        $missing = array_values(array_filter($all, fn (string $name): bool => !exists($name)));
        if (count($missing) === count($all)) {
            $absent[] = $extension;
        } else {
            $rows .= sprintf("| %s | %d of %d | %s |\n", $extension, count($all) - count($missing), count($all), summary($missing));
        }
    }
    return "\n`creole scripts/php-library-names.php PATH_OF_PHP` writes this section. It counts the names of functions,\n"
        . "classes, public methods and constants in that PHP.\n\n| Extension | Present | Missing |\n|---|---|---|\n$rows\n"
        . wordwrap('Absent as a whole: ' . implode(', ', $absent) . ".\n", 120);
}

if (count($argv) !== 2) {
    fwrite(STDERR, "Usage: creole scripts/php-library-names.php PATH_OF_PHP\n");
    exit(2);
} elseif ($argv[1] === '--own-names') {
    exit(json_encode(namesOfThisEngine()));
}
$names = json_decode((string) shell_exec(escapeshellarg($argv[1]) . ' ' . escapeshellarg(__FILE__) . ' --own-names'), true, flags: JSON_THROW_ON_ERROR);
file_put_contents(MANUAL, explode(HEADING, file_get_contents(MANUAL))[0] . HEADING . listing($names));
