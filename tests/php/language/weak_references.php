<?php
require __DIR__ . '/../show.inc';

class Noisy
{
    public ?Noisy $partner = null;

    public function __construct(public string $name) {}
    public function __destruct() { echo "$this->name ends\n"; }
}

$key = new Noisy('key');
$weak = WeakReference::create($key);
$map = new WeakMap();
$map[$key] = [new Noisy('value')];
$map[$key][] = 2;
show($weak === WeakReference::create($key), $weak->get()->name, count($map), count($map[$key]));
unset($key);
show($weak->get(), count($map));

$cycle = new Noisy('cycle');
$cycle->partner = $cycle;
$map[$cycle] = true;
unset($cycle);
gc_collect_cycles();
show(count($map));

attempt(fn () => $map['text'] = 1, fn () => $map[] = 1, fn () => new WeakReference());
