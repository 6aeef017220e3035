<?php
foreach (['alpha', 'digit', 'xdigit', 'upper', 'space', 'punct', 'print'] as $class) {
    echo $class, ': ', implode(' ', array_map(fn ($text) => (int) "ctype_$class"($text), ['', 'AF', '12', " \n", '?!', 'é'])), "\n";
}
