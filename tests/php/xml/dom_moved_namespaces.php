<?php
$document = new DOMDocument;
$document->loadXML('<a xmlns:p="urn:one" p:x="1"><b xmlns:p="urn:two"/><c><p:d/></c></a>');
$root = $document->documentElement;
$root->firstChild->setAttributeNodeNS($root->getAttributeNodeNS('urn:one', 'x')->cloneNode());
$root->removeAttributeNS('urn:one', 'x');
$root->removeAttribute('xmlns:p');
echo $document->saveXML();
