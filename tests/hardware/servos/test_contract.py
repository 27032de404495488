import pytest

from tests.hardware.servos.bench import on_bench
from tests.prosthesis.arm.contract import MotionContract, ReadingContract, Rig


def rig_on(bench):
    return Rig(lambda allow_motion: bench.open(allow_motion).arm, bench.mechanism, bench.wait)


class TestServos(MotionContract):
    @pytest.fixture
    def rig(self, bench):
        return rig_on(bench)


class TestOverTheSocketOfEmulatedDevices(ReadingContract):
    @pytest.fixture
    def rig(self):
        with on_bench("x", terminal=False) as bench:
            yield rig_on(bench)
