# A byte-order mark, tabs and CRLF.
if True:
	<?php
	$x = 1;
	<?py
	if x:
		print("""a
b""")
	?>
	?>
