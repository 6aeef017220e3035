<?php
$stream = fopen('php://memory', 'w+');
stream_filter_append($stream, 'string.toupper', STREAM_FILTER_WRITE);
<?py
import csv, io, json
csv.writer(stream, lineterminator="\n").writerows([["a", "é"], ["b", 2]])
stream.write(b"bytes\n")
stream.seek(0)
print(list(stream), stream.tell(), stream.closed)
stream.seek(0)
with io.TextIOWrapper(stream, encoding="utf-8") as text:
    print(next(csv.reader(text)))
?>
var_dump(is_resource($stream));
var_dump(Python\json\load(fopen('php://filter/read=convert.base64-decode/resource=data:,WzEsMl0=', 'r'))[1]);

$file = <?py= io.BytesIO(b"one,two\nthree\n") ?>;
echo json_encode([fgetcsv($file, escape: ''), fgets($file), fgets($file), feof($file), rewind($file), fread($file, 3)]), "\n";

$text = <?py= io.StringIO() ?>;
$filter = stream_filter_append($text, 'string.rot13');
fwrite($text, "abc \xC3");
fwrite($text, "\xA9");
stream_filter_remove($filter);
$resource = py_stream($text);
fprintf($resource, ' %d', 5);
var_dump(is_resource($resource), $text->getvalue(), fclose($text), $text->closed);
try {
    fwrite(<?py= object() ?>, 'x');
} catch (TypeError $error) {
    echo $error->getMessage(), "\n";
}
