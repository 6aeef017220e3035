<?php
$document = new DOMDocument;
for ($node = $document, $depth = 0; $depth < 20000; $depth++) {
    $node = $node->appendChild($document->createElement('a'));
}
$node->append('end');
$copy = clone $document;
$copy->normalize();
var_dump(strlen($copy->saveXML()), $copy->textContent, $copy->isEqualNode($document), (new DOMXPath($copy))->evaluate('count(//a)'));
$document->documentElement->remove();
var_dump($node->parentNode);
