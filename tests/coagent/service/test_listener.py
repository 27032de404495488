import math

import zmq

from coagent import Client
from coagent.outputs import Output
from coagent.service.listener import Listener
from coagent.service.messages import narrow
from tests.coagent.service.partners import SETTINGS, free_address, plain_socket, same, sample
from tests.rigs import wait_for


def test_listeners_hear_their_own_partner_with_its_sample(address, name):
    with (
        Client(SETTINGS, partner=name, address=address) as client,
        Client(SETTINGS, partner=name + " too", address=address) as other,
        Listener(address, partner=name) as one,
        Listener(address) as everyone,
    ):
        wait_for(lambda: client.step(sample(0)) and one.latest() and everyone.latest(name))
        output = client.step({"load": 0.25}, time_s=1000.0)
        [heard, *_] = wait_for(lambda: [heard for heard in one.receive() if heard.time_s == 1000])
        assert same(narrow(heard, Output), output)
        assert heard.values["load"] == 0.25
        assert math.isnan(heard.values["position"])
        wait_for(lambda: other.step(sample(0)) and everyone.latest(name + " too"))
        assert one.latest(name + " too") is None
        assert one.connected


def test_a_plain_subscriber_is_told_when_a_stream_goes_quiet(address, name):
    with Client(SETTINGS, partner=name, address=address) as client:
        with plain_socket(client.welcome.publish, zmq.SUB) as plain:
            plain.subscribe(f'{{"partner":"{name}",')
            wait_for(lambda: client.step(sample(0)) and plain.poll(0))
            while not (heard := plain.recv_json())["stale"]:
                pass
        assert (heard["type"], heard["cues"]["contact"]["state"]) == ("output", "lost")


def test_an_old_output_is_stale_even_if_no_notice_comes(address, name):
    with Client(SETTINGS, partner=name, address=address) as client, Listener(address, partner=name) as listener:
        wait_for(lambda: client.step(sample(0)) and (heard := listener.latest()) and not heard.stale)
        listener._subscriber.unsubscribe(f'{{"partner":"{name}",')
        wait_for(lambda: listener.latest().stale)
        assert listener.latest().cues["contact"].state == "lost"


def test_with_no_service_nothing_is_heard():
    with Listener(free_address()) as listener:
        assert listener.receive(timeout_s=0.01) == []
        assert listener.latest() is None
        assert not listener.connected
