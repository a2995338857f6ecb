"""One TCP connection to an instance, with the wire's lines and arrays."""

import json
import socket
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._arrays import Array
from ._errors import ThrongError


@dataclass(frozen=True)
class Address:
    port: int
    token: str = field(repr=False)
    timeout: float | None


class Channel:
    def __init__(self, address: Address) -> None:
        self._token = address.token
        with socket.create_connection(("127.0.0.1", address.port), address.timeout) as stream:
            stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            # It keeps the socket open until it is closed itself.
            self._file = stream.makefile("rwb")
        # Arrays are taken only from a client that has shown its token.
        self.send("info", "{}", [], False)
        self.receive()

    def send(self, method: str, params: str, arrays: list[Array], binary: bool) -> None:
        for array in arrays:
            name = "bool" if array.dtype == np.uint8 else array.dtype.name
            self._file.write(f"#{name} {array.size}\n".encode())
            self._file.write(array.data)
        envelope = json.dumps({"token": self._token, "method": method, "binary": binary})
        self._file.write(f'{envelope[:-1]}, "params": {params}}}\n'.encode())
        self._file.flush()

    def receive(self) -> tuple[dict[str, Any], list[Array]]:
        arrays = []
        while (line := self._file.readline()).startswith(b"#"):
            name, count = line[1:].decode().split()
            arrays.append(np.empty(int(count), "uint8" if name == "bool" else name))
            self._file.readinto(arrays[-1].data)
        if not line.endswith(b"\n"):
            raise ConnectionResetError("the instance closed the connection")
        reply = json.loads(line)
        if "error" in reply:
            raise ThrongError.parse(line)
        return reply, arrays

    def close(self) -> None:
        self._file.close()
