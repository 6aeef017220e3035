<?php

final class GdImage
{
    public function __construct() { throw new Error('Cannot directly construct GdImage, use an imagecreate* function instead'); }
}
