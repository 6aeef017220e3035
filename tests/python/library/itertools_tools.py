def fails(action):
    try:
        action()
    except Exception as error:
        print(type(error).__name__, error)


from itertools import *

print(list(islice(count(5, 2), 3)), list(islice(cycle("ab"), 1, 8, 3)), list(repeat(0, 2)), count(1), repeat("a", 2))
print(list(accumulate([1, 2, 3])), list(accumulate([2, 3], max, initial=2.5)), list(chain("a", [1], ())))
print(list(chain.from_iterable(["ab", "c"])), list(compress("abc", [1, 0, 1])), list(starmap(pow, [(2, 3)])))
print(list(dropwhile(bool, [1, 0, 2])), list(takewhile(bool, [1, 0, 2])), list(filterfalse(None, [1, 0])))
print([(key, "".join(run)) for key, run in groupby("aAbccC", str.lower)], [key for key, _ in groupby("aabca")])
print(list(pairwise("abc")), list(batched(range(5), 2)), list(zip_longest("ab", [1], fillvalue="-")))
print(list(product("ab", [0, 1])), list(product([0, 1], repeat=2)), list(product()), list(product([], "a")))
print(list(permutations(range(4), 2)), list(permutations("abc")), list(permutations("a", 2)), list(permutations("ab", 0)))
print(list(combinations("abcd", 3)), list(combinations("a", 0)), list(combinations_with_replacement("abc", 2)))
first, second = tee(range(200))
print(sum(first), next(second), sum(second))
source = iter(range(10))
print(list(islice(source, 0, 5, 3)), next(source), list(islice(source, 2, 2)), next(source))
fails(lambda: islice("a", -1))
fails(lambda: combinations("a", -1))
fails(lambda: list(batched("abc", 2, strict=True)))
fails(lambda: count("a"))
