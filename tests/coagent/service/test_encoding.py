import math
import random

import msgspec
import pytest

from coagent import Settings
from coagent.outputs import Output
from coagent.service.encoding import ENCODE, decode_reply, decode_request, encoding_of
from coagent.service.messages import Answer, Error, ServiceError, extend, narrow
from coagent.settings.advice import AdviceOutput
from tests.coagent.service.partners import SETTINGS, hello, step


@pytest.mark.parametrize("encoding", ["json", "msgpack"])
def test_settings_and_outputs_survive_the_wire(encoding):
    assert narrow(decode_request(ENCODE[encoding](hello("arm")), encoding), Settings) == SETTINGS
    output = Output(errors={"soon": math.nan}, advice=AdviceOutput(None, math.nan))
    heard = decode_reply(ENCODE[encoding](extend(output, Answer, seq=1)))
    assert repr(narrow(heard, Output)) == repr(output)


@pytest.mark.parametrize("encode", [msgspec.json.encode, msgspec.msgpack.encode])
def test_damaged_messages_get_errors_that_can_be_sent(encode):
    rng = random.Random(0)
    refused = 0
    for _ in range(5000):
        frame = bytearray(encode(rng.choice([hello("arm"), step("arm", 1, time_s=0.5, action=1)])))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(frame))
            frame[at : at + rng.randint(0, 2)] = rng.choice([rng.randbytes(1), b"\\ud800", b"NaN", b"1e999", b"9" * 30])
        try:
            decode_request(bytes(frame), encoding_of(bytes(frame)))
        except ServiceError as error:
            refused += len(encode(Error(error.code, error.message))) > 0
    assert refused > 2500
