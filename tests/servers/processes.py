"""Real servers on loopback, from the programs that .ci/install-servers unpacks."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from socket import socket

import sqlalchemy as sa

PROGRAMS = Path(f"/tmp/newsbayes-servers-{os.getuid()}")
PASSWORD = "s3cr@t/pass:word"
S3_KEY, S3_SECRET = "test-access-key", "test-secret-key"

# PostgreSQL refuses to run as root.
_USER = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}
_LIBRARIES = ":".join(map(str, PROGRAMS.glob("debian/**/lib/*-linux-gnu")))


@dataclass
class Server:
    folder: Path
    command: list
    probe: Callable[[], object]
    """Raises until the server answers."""
    address: str
    stop_signal: int = signal.SIGKILL
    process: subprocess.Popen | None = None

    def start(self):
        if self.process:
            return
        self.process = _spawn(self.folder, self.command)
        deadline = time.monotonic() + 90
        while True:
            try:
                self.probe()
                return
            except Exception:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError((self.folder / "log").read_text()[-3000:]) from None
                time.sleep(0.2)

    def stop(self):
        """Without a farewell to its clients, as in a crash."""
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait()
            self.process = None


@contextmanager
def running(make):
    """The server that `make` sets up in a new folder."""
    assert PROGRAMS.is_dir(), "run .ci/install-servers first"
    folder = Path(tempfile.mkdtemp(prefix="newsbayes-server-", dir="/tmp"))
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, folder)
        if _USER:
            os.chown(folder, _USER["user"], _USER["group"])
        server = make(folder)
        stack.callback(server.stop)
        server.start()
        yield server


def postgresql(folder):
    programs, data, (port,) = PROGRAMS / "conda/bin", folder / "data", _free_ports(1)
    (folder / "password").write_text(PASSWORD)
    options = ["-U", "crawler", "-E", "UTF8", "--locale=C", "-A", "scram-sha-256", "--no-sync"]
    _run(folder, [programs / "initdb", data, *options, "--pwfile", folder / "password"])
    command = [programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", folder, "-F"]
    url = _url("postgresql+psycopg", port, "postgres")
    return Server(folder, command, lambda: _connect(url), url, signal.SIGQUIT)


def mariadb(folder):
    base, (port,) = PROGRAMS / "debian/usr", _free_ports(1)
    common = ["--no-defaults", f"--basedir={base}", f"--datadir={folder / 'data'}"]
    common += ["--skip-name-resolve", "--innodb-log-file-size=8M"]
    _run(folder, [base / "bin/mariadb-install-db", *common, "--skip-test-db", "--force"])
    (folder / "init.sql").write_text(
        f"GRANT ALL ON *.* TO crawler@'127.0.0.1' IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION;\n"
    )
    command = [base / "sbin/mariadbd", *common, "--bind-address=127.0.0.1", f"--port={port}"]
    command += [f"--socket={folder / 'socket'}", f"--init-file={folder / 'init.sql'}"]
    url = _url("mysql+pymysql", port, "mysql")
    return Server(folder, command, lambda: _connect(url), url)


def mysql(folder):
    base, (port,) = PROGRAMS / "conda", _free_ports(1)
    common = [base / "bin/mysqld", "--no-defaults", f"--datadir={folder / 'data'}"]
    common += ["--skip-name-resolve", "--skip-log-bin", "--performance-schema=OFF"]
    common += ["--innodb-redo-log-capacity=8M", "--innodb-flush-log-at-trx-commit=2"]
    _run(folder, [*common, "--initialize-insecure"])
    (folder / "init.sql").write_text(
        f"CREATE USER IF NOT EXISTS crawler@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
        "GRANT ALL ON *.* TO crawler@'127.0.0.1' WITH GRANT OPTION;\n"
    )
    command = [*common, "--bind-address=127.0.0.1", f"--port={port}", "--mysqlx=OFF"]
    command += [f"--socket={folder / 'socket'}", f"--init-file={folder / 'init.sql'}"]
    url = _url("mysql+pymysql", port, "mysql")
    return Server(folder, command, lambda: _connect(url), url)


def seaweedfs(folder):
    ports = _free_ports(8)
    keys = [{"accessKey": S3_KEY, "secretKey": S3_SECRET}]
    identity = {
        "name": "crawler",
        "credentials": keys,
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    flags = [
        f"-{part}.{kind}"
        for part in ("s3", "master", "volume", "filer")
        for kind in ("port", "port.grpc")
    ]
    command = [PROGRAMS / "conda/bin/weed", "server", "-s3", f"-dir={folder}"]
    command += [f"{flag}={port}" for flag, port in zip(flags, ports, strict=True)]
    command += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
    command += ["-master.peers=none", "-master.volumeSizeLimitMB=16", "-volume.max=200"]
    command += [f"-s3.config={folder / 's3.json'}", "-s3.port.iceberg=0"]
    command += [f"-{part}.localSocket={folder / part}.socket" for part in ("s3", "filer")]
    endpoint = f"http://127.0.0.1:{ports[0]}"

    def probe():
        system = s3_client(endpoint)
        system.makedirs("probe", exist_ok=True)
        system.pipe_file("probe/probe", b"probe" * 1000)

    return Server(folder, command, probe, endpoint)


def s3_options(endpoint):
    """With keys and an endpoint, the client looks for neither anywhere else."""
    config = {"retries": {"total_max_attempts": 1}}
    return {"key": S3_KEY, "secret": S3_SECRET, "endpoint_url": endpoint, "config_kwargs": config}


def s3_client(endpoint):
    from s3fs import S3FileSystem

    options = {"skip_instance_cache": True, "use_listings_cache": False}
    return S3FileSystem(**s3_options(endpoint), **options)


def _url(driver, port, database):
    url = sa.URL.create(driver, "crawler", PASSWORD, "127.0.0.1", port, database)
    return url.render_as_string(hide_password=False)


def _connect(url):
    sa.create_engine(url, poolclass=sa.NullPool).connect().close()


def _spawn(folder, command):
    environment = {"PATH": os.defpath, "HOME": str(folder), "LD_LIBRARY_PATH": _LIBRARIES}
    with (folder / "log").open("ab") as log:
        return subprocess.Popen(
            list(map(str, command)), stdout=log, stderr=log, cwd=folder, env=environment, **_USER
        )


def _run(folder, command):
    assert _spawn(folder, command).wait() == 0, (folder / "log").read_text()[-3000:]


def _free_ports(count):
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket()) for _ in range(count)]
        for listener in listeners:
            listener.bind(("127.0.0.1", 0))
        return [listener.getsockname()[1] for listener in listeners]
