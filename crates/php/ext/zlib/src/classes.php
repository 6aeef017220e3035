<?php

final class InflateContext
{
    private $__state;

    public function __construct() { throw new Error('Cannot directly construct InflateContext, use inflate_init() instead'); }
}

final class DeflateContext
{
    private $__state;

    public function __construct() { throw new Error('Cannot directly construct DeflateContext, use deflate_init() instead'); }
}
