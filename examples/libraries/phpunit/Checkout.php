<?php

class Rates
{
    <?py
    def tax(self, country: str) -> float:
        return {"DE": 0.19, "FR": 0.2}[country]
    ?>
}

final class Checkout
{
    public function __construct(private Rates $rates) {}

    public function total(int $cents, string $country): int
    {
        return (int) round($cents * (1 + $this->rates->tax($country)));
    }
}
