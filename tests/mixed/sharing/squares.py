def squares(jobs, results):
    count = sum(1 for number in jobs if results.send(number**2) is None)
    print("Python is done")
    return count
