<?php
require __DIR__ . '/../show.inc';

show(mb_strlen('añ日'), mb_substr('añ日本', -3, 2), mb_strrpos('日本日', '日'), mb_stripos('xÑ', 'ñ'), mb_str_pad('é', 4, '日', STR_PAD_BOTH));
show(mb_strtoupper('straße'), mb_convert_case('ΟΔΟΣ ǆ', MB_CASE_TITLE), mb_strimwidth('日本語です', 0, 7, '…'), mb_trim("\u{3000}a "), mb_strcut('日本語', 4, 4));
show(mb_convert_kana('ｶﾞ１', 'KVn'), mb_encode_mimeheader('Re: Grüße', 'UTF-8', 'Q'), mb_decode_mimeheader('=?ISO-8859-1?Q?Gr=FC=DFe?='), mb_ereg_replace('(本)', '[\1]', '日本'));
