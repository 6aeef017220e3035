<?php
require __DIR__ . '/../show.inc';

$source = "a<?php namespace A\\B; #[C] \$x?->list = \"{\$y[0]} \$z\" . <<<E\n t\n E; // end\n(int) 1_0.5 ?>\n";
foreach (PhpToken::tokenize($source) as $token) $token->is(T_WHITESPACE) || show([$token->getTokenName(), $token->text, $token->line]);
