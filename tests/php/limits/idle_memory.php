<?php
$strings = array_map(fn (int $number) => "string $number", range(1, 50_000));
$full = memory_get_usage();
unset($strings);
var_dump(gc_mem_caches() > 0, $full - memory_get_usage() > 1_000_000);
