<?php
$Total = 1;
echo <?py= total ?>;
