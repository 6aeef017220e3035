"""A copy of WordPress with a database of its own, which asks nothing of the network."""

import getpass
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .places import YARD
from .processes import run_tool
from .servers import free_port, installed, listening

CONFIGURATION = """<?php
const DB_NAME = 'wordpress', DB_USER = 'root', DB_PASSWORD = '', DB_CHARSET = 'utf8mb4', DB_COLLATE = '';
const WP_HTTP_BLOCK_EXTERNAL = true, DISABLE_WP_CRON = true, AUTOMATIC_UPDATER_DISABLED = true;
define('DB_HOST', '127.0.0.1:%d');
define('WP_HOME', 'http://' . ($_SERVER['HTTP_HOST'] ?? 'localhost'));
define('WP_SITEURL', WP_HOME);
$table_prefix = 'wp_';
defined('ABSPATH') || define('ABSPATH', __DIR__ . '/');
require_once ABSPATH . 'wp-settings.php';
"""
OFFLINE = """<?php
add_filter('pre_http_request', fn () => new WP_Error('offline', 'Outside requests are off.'));
add_filter('pre_wp_mail', '__return_true');
add_filter('pre_option_show_avatars', '__return_zero');
"""
INSTALLATION = """
const WP_INSTALLING = true;
require $argv[1] . '/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';
wp_install('Yardstick', 'admin', 'admin@example.com', false, '', 'yardstick');
"""


@contextmanager
def wordpress(folder: Path) -> Iterator[Path]:
    """Gives its root. The user `admin` has the password `yardstick`."""
    root, port = folder / "wordpress", free_port()
    shutil.copytree(YARD / "debian/usr/share/wordpress", root, ignore=shutil.ignore_patterns("ca-bundle.crt"))
    (root / "wp-config.php").write_text(CONFIGURATION % port)
    (root / "wp-content/mu-plugins").mkdir()
    (root / "wp-content/mu-plugins/offline.php").write_text(OFFLINE)
    (folder / "start.sql").write_text("CREATE DATABASE wordpress;\n")
    options = ["--no-defaults", f"--datadir={folder}/database", f"--user={getpass.getuser()}"]
    run_tool(installed("mariadb-install-db"), *options, "--auth-root-authentication-method=normal", "--skip-test-db")
    options += ["--bind-address=127.0.0.1", f"--port={port}", "--socket=socket", f"--init-file={folder}/start.sql"]
    with listening([installed("mariadbd"), *options], port):
        run_tool(installed("php[0-9]*"), "-r", INSTALLATION, root)
        yield root
