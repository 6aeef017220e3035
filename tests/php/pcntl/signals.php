<?php
require __DIR__ . '/../show.inc';

pcntl_signal(SIGUSR1, fn (int $signal) => show($signal === SIGUSR1));
posix_kill(getmypid(), SIGUSR1);
show('sent');
pcntl_signal_dispatch();

if (($child = pcntl_fork()) === 0) exit(3);
show(pcntl_waitpid($child, $status) === $child, pcntl_wifexited($status), pcntl_wexitstatus($status));
