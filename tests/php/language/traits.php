<?php
require __DIR__ . '/../show.inc';

trait Loud
{
    const MARK = '!';
    public static int $uses = 0;

    abstract public function name(): string;
    public function speak(): string { static::$uses++; return strtoupper($this->name()) . self::MARK; }
    public function where(): array { return [__TRAIT__, __CLASS__, __METHOD__, static::class]; }
}

trait Soft
{
    public function speak(): string { return $this->name(); }
}

class Dog
{
    use Loud, Soft {
        Loud::speak insteadof Soft;
        Soft::speak as whisper;
        Loud::speak as private bark;
    }

    public function name(): string { return 'rex'; }
}

class Puppy extends Dog {}
class Cat
{
    use Loud;

    public function name(): string { return 'tom'; }
}

$puppy = new Puppy();
show($puppy->speak(), $puppy->whisper(), $puppy->where(), [Dog::$uses, Cat::$uses], class_uses(Dog::class));
attempt(fn () => $puppy->bark(), fn () => Loud::MARK, fn () => new Soft());
