<?php
[$easy, $multi] = [curl_init(), curl_multi_init()];
var_dump((int) $easy === spl_object_id($easy), (int) $multi === spl_object_id($multi), method_exists($easy, '__tonumber'));
