<?php
// Taking an array for a list gets an explanation.
<?py
import random
def attempt(work, items):
    try:
        work(items)
    except Exception as error:
        print(error)
?>
foreach ([<?py= lambda a: 1 + "" ?>, <?py= ", ".join ?>, <?py= lambda a: a.append(1) ?>, <?py= lambda a: random.sample(a, 1) ?>, <?py= lambda a: [x.upper() for x in a] ?>] as $work) {
    attempt($work, ["a", "b"]);
}
