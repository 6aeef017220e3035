<?php

final class Fiber {}

final class FiberError extends Error
{
    public function __construct()
    {
        throw new Error('The "FiberError" class is reserved for internal use and cannot be manually instantiated');
    }
}
