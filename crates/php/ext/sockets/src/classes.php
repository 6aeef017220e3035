<?php

final class Socket
{
    public function __construct() { throw new Error('Cannot directly construct Socket, use socket_create() instead'); }
}
