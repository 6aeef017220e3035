<?php
$document = new DOMDocument('1.0', 'UTF-8');
$document->formatOutput = true;
$root = $document->appendChild($document->createElementNS('urn:shop', 'shop'));
$item = $root->appendChild($document->createElementNS('urn:shop', 'item', 'Tea &amp; cake'));
$item->setAttribute('note', "<\"é\">\n");
$item->setAttributeNS('urn:tax', 'tax:rate', '7');
$item->before($document->createComment(' first '));
$root->appendChild($document->createElement('raw'))->append($document->createCDATASection('a]]>b'));
echo $document->saveXML();

$items = $document->getElementsByTagName('item');
$root->appendChild($item->cloneNode(true));
var_dump($items->length, $items[0] === $item, $items[1]->getNodePath(), $item->attributes['rate']->namespaceURI);

$other = new DOMDocument;
$other->appendChild($other->adoptNode($item));
echo $other->saveXML(), $item->C14N(true), "\n";

foreach ([fn () => $root->appendChild($item), fn () => $item->firstChild->splitText(-1), fn () => $root->append($root), fn () => $item->tagName = 'x'] as $mistake) {
    try {
        $mistake();
    } catch (Throwable $error) {
        echo $error::class, ': ', $error->getMessage(), "\n";
    }
}
unset($other);
echo $item->ownerDocument->documentElement->textContent, json_encode($item), "\n";
