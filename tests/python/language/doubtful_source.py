import warnings

for source in "assert (1, 2)", "x is 1", "[(1, 2) (3, 4)]", r"'\d'", r"r'\d'", "try:\n 1\nfinally:\n  for x in y: break":
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        compile(source, "source", "exec")
    print([str(warning.message) for warning in seen])
for source in "0b12", "1abc", "012", "if x:\npass", "if x:\n\ty\n        z":
    try:
        compile(source, "source", "exec")
    except SyntaxError as error:
        print(type(error).__name__, error.msg)
