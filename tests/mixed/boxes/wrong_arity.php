<?php
interface I { function m($a); }
class A implements I {
    <?py def m(self, a, b): pass ?>
}
