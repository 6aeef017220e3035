use super::assert_finds;

const LIBRARY: (&str, &str) =
    ("lib.php", "<?php function helper() {} class Tool {} const LIMIT = 1; define('DEPTH', 2); $setting = 3;");

#[test]
fn a_name_in_a_python_box_must_resolve() {
    let own = r"<?php namespace App; use Package\Outside;
require __DIR__ . '/lib.php';
function near() {}
function f($argument) {
    $local = 1;
    <?py
    import math
    print(math, argument, local, near(), helper(), Tool, LIMIT, DEPTH, setting, strlen, PHP_EOL, Outside, argv, exit)
    print(lokal) #> name: name 'lokal' is not defined
    HELPER() #> name: name 'HELPER' is not defined
    def hinted(a: Later): pass
    try: optional
    except NameError: pass
    ?>
}
class A {
    <?py
    import os
    def m(self):
        return os, f, sys #> name: name 'sys' is not defined
    ?>
}
";
    assert_finds(&[LIBRARY, ("own.php", own)]);
}

#[test]
fn a_name_in_a_php_box_must_resolve() {
    let own = r#"def near(): pass
known = absent
<?php
near(); helper(); len([]); new Tool; echo LIMIT, $known, $maybe ?? '';
nowhere(); #> name: Call to undefined function nowhere()
new Nothing; #> name: Class "Nothing" not found
echo NO_LIMIT; #> name: Undefined constant "NO_LIMIT"
echo $unknown; #> name: Undefined variable $unknown
if (function_exists('optional')) { optional(); }
new Package\Outside;
preg_match('/a/', 'a', $found); echo $found;
?>
"#;
    assert_finds(&[LIBRARY, ("own.py", own)]);
}

#[test]
fn a_name_may_come_from_what_is_out_of_sight() {
    assert_finds(&[
        ("broken.php", "<?php function half() {\n) #> syntax: Unclosed '{' on line 1 does not match ')'"),
        ("half.php", "<?php echo <?py= half() ?>;"),
        ("includes.php", "<?php require 'elsewhere.php'; echo <?py= anything ?>;"),
        ("plugin.php", "<?php add_hook('start', <?py= lambda: anything ?>);"),
        ("starred.php", "<?php <?py from elsewhere import * ?> echo <?py= anything ?>;"),
    ]);
}

#[test]
fn a_template_may_be_given_any_variable() {
    assert_finds(&[
        ("render.php", "<?php function render($file, $data) { extract($data); include $file; }"),
        ("template.php", "<h1><?= <?py= title.upper() ?> ?></h1>"),
        ("tools.php", "<?php function f() { return <?py= title ?>; } #> name: name 'title' is not defined"),
    ]);
}
