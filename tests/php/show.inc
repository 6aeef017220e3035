<?php
/** Prints each value on a line, and warnings without their place. */
function show(mixed ...$values): void
{
    foreach ($values as $value) {
        echo json_encode($value, JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE | JSON_PRESERVE_ZERO_FRACTION | JSON_THROW_ON_ERROR), "\n";
    }
}

/** Prints what each call gives or throws. */
function attempt(Closure ...$calls): void
{
    foreach ($calls as $call) {
        try {
            show($call());
        } catch (Throwable $error) {
            echo $error::class, ': ', $error->getMessage(), "\n";
        }
    }
}

/** A new folder, which is the working one until the script ends and removes it. */
function enterScratchFolder(): void
{
    mkdir($folder = sys_get_temp_dir() . '/creole-' . bin2hex(random_bytes(8)));
    chdir($folder);
    register_shutdown_function(fn () => exec('rm -r ' . escapeshellarg($folder)));
}

set_error_handler(fn (int $level, string $message) => error_reporting() & $level && print("[$level] $message\n") or true);
