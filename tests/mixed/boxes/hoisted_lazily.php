<?php
// A hoisted box runs when it is needed or reached, after the earlier ones.
namespace App;

echo "start\n";
var_dump(function_exists('App\first'));
echo "between\n";
echo strlen("own"), "\n";
$late = 5;
<?py
def announce(name):
    print("defining", name)
    return lambda it: it

@announce("first")
def first(): pass
?>
<?py
@announce("strlen")
def strlen(text): return f"{text}!"
?>
<?py
@announce("Last")
class Last:
    size = late
?>
echo Last::size, " ", get_class(new Last), "\n";
