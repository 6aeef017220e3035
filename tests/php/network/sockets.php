<?php
require __DIR__ . '/../show.inc';

$server = stream_socket_server('tcp://127.0.0.1:0');
$client = stream_socket_client('tcp://' . stream_socket_get_name($server, false));
$accepted = stream_socket_accept($server, 5, $peer);
fwrite($client, "ping\n");
[$readable, $none] = [['server' => $server, 'accepted' => $accepted], null];
show(stream_select($readable, $none, $none, 5), array_keys($readable), fgets($accepted), $peer === stream_socket_get_name($client, false));
stream_set_timeout($client, 0, 1000);
show(fgets($client), stream_get_meta_data($client)['timed_out']);

[$left, $right] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
stream_socket_sendto($left, 'abc');
stream_socket_shutdown($left, STREAM_SHUT_WR);
show(stream_socket_recvfrom($right, 2, STREAM_PEEK), stream_get_contents($right), feof($right));
show(long2ip(ip2long('192.0.2.1')), ip2long('1.2.3'), inet_ntop(inet_pton('2001:db8:0:0::1')));
