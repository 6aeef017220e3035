<?php
$writer = XMLWriter::toMemory();
$writer->setIndent(true);
$writer->startDocument('1.0', 'UTF-8');
$writer->startElementNs('s', 'shop', 'urn:s');
$writer->writeAttribute('name', 'A "&" é');
$writer->writeComment('stock');
$writer->writeElement('empty');
$writer->startElement('item');
$writer->writeCdata('<tea>');
var_dump($writer->writeAttribute('late', '1'));
$writer->endDocument();
echo $text = $writer->outputMemory();

$reader = XMLReader::fromString($text);
while ($reader->read()) {
    if ($reader->nodeType !== XMLReader::SIGNIFICANT_WHITESPACE) {
        echo json_encode([$reader->depth, $reader->nodeType, $reader->name, $reader->value, $reader->isEmptyElement, $reader->getAttribute('name')]), "\n";
    }
}

$reader = XMLReader::fromString('<r>' . str_repeat('<i><n>7</n></i>', 300) . '</r>');
$reader->read();
$reader->read();
for ($sum = 0; $reader->name === 'i'; $reader->next()) {
    $sum += simplexml_load_string($reader->readOuterXml())->n;
}
var_dump($sum);
