<?php
class Orphan
{
    #[Override]
    public int $size = 1;
}
