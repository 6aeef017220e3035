<?php
eval('return ' . str_repeat('(', 50000) . '1' . str_repeat(')', 50000) . ';');
