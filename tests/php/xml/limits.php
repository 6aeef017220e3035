<?php
libxml_use_internal_errors(true);
function load(string $text, int $options = 0): void
{
    libxml_clear_errors();
    $document = new DOMDocument;
    echo $document->loadXML($text, $options) ? "[{$document->documentElement->textContent}]\n" : libxml_get_errors()[0]->message;
}

$external = '<!DOCTYPE a [<!ENTITY e SYSTEM "data:,outside">]><a>&e;</a>';
load($external);
load($external, LIBXML_NOENT);
load($external, LIBXML_NOENT | LIBXML_NO_XXE);

$entities = '<!ENTITY e0 "ha">';
for ($level = 1; $level < 12; $level++) {
    $entities .= "<!ENTITY e$level '" . str_repeat('&e' . $level - 1 . ';', 10) . "'>";
}
load("<!DOCTYPE a [$entities]><a>&e11;</a>");
load('<!DOCTYPE a [<!ENTITY e "&e;">]><a>&e;</a>');
load(str_repeat('<a>', 300) . str_repeat('</a>', 300));
load(str_repeat('<a>', 300) . str_repeat('</a>', 300), LIBXML_PARSEHUGE);
load('<a><b></a>');
