import codeop

for source in [
    "x = 1", "x = (1,", "x = '''a", "x = 1 + \\", "x = 1 +", "# only", "if x:", "if x: y", "if x:\n  y", "if x:\n  y\n",
    "if x:\n  y\nelse:", "if x:\ny", "try:\n  y", "try:\n  y\nfinally:\n  z\n", "@d", "@d\ndef f(): pass\n", "match x:",
    "match x:\n  case 1: pass", "match = 1", "class C:\n  def f(self):", "def f():\n  return [\n", "x = 'a", "x = 1)",
]:
    try:
        print(repr(source), "waits" if codeop.compile_command(source) is None else "is whole")
    except SyntaxError:
        print(repr(source), "is wrong")
