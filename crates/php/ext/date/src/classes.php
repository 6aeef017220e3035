<?php

interface DateTimeInterface
{
    const ATOM = DATE_ATOM;
    const COOKIE = DATE_COOKIE;
    const ISO8601 = DATE_ISO8601;
    const ISO8601_EXPANDED = DATE_ISO8601_EXPANDED;
    const RFC822 = DATE_RFC822;
    const RFC850 = DATE_RFC850;
    const RFC1036 = DATE_RFC1036;
    const RFC1123 = DATE_RFC1123;
    #[Deprecated(since: '8.5', message: 'as this format ignores the associated timezone and always uses GMT')]
    const RFC7231 = 'D, d M Y H:i:s \G\M\T';
    const RFC2822 = DATE_RFC2822;
    const RFC3339 = DATE_RFC3339;
    const RFC3339_EXTENDED = DATE_RFC3339_EXTENDED;
    const RSS = DATE_RSS;
    const W3C = DATE_W3C;

    public function format(string $format): string;
    public function getTimezone(): DateTimeZone|false;
    public function getOffset(): int;
    public function getTimestamp(): int;
    public function diff(DateTimeInterface $targetObject, bool $absolute = false): DateInterval;
}

class DateTime implements DateTimeInterface
{
    private $__state;

    public static function createFromImmutable(DateTimeImmutable $object): static { return self::createFromInterface($object); }
}

class DateTimeImmutable implements DateTimeInterface
{
    private $__state;

    public static function createFromMutable(DateTime $object): static { return self::createFromInterface($object); }
}

class DateTimeZone
{
    const AFRICA = 1;
    const AMERICA = 2;
    const ANTARCTICA = 4;
    const ARCTIC = 8;
    const ASIA = 16;
    const ATLANTIC = 32;
    const AUSTRALIA = 64;
    const EUROPE = 128;
    const INDIAN = 256;
    const PACIFIC = 512;
    const UTC = 1024;
    const ALL = 2047;
    const ALL_WITH_BC = 4095;
    const PER_COUNTRY = 4096;

    private $__state;
}

class DateInterval
{
    private $__state;
}

class DateError extends Error {}
class DateObjectError extends DateError {}
class DateRangeError extends DateError {}
class DateException extends Exception {}
class DateInvalidTimeZoneException extends DateException {}
class DateInvalidOperationException extends DateException {}
class DateMalformedStringException extends DateException {}
class DateMalformedIntervalStringException extends DateException {}
class DateMalformedPeriodStringException extends DateException {}
