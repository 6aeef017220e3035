<?php
require __DIR__ . '/../show.inc';

#[Deprecated('use an interface')]
trait Legacy {}
eval('class Old { use Legacy; }');

class Base { public int $size = 1; }
class Derived extends Base
{
    #[Override]
    public int $size = 2;
}
show(new Derived());

#[DelayedTargetValidation, Override]
class Late {}
attempt(fn () => new ReflectionClass(Late::class)->getAttributes(Override::class)[0]->newInstance());
