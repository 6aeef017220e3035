<?php
$shop = simplexml_load_string('<shop xmlns:t="urn:t"><item id="1" t:rate="7">Tea</item><item id="2">0</item><note/></shop>');
foreach ($shop->item as $name => $item) {
    echo "$name {$item['id']} $item ", $item['id'] + 1, "\n";
}
echo json_encode($shop), count($shop), $shop->item->attributes('urn:t')->rate, $shop->xpath('//@id')[1], "\n";
var_dump(isset($shop->note), empty($shop->note), empty($shop->item[1]), (bool) $shop->missing, $shop->missing->deeper);

$shop->address->street = 'A & B';
$shop->address['kind'] = 'post';
$shop->item[2] = 'Cake';
$shop->item[]->name = 'Jam';
unset($shop->item[0], $shop->note);
dom_import_simplexml($shop->addChild('t:tax', '7', 'urn:t'))->setAttribute('by', 'dom');
echo $shop->asXML();
