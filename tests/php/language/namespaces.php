<?php
namespace Shop\Tools {
    const RATE = 20;
    function strlen(string $text): string { return 'shadowed'; }
    class Till {}
    function names(): array { return [strlen('ab'), \strlen('ab'), strrev('ab'), namespace\RATE, __NAMESPACE__, __FUNCTION__]; }
}

namespace Shop {
    use Shop\Tools\{Till as Register, function names, const RATE};

    require __DIR__ . '/../show.inc';

    show(names(), RATE, new Register()::class, Tools\Till::class, Unknown::class, ('Shop\Tools\strlen')(''));
    attempt(fn () => missing(), fn () => MISSING, fn () => new Missing());
}
