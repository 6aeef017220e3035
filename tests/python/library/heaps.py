def fails(action):
    try:
        action()
    except Exception as error:
        print(type(error).__name__, error)


import bisect
import heapq
import keyword
import operator

heap = [5, 3, 8, 1, 9, 2, 2]
heapq.heapify(heap)
heapq.heappush(heap, 0)
print(heap, heapq.heappop(heap), heapq.heapreplace(heap, 7), heapq.heappushpop(heap, 4), heap)
print(heapq.nsmallest(2, heap), heapq.nlargest(2, heap), list(heapq.merge([1, 4], [2, 3])))
fails(lambda: heapq.heappop([]))
row = [1, 2, 2, 5]
bisect.insort(row, 3)
print(row, bisect.bisect_left(row, 2), bisect.bisect(row, 2), bisect.bisect_left(row, 4, key=lambda x: x * 2))
print(operator.add(1, 2), operator.and_(6, 3), operator.itemgetter(1, 0)("ab"), operator.attrgetter("real")(3))
print(operator.methodcaller("upper")("a"), operator.neg(2), operator.lt(1, 2), keyword.iskeyword("lambda"))
