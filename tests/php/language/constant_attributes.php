<?php
require __DIR__ . '/../show.inc';

#[Attribute(Attribute::TARGET_CONSTANT)]
class Unit
{
    public function __construct(public string $name) {}
}

#[Unit('seconds')]
const TIMEOUT = 30;

#[Deprecated('use TIMEOUT', since: '2.0')]
const WAIT = 30;

$constant = new ReflectionConstant('TIMEOUT');
show($constant->isDeprecated());
show(WAIT, constant('WAIT'), new ReflectionConstant('WAIT')->isDeprecated());

#[Unit('metres')]
function misplaced() {}
attempt(fn () => new ReflectionFunction('misplaced')->getAttributes()[0]->newInstance());

show($constant->getAttributes()[0]->newInstance(), $constant->getAttributes('Other'));
foreach (['WAIT', 'DATE_RFC7231', 'PHP_EOL'] as $name) {
    show(array_map(fn ($it) => [$it->getName(), $it->getTarget(), $it->getArguments()], new ReflectionConstant($name)->getAttributes()));
}
