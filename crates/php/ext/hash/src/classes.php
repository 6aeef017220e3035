<?php

final class HashContext
{
    private $__state;

    private function __construct() {}
}
