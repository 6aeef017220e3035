<?php
libxml_use_internal_errors(true);
foreach ([
    '<title>a&amp;b</title><div><p>one<p>two&nbsp;&euro;<ul><li>a<li>b</ul></div></b>',
    "<!DOCTYPE HTML>\n<meta charset=utf-8><input disabled alt='' x><a href='a b/é' id=link>é</a><script>1<2</script>",
] as $page) {
    $document = new DOMDocument;
    $document->loadHTML($page);
    echo $document->saveHTML(), $document->getElementById('link')?->textContent, "\n";
}
echo libxml_get_last_error()->message;
$document->loadHTML('<b>bare</b>', LIBXML_HTML_NOIMPLIED | LIBXML_HTML_NODEFDTD);
echo $document->saveHTML();
