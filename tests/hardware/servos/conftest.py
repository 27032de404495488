import pytest

from tests.hardware.servos.bench import KINDS, on_bench


@pytest.fixture(params=KINDS)
def bench(request):
    with on_bench(request.param) as bench:
        yield bench
