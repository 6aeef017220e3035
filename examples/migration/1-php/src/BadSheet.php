<?php

namespace Split;

final class BadSheet extends \RuntimeException {}
