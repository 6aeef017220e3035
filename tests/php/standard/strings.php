<?php
require __DIR__ . '/../show.inc';

show(sprintf("%'*10s|%-6.2f|%05d|%2\$e|%b|%X|%%", 'abc', 3.14159, -42, 5, 255), number_format(-1234567.891, 2, ',', '.'));
show(wordwrap('A very long woooooooooooord.', 8, "\n", true), ucwords('hello big-world', ' -'), strtr('abcab', ['ab' => '1', 'a' => '2']));
show(sscanf('age: 25 name: Bob', 'age: %d name: %s'), str_getcsv('a,"b ""c""",d', escape: ''), substr_replace('Hello', 'J', 0, 1));
show(htmlspecialchars('<a href="x">\'&amp;', double_encode: false), html_entity_decode('&euro;&#x41;&apos;', ENT_QUOTES | ENT_HTML5), strip_tags('<p>a<br/>b</p><!-- c -->', '<br>'));
show(levenshtein('kitten', 'sitting'), similar_text('World', 'Word'), soundex('Tymczak'), array_map(metaphone(...), ['Thompson', 'Knight', 'Wright', 'laugh', 'science']));
show(unpack('nbig/vlittle/a3text/Edouble', pack('nva3E', 258, 258, 'ab', 1.5)), version_compare('1.0rc1', '1.0'), strnatcasecmp('img12', 'IMG10'));
show(parse_url('https://me:pw@example.test:8080/a/b?x=1#top'), http_build_query(['a' => [1, 'k' => 'x y'], 'b' => null]));
attempt(fn () => sprintf('%d %d', 1), fn () => str_repeat('a', -1), fn () => strpos('a', 'a', 2), fn () => hex2bin('abc'));
