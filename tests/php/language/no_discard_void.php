<?php
#[\NoDiscard]
function nothing(): void {}
