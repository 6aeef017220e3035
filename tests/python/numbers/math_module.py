import math


def show(*cases):
    for case in cases:
        try:
            print(ascii(case()))
        except Exception as error:
            print(type(error).__name__, ascii(str(error)))


show(
    lambda: (math.sqrt(2), math.floor(-2.5), math.ceil(1e20), math.trunc(True), math.pi, math.log(8, 2), math.log10(10**400)),
    lambda: (math.gcd(), math.gcd(12, -18, 27), math.gcd(6**40, 4**50), math.lcm(4, 6, 10), math.lcm(0, 0), math.isqrt(10**40 - 1)),
    lambda: (math.factorial(25), math.comb(100, 50), math.comb(3, 4), math.perm(10, 3), math.perm(2**70, 2), math.prod([2, 3.5])),
    lambda: (math.fsum([0.1] * 10), math.fsum([1e100, 1.0, -1e100]), math.fsum([2.0**53, 1.0, 2.0**-100]), math.fsum([])),
    lambda: (math.hypot(3, 4), math.hypot(1e200, 1e200), math.dist((1, 2), (4, 6)), math.sumprod([0.1] * 10, [1] * 10)),
    lambda: (math.modf(-1.5), math.frexp(8), math.ldexp(1, -1074), math.fmod(-7, 2), math.remainder(7, 2), math.ulp(1)),
    lambda: (math.nextafter(1, 2), math.nextafter(0, -1, steps=2), math.isclose(1, 1 + 1e-10), math.gamma(6), math.degrees(math.pi)),
    lambda: math.sqrt(-1),
    lambda: math.log(0),
    lambda: math.acos(2),
    lambda: math.exp(1000),
    lambda: math.pow(0, -1),
    lambda: math.factorial(-1),
    lambda: math.gcd(1.0),
    lambda: math.sin("a"),
    lambda: math.fsum([math.inf, -math.inf]),
)
