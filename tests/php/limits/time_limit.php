<?php
set_time_limit(1);
echo "started\n";
while (true) {
}
