<?php
<?py
name = "two"
print(repr("""one
\r"""), repr(f"""one
{name}"""))
?>
echo __LINE__, "\n";
