<?php
// PHPUnit runs test methods that are written in Python, and mocks a class that has a Python method.

require_once __DIR__ . '/Checkout.php';

use PHPUnit\Framework\TestCase;

final class CheckoutTest extends TestCase
{
    private Checkout $checkout;

    <?py
    @creole.protected
    def setUp(self) -> None:
        self.checkout = Checkout(Rates())

    def test_adds_tax(self):
        self.assertSame(1190, self.checkout.total(1000, "DE"))

    def test_refuses_an_unknown_country(self):
        self.expectException(<?php= Python\KeyError::class ?>)
        self.checkout.total(1000, "Atlantis")

    def test_asks_for_the_rate_once(self):
        rates = self.createMock(Rates.class_)
        rates.expects(self.once()).method("tax").with_("FR").willReturn(0.5)
        self.assertSame(1500, Checkout(rates).total(1000, "FR"))
    ?>
}
