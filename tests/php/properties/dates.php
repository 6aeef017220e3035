<?php
require __DIR__ . '/random.inc';

$date = fn () => DateTimeImmutable::createFromTimestamp(mt_rand(0, 4_000_000_000))->setTimezone(new DateTimeZone(pick(['UTC', 'America/New_York', 'Asia/Kolkata', '-03:30'])));
$format = fn () => pick([DATE_ATOM, DATE_RFC2822, 'F jS, Y g:i:s A P', 'm/d/Y H:i:s O', 'Ymd\THisO']);
check('a formatted date is understood', $date, fn ($date) => strtotime($date->format($format())) === $date->getTimestamp());
check('a format reads what it wrote', $date, fn ($date) => DateTime::createFromFormat($used = $format(), $date->format($used)) == $date);
$phrase = fn () => damaged(pick([$date()->format($format()), 'last day of +3 months 7pm', '@12345.678', 'monday 2 weeks ago', '2024-W10-3']));
check('a damaged date has errors exactly if it is refused', $phrase, fn ($text) => (date_parse($text)['error_count'] > 0) === (date_create($text) === false));
check('a damaged interval is read or refused', fn () => damaged('P1Y2M3W4DT5H6M7S'), function ($text) {
    try {
        return $date = new DateTime('2000-01-01')->add(new DateInterval($text));
    } catch (DateMalformedIntervalStringException $error) {
        return str_starts_with($error->getMessage(), 'Unknown or bad format');
    }
});
