<?php
require __DIR__ . '/../show.inc';

$text = "e\u{301}🇩🇪x";
show(bin2hex(Normalizer::normalize($text)), normalizer_is_normalized($text), Normalizer::normalize('ﬁ', Normalizer::FORM_KC));
show(grapheme_strlen($text), grapheme_substr($text, 1, 1), grapheme_strpos($text, 'x'), grapheme_str_split($text, 2));
