<?php
// A variable that a box binds to a view keeps it until the box ends.
$config = ["db" => ["port" => 1]];
<?py
db = config["db"]
db["port"] = 2
?>
$db["port"] = 3;
echo json_encode([$config, $db]), "\n";
