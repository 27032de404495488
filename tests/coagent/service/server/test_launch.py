"""The service as a process that is stopped, killed and started twice."""

import random
import subprocess
import sys
import threading
from contextlib import suppress

import pytest
from filelock import FileLock

from coagent import Client, CoAgent, CoAgentError
from coagent.service.messages import ServiceError
from coagent.service.private import private_service, service_process
from coagent.service.server.store import agent_path
from tests.coagent.service.partners import PATIENCE_S, SETTINGS, free_address, same, sample
from tests.rigs import wait_for


def test_a_second_service_on_one_folder_is_refused(address, folder):
    with pytest.raises(CoAgentError, match="Another service is using"), private_service(folder / "state"):
        pass


def test_an_agent_is_saved_unasked_and_a_client_rides_out_a_kill(tmp_path):
    address, agent = free_address(), CoAgent.from_settings(SETTINGS)
    arguments = f"--bind={address}", f"--state={tmp_path}"
    path = agent_path(tmp_path, "arm")
    with service_process(*arguments) as (_, process):
        client = Client(SETTINGS, partner="arm", address=address)
        for index in range(200):
            assert same(client.step(sample(index)), agent.step(sample(index)))
        wait_for(lambda: path.exists() and CoAgent.load(path).steps == 200)
        process.kill()
    with service_process(*arguments):
        for index in range(200, 300):
            assert same(client.step(sample(index)), agent.step(sample(index)))
    client.close()
    assert CoAgent.load(path).steps == 300


def test_a_private_service_saves_and_stops_when_its_parent_is_killed(tmp_path):
    script = """if True:
        import sys
        from coagent import Client
        from coagent.service.private import private_service
        with private_service(sys.argv[1]) as address:
            Client(["x"], 10, partner="arm", address=address).step([1.0])
            print("stepped", flush=True)
            input()"""
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        assert b"stepped" in parent.stdout.readline()
        parent.kill()
    with FileLock(tmp_path / "service.lock", timeout=PATIENCE_S):
        assert CoAgent.load(agent_path(tmp_path, "arm")).steps == 1


@pytest.mark.slow
def test_kills_at_random_moments_lose_nothing_that_was_saved(tmp_path):
    rng, saved = random.Random(0), 0
    for _ in range(20):
        with service_process("--bind=127.0.0.1:*", f"--state={tmp_path}") as (address, process):
            assert not list(tmp_path.glob("*/*.part"))
            with Client(SETTINGS, address=address) as client, suppress(ServiceError):
                assert client.welcome.steps >= saved
                steps, client.timeout_s = client.welcome.steps, 1
                killer = threading.Timer(rng.uniform(0, 0.3), process.kill)
                killer.start()
                while True:
                    client.step(sample(steps))
                    steps += 1
                    client.save()
                    saved = steps
            killer.join()
    assert saved > 0
