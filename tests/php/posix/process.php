<?php
require __DIR__ . '/../show.inc';
enterScratchFolder();

show(posix_getpid() === getmypid(), posix_getpwuid(0)['name'], posix_getcwd() === getcwd(), posix_mkfifo('pipe', 0600), filetype('pipe'));
show(posix_access('missing'), posix_strerror(posix_get_last_error()), posix_isatty(fopen('/dev/null', 'r')));
