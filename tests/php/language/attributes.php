<?php
require __DIR__ . '/../show.inc';

#[Attribute(Attribute::TARGET_METHOD | Attribute::IS_REPEATABLE)]
class Route
{
    public function __construct(public string $path, public array $verbs = ['GET']) {}
}

#[Attribute]
class Once {}

#[Route('/'), Once, Once, Undeclared(1 + 2), stdClass]
class Pages
{
    const ROOT = '/pages';

    #[Route(self::ROOT), Route(self::ROOT . '/new', verbs: ['POST'])]
    #[Deprecated(since: '1.1')]
    public function list(#[SensitiveParameter] string $token): string
    {
        return get_debug_type(debug_backtrace()[0]['args'][0]);
    }
}

foreach (new ReflectionMethod(Pages::class, 'list')->getAttributes(Route::class) as $route) {
    show($route->getArguments(), $route->newInstance(), $route->isRepeated());
}
foreach (new ReflectionClass(Pages::class)->getAttributes() as $attribute) {
    attempt($attribute->newInstance(...));
}
show(new Pages()->list('secret'));
