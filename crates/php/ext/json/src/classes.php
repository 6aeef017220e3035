<?php

interface JsonSerializable
{
    public function jsonSerialize();
}

class JsonException extends Exception {}
