<?php
$document = new DOMDocument;
$document->loadXML('<r xmlns:n="urn:n"><a k="1">x<b>2</b></a><a k="2" xml:id="two"><b>3</b><n:b>4</n:b></a><!--c--></r>');
$xpath = new DOMXPath($document);
$xpath->registerNamespace('php', 'http://php.net/xpath');
$xpath->registerPhpFunctions('strrev');
foreach ([
    '//b[1]', '(//b)[last()]', '//n:b/preceding::*', '//b/ancestor::*[1]/@k | /r/comment()', 'id("two")/*', 'a[b > 2]',
    'sum(//b) div 3', '-7 mod 2', 'string(1 div 3)', 'string(1e12)', 'substring("12345", 1.5, 2.6)', 'a/@k != a/@k',
    'translate(normalize-space(" a  b "), "ab", "c")', 'count(namespace::*)', 'php:functionString("strrev", a)',
] as $expression) {
    $result = $xpath->evaluate($expression);
    echo $expression, ' => ', json_encode(is_object($result) ? array_map(fn ($it) => $it->getNodePath(), [...$result]) : $result, JSON_UNESCAPED_SLASHES), "\n";
}
libxml_use_internal_errors(true);
foreach (['a[', 'q:a', 'nothing()', 'count(1)'] as $expression) {
    var_dump($xpath->query($expression));
    echo libxml_get_last_error()->message;
}
