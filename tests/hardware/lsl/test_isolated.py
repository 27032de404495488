"""LSL finds streams by multicast and listens on every interface, so its tests run in a network of their own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ISOLATE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
CONFIGURATION = """
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
MachineAddresses = {127.0.0.1}
[lab]
KnownPeers = {127.0.0.1}
SessionID = coagent-tests
[log]
level = -2
"""


@pytest.mark.slow
def test_lsl_in_a_private_network(tmp_path):
    if not shutil.which("unshare") or subprocess.run([*ISOLATE, "true"], capture_output=True).returncode:
        pytest.skip("a private network namespace cannot be made here; that needs Linux, unshare and ip")
    (tmp_path / "lsl_api.cfg").write_text(CONFIGURATION, encoding="utf-8")
    env = {"LSLAPICFG": str(tmp_path / "lsl_api.cfg"), "OUTER_NETWORK": str(Path("/proc/self/ns/net").readlink())}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", Path(__file__).with_name("isolated.py")]
    result = subprocess.run([*ISOLATE, *command], env=os.environ | env, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "skipped" not in result.stdout
