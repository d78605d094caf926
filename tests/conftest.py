import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest
from sqlalchemy import create_engine


@pytest.fixture(scope="session")
def postgres_server():
    """A server of our own, on a socket in a temporary folder."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if not found:
        (pytest.fail if os.environ.get("WALKCENSUS_REQUIRE_SERVERS") else pytest.skip)(
            "no PostgreSQL"
        )
    programs = Path(found).resolve().parent
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *words):
            command = [programs / program, "-D", f"{folder}/data", *words]
            subprocess.run(command, user=user, cwd=folder, check=True, capture_output=True)

        run("initdb", "-A", "trust", "-U", "tester", "-E", "UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", f"-F -h '' -k {folder}", "start")
        try:
            yield lambda name: f"postgresql+psycopg://tester:hunter2@/{name}?host={folder}"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(params=["sqlite", "postgres"])
def any_db(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "log.db")
    url, name = request.getfixturevalue("postgres_server"), f"log_{uuid.uuid4().hex}"
    engine = create_engine(url("postgres"), isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    engine.dispose()
    return url(name)
