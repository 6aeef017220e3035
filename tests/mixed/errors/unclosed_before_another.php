<?php
<?py
x = 1
echo "hi";
$a = <?py= 1 ?>;
