<?php
require __DIR__ . '/../show.inc';

enum Size: int implements Countable
{
    case Small = 1;
    case Large = 1 << 2;
    const USUAL = self::Small;

    public function count(): int { return $this->value; }
}

enum Side
{
    case Left;
    case Right;
}

var_dump(Size::cases(), Size::from('4'), Size::tryFrom(9), Size::USUAL, Size::{'Large'}, count(Size::Large));
show(serialize(Side::Left), unserialize('E:10:"Side:Right";') === Side::Right, var_export(Side::Left, true));
show(Side::Left instanceof UnitEnum, Side::Left instanceof BackedEnum, Size::Small < Size::Large);
$size = Size::Small;
attempt(
    fn () => Size::from(9),
    fn () => Side::Left,
    fn () => clone $size,
    fn () => new Size(),
    fn () => $size->value = 2,
    fn () => $size->extra = 2,
    fn () => [$size => 1],
    fn () => match (Side::Right) { Side::Left => 'left' },
);
