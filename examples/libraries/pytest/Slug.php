<?php

namespace Text;

final class Slug
{
    public function __construct(private readonly string $separator = '-') {}

    public function of(string $title): string
    {
        return implode($this->separator, self::words($title)) ?: throw new \InvalidArgumentException("No words in '$title'");
    }

    /** @return list<string> */
    public static function words(string $title): array
    {
        return preg_split('/\W+/', strtolower($title), flags: PREG_SPLIT_NO_EMPTY);
    }
}
