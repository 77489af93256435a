import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.installation import wait_until
from tests.support.missing import missing

DEPLOY = Path(__file__).parents[2] / "deploy"


@contextmanager
def caddy(caddyfile, folder, port, **variables):
    """A Caddyfile as shipped, kept to loopback and with Caddy's own authority in place of a public one."""
    if shutil.which("caddy") is None:
        missing("Caddy is not on PATH.")
    local = "{\n\tadmin off\n\tskip_install_trust\n\tauto_https disable_redirects\n\tdefault_bind 127.0.0.1\n"
    (folder / "Caddyfile").write_text((DEPLOY / caddyfile).read_text().replace("{\n", local, 1))
    environment = {"HOME": str(folder), "DOMAIN": f"localhost:{port}", **variables}
    with (log := folder / "caddy.log").open("w") as output:
        process = subprocess.Popen([shutil.which("caddy"), "run"], cwd=folder, env=environment, stderr=output)
    try:
        wait_until(lambda: "certificate obtained successfully" in log.read_text())
        yield next(folder.rglob("root.crt")), log
    finally:
        process.terminate()
        process.wait(30)
