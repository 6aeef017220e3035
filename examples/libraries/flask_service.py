"""A Flask application with a PHP function behind its route answers `requests` over loopback."""

import logging
import threading

import flask
import requests
from werkzeug.serving import make_server

<?php
function quote(array $items): array
{
    return ['count' => count($items), 'total' => number_format(array_sum(array_column($items, 'cents')) / 100, 2)];
}
?>

app = flask.Flask(__name__)
app.post("/quote")(lambda: quote(flask.request.get_json()))

logging.getLogger("werkzeug").setLevel(logging.ERROR)
server = make_server("127.0.0.1", 0, app)
threading.Thread(target=server.serve_forever).start()
try:
    with requests.Session() as client:
        client.trust_env = False
        address = f"http://127.0.0.1:{server.port}"
        print(client.post(f"{address}/quote", json=[{"cents": 129500}, {"cents": 420}], timeout=60).json())
        print(client.get(f"{address}/missing", timeout=60).status_code)
finally:
    server.shutdown()
