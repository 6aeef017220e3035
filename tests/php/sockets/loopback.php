<?php
require __DIR__ . '/../show.inc';

[$listener, $client] = [socket_create(AF_INET, SOCK_STREAM, SOL_TCP), socket_create(AF_INET, SOCK_STREAM, SOL_TCP)];
show([socket_bind($listener, '127.0.0.1'), socket_listen($listener), socket_getsockname($listener, $address, $port), $address]);
socket_connect($client, $address, $port);
$server = socket_accept($listener);
$ready = ['server' => $server, 'client' => $client];
show([socket_write($client, "one\ntwo three", 7), socket_select($ready, $none, $none, 5), array_keys($ready)]);
show([socket_read($server, 99, PHP_NORMAL_READ), socket_recv($server, $data, 99, MSG_PEEK), $data, fread(socket_export_stream($server), 99)]);
show([socket_set_nonblock($client), socket_read($client, 1), socket_strerror(socket_last_error($client))]);
show([socket_set_option($client, SOL_SOCKET, SO_RCVTIMEO, ['sec' => 2, 'usec' => 0]), socket_get_option($client, SOL_SOCKET, SO_RCVTIMEO)]);
socket_close($client);
attempt(fn () => socket_read($server, 1), fn () => socket_read($client, 1), fn () => socket_getpeername($listener, $address));

socket_bind($own = socket_create(AF_INET, SOCK_DGRAM, SOL_UDP), '127.0.0.1');
socket_getsockname($own, $address, $port);
show([socket_sendto($own, 'ping', 4, 0, $address, $port), socket_recvfrom($own, $data, 99, 0, $sender, $from), $data, $sender, $from === $port]);
