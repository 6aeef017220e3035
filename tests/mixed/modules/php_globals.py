# The rest of the module `php`, and of `creole`.
import creole
import php

php.eval("$items = [1, 2]; function named($class, $from = 0) { return [$class, $from]; } class K { public $in = 1; static function import() { return 2; } }")
php.GLOBALS["items"][2] = 3
php.GLOBALS["fresh"] = "new"
php.echo(php.eval("return count($items) . $fresh;"), 1.0, True, "\n")
print("items" in php.GLOBALS, "nothing" in php.GLOBALS, php._GET, hasattr(php, "nothing"), hasattr(php, "StrLen"))
print(php.named(class_=1, from_=2), php.K().in_, php.K.import_(), php.K.class_)
print(creole.as_list(php.GLOBALS["items"]), creole.as_list([4]))
matches = creole.Ref(None)
php.preg_match("/(b)/", "abc", matches)
print(matches.value.to_list(), php.include_once("lib/greeter.php"), php.include_once("lib/greeter.php"))
try:
    from php.Demo.Text import Missing
except ImportError as error:
    print(str(error)[:45])

import importlib

print(importlib.import_module("php.Demo.Text").Greeter.__module__, importlib.import_module("php.Random").Randomizer)
php.register_shutdown_function(lambda: print("shutting down"))
