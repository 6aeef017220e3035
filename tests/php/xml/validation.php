<?php
libxml_use_internal_errors(true);
function check(string $text, callable $validate): void
{
    libxml_clear_errors();
    $document = new DOMDocument;
    $document->loadXML($text);
    var_dump($validate($document));
    foreach (libxml_get_errors() as $error) {
        echo $error->code, ' ', $error->message;
    }
}

$schema = <<<'XSD'
    <xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
      <xs:simpleType name="code"><xs:restriction base="xs:token"><xs:pattern value="[A-Z-[X]]\d+"/></xs:restriction></xs:simpleType>
      <xs:complexType name="base">
        <xs:sequence><xs:element name="code" type="code"/></xs:sequence>
        <xs:attribute name="count" type="xs:positiveInteger" use="required"/>
      </xs:complexType>
      <xs:group name="extras">
        <xs:choice><xs:element name="day" type="xs:date"/><xs:element name="sold" type="xs:boolean"/></xs:choice>
      </xs:group>
      <xs:element name="item">
        <xs:complexType><xs:complexContent><xs:extension base="base">
          <xs:group ref="extras" minOccurs="0" maxOccurs="2"/>
        </xs:extension></xs:complexContent></xs:complexType>
      </xs:element>
    </xs:schema>
    XSD;
foreach ([
    '<item count="2"><code> A1 </code><day>2024-02-29</day><sold>1</sold></item>',
    '<item count="0" size="1"><code>X1</code><day>2023-02-29</day><sold>0</sold><other/></item>',
    '<item/>',
] as $text) {
    check($text, fn ($document) => $document->schemaValidateSource($schema));
}

$grammar = <<<'RNG'
    <grammar xmlns="http://relaxng.org/ns/structure/1.0" datatypeLibrary="http://www.w3.org/2001/XMLSchema-datatypes">
      <start><ref name="node"/></start>
      <define name="node">
        <element name="node">
          <optional><attribute name="size"><data type="integer"/></attribute></optional>
          <interleave><zeroOrMore><ref name="node"/></zeroOrMore><optional><element name="leaf"><text/></element></optional></interleave>
        </element>
      </define>
    </grammar>
    RNG;
foreach (['<node size="1"><node/> <leaf>x</leaf><node><leaf/></node></node>', '<node size="x"/>', '<node><leaf/><leaf/></node>'] as $text) {
    $document = new DOMDocument;
    $document->loadXML($text);
    var_dump($document->relaxNGValidateSource($grammar));
}

$doctype = '<!DOCTYPE a [<!ELEMENT a (b+, c?)><!ELEMENT b EMPTY><!ATTLIST b id ID #REQUIRED>]>';
foreach (['<a><b id="x"/></a>', '<a><b/><d/></a>'] as $text) {
    check($doctype . $text, fn ($document) => $document->validate());
}
