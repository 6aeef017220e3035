<?php
require __DIR__ . '/../show.inc';

pcntl_signal(SIGUSR1, fn (int $signal) => show($signal === SIGUSR1));
posix_kill(getmypid(), SIGUSR1);
show('sent');
pcntl_signal_dispatch();

if (($child = pcntl_fork()) === 0) exit(3);
show(pcntl_waitpid($child, $status) === $child, pcntl_wifexited($status), pcntl_wexitstatus($status));

// A blocked signal waits, though it has no handler and would end the process.
pcntl_sigprocmask(SIG_BLOCK, [SIGUSR2]);
posix_kill(getmypid(), SIGUSR2);
show(pcntl_sigtimedwait([SIGUSR2], $info, 5) === SIGUSR2, $info['pid'] === getmypid(), pcntl_sigtimedwait([SIGUSR2], $info, 0, 1000));

pcntl_async_signals(true);
pcntl_signal(SIGCHLD, fn () => throw new Exception('woken'));
attempt(function () {
    $child = proc_open(['sleep', '0.05'], [], $pipes);
    sleep(60);
});
