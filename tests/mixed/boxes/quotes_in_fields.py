x, names = 3, {"a": "?>"}
print(f"{x:'>5}", <?php= $x + 1 ?>)
print(f"{x:{"'"}<4}{names["a"]}{{'", <?php= "{$names["a"]}'" ?>)
print(f"{names["a"][0:1]}{ {1: "'"}[1] }", <?php= $x + 2 ?>)
