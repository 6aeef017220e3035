def fails(action):
    try:
        action()
    except Exception as error:
        print(type(error).__name__, error)


seed, numbers = 7, []
for _ in range(300):
    seed = seed * 48271 % 2147483647
    numbers.append(seed % 100)
pairs = [(number // 10, index) for index, number in enumerate(numbers)]
print(sorted(numbers)[::30], sorted(pairs)[::30], sorted(pairs, key=lambda pair: (pair[0],), reverse=True)[::30])
print(sorted(pairs, key=lambda pair: pair[0]) == sorted(pairs), sorted(["b", "é", "A"]), sorted([2.5, 1, True, -0.5]))


class Moody:
    def __lt__(self, other):
        global seed
        seed = seed * 48271 % 2147483647
        return seed & 1


moody = [Moody() for _ in range(200)]
print(set(sorted(moody)) == set(moody))
mixed = [3, "a", 1]
fails(mixed.sort)
print(len(mixed))
fails(lambda: numbers.sort(key=lambda number: numbers.append(0) or number))
print(len(numbers))
