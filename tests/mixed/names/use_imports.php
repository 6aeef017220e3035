<?php
// A `use` import decides a name before its class is loaded, and only in the case in which it is written.

use Shop\{Date, Exception};

spl_autoload_register(fn($class) => eval('namespace Shop; class ' . substr($class, 5) . ' {}'));
echo <?py= f"{Exception.class_} {Date.class_} {date('Y', 86400 * 400)}" ?>, "\n";
