<?php
ini_set('memory_limit', '16M');
mb_substr_count(str_repeat("\x80", 6_000_000), 'Z', 'CP1252');
