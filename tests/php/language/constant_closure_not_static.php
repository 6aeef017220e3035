<?php
const ANSWER = function () { return 42; };
