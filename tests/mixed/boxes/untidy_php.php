<?php
function f() {
	<?py
	for n in range(2):
		print(n)  # ?> no end
	?>
}
f();
