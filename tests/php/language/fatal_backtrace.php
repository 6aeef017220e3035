<?php
function declareAgain(string $name): void
{
    eval("class $name {}");
}

class Taken {}
declareAgain('Taken');
