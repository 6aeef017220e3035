<?php
$parser = xml_parser_create_ns();
xml_set_element_handler(
    $parser,
    fn ($parser, $name, $attributes) => print "<$name " . json_encode($attributes) . ' line ' . xml_get_current_line_number($parser) . '>',
    fn ($parser, $name) => print "</$name>",
);
xml_set_character_data_handler($parser, fn ($parser, $text) => print $text);
foreach (str_split("<a xmlns='urn:a' b='&lt;'>é\n<c/><![CDATA[&]]></a>", 3) as $piece) {
    xml_parse($parser, $piece);
}
var_dump(xml_parse($parser, '', true));

$parser = xml_parser_create();
var_dump(xml_parse_into_struct($parser, '<a>x<b k="v">y</b>z</c>', $values, $index));
echo json_encode([$values, $index]), xml_error_string(xml_get_error_code($parser)), "\n";
