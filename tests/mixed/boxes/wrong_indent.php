<?php
<?py
    a = 1
  b = 2
?>
