<?php
use Creole\{Channel, ChannelClosed, Failure, Thread, Timeout};

[$jobs, $results] = [new Channel(2), new Channel()];
$threads = [new Thread(__DIR__ . '/squares.inc', 'squares', [$jobs, $results]), new Thread(__DIR__ . '/squares.py', 'squares', [$jobs, $results])];
foreach (range(1, 100) as $number) $jobs->send($number);
$jobs->close();
echo array_sum(array_map(fn ($thread) => $thread->join(), $threads)), " jobs\n";
$results->close();
echo array_sum(iterator_to_array($results)), "\n";

$waiting = new Thread(__DIR__ . '/squares.inc', 'squares', [new Channel(), $results]);
$attempts = [
    fn () => $jobs->send(1), fn () => new Channel()->receive(0.01), fn () => serialize($jobs), fn () => new Channel()->send(STDIN),
    fn () => $waiting->join(0.01), fn () => [$waiting->stop(), $waiting->join()], fn () => new Thread(__DIR__ . '/squares.inc', 'intdiv', [1, 0])->join(),
];
foreach ($attempts as $attempt) {
    try {
        $attempt();
    } catch (Throwable $error) {
        echo $error::class, ': ', $error->getMessage(), "\n";
    }
}
