"""Where a service is, and the rule that only loopback may go without keys."""

import re
from ipaddress import ip_address
from typing import NamedTuple

from coagent.errors import CoAgentError

DEFAULT_ADDRESS = "tcp://127.0.0.1:5577"
ANY_PORT = 0

_FORM = re.compile(r"(?:tcp://)?(?P<host>[\w.*-]+|\[[0-9a-fA-F:.]+\]):(?P<port>[0-9]{1,5}|\*)", re.ASCII)


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"tcp://{self.host}:{self.port or '*'}"

    @property
    def is_ipv6(self) -> bool:
        return self.host.startswith("[")

    @property
    def is_loopback(self) -> bool:
        try:
            return ip_address(self.host.strip("[]")).is_loopback
        except ValueError:
            return False


def parse_address(text: str, has_keys: bool) -> Address:
    """`tcp://HOST:PORT` or `HOST:PORT`. The port `*` or 0 stands for any free one."""
    match = _FORM.fullmatch(text)
    port = int(match["port"].replace("*", "0")) if match else 0
    if match is None or port > 65535:
        raise CoAgentError(f"{text!r} is not an address. Write it like {DEFAULT_ADDRESS}.")
    address = Address("127.0.0.1" if match["host"].lower() == "localhost" else match["host"], port)
    if not address.is_loopback and not has_keys:
        raise CoAgentError(
            f"{text} is not a loopback address, so it needs keys. "
            "Make them with `coagent keys DIR`, then give both ends --keys DIR (keys=DIR in Python)."
        )
    return address
