"""Servers on loopback, which end with the measurement."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from .processes import ENV, Command

PACKAGES = "wrk nginx-light mariadb-server php-fpm php-mysql php-xml php-mbstring"


def installed(pattern: str) -> Path:
    found = sorted(path for folder in ("/usr/bin", "/usr/sbin") for path in Path(folder).glob(pattern))
    return found[-1] if found else sys.exit(f"no {pattern}: run `apt-get install {PACKAGES}`")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def running(command: Command, is_ready: Callable[[], bool]) -> Iterator[int]:
    """Runs a server, and gives its process id once it is ready."""
    child = subprocess.Popen(list(map(str, command)), env=ENV, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while not is_ready():
            if child.poll() is not None:
                sys.exit(f"{command[0]} has ended with status {child.returncode}")
            time.sleep(0.05)
        yield child.pid
    finally:
        child.terminate()
        child.wait()


def listening(command: Command, port: int) -> AbstractContextManager[int]:
    def accepts() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    return running(command, accepts)


@contextmanager
def behind_nginx(folder: Path, root: Path, backend: Path) -> Iterator[int]:
    """Runs nginx in front of a FastCGI server's socket, and gives its port."""
    port = free_port()
    temporary = " ".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "fastcgi", "proxy", "scgi", "uwsgi"))
    (folder / f"{port}.conf").write_text(f"""
        daemon off; {"user root;" * (os.geteuid() == 0)} pid {port}.pid; events {{}}
        http {{ access_log off; keepalive_requests 1000000; {temporary}
            server {{ listen 127.0.0.1:{port}; root {root}; index index.php; fastcgi_buffers 64 8k;
                location ~ \\.php$ {{ include /etc/nginx/fastcgi.conf; fastcgi_pass unix:{backend}; }} }} }}""")
    with listening([installed("nginx"), "-p", folder, "-c", f"{port}.conf", "-e", "nginx.log"], port):
        yield port
