"""Debian's nginx and PgBouncer on loopback, each for the length of one test."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.processes.launcher import until
from tests.servers.fixtures import free_port, missing

NGINX_SITE = Path(__file__).parents[2] / "deploy/nginx.conf"


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def _folder():
    """Open to all, because neither program works as root."""
    with tempfile.TemporaryDirectory(prefix="pressrun-") as name:
        Path(name).chmod(0o755)
        yield Path(name)


@contextmanager
def _running(name, port, *arguments, **options):
    if not (program := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")):
        missing(f"{name} is not installed: apt-get install {name}")
    with subprocess.Popen([program, *arguments], **options) as process:
        try:
            until(lambda: _is_listening(port) or process.poll() is not None)
            assert process.poll() is None, f"{name} did not start"
            yield
        finally:
            process.terminate()


@contextmanager
def pgbouncer(postgres, mode):
    """Gives the port on which it stands before this PostgreSQL."""
    port = free_port()
    with _folder() as folder:
        (folder / "users").write_text('"postgres" ""\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = trust\nauth_file = {folder}/users\npool_mode = {mode}\n"
        )
        user = "postgres" if os.geteuid() == 0 else None
        with _running("pgbouncer", port, "-q", folder / "pgbouncer.ini", user=user):
            yield port


@contextmanager
def nginx(port, upstream):
    """Serves `deploy/nginx.conf`, with the logs that Debian sets up. Gives the folder that has them."""
    with _folder() as folder:
        key, certificate = folder / "key.pem", folder / "certificate.pem"
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"
        names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
        subprocess.run([*request.split(), *names], check=True, capture_output=True)
        site = NGINX_SITE.read_text()
        for written, here in {
            "listen 443": f"listen 127.0.0.1:{port}",
            "http://127.0.0.1:8000": upstream,
            "/etc/letsencrypt/live/press.example.com/fullchain.pem": str(certificate),
            "/etc/letsencrypt/live/press.example.com/privkey.pem": str(key),
        }.items():
            assert written in site
            site = site.replace(written, here)
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        scratch = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (folder / "nginx.conf").write_text(
            f"daemon off; pid nginx.pid; error_log error.log; events {{}}"
            f"http {{ access_log access.log; {scratch}\n{site} }}"
        )
        with _running("nginx", port, "-p", folder, "-c", "nginx.conf", "-e", "error.log"):
            yield folder
