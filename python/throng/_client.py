"""A running instance."""

import contextlib
import os
import threading
from collections.abc import Generator
from typing import Any, Self

from . import _json, _native
from ._arrays import Array
from ._channel import Address, Channel
from ._errors import ThrongError
from ._simulation import Simulation


def connect(
    instance: str | int | None = None, *, token: str | None = None, timeout: float | None = None
) -> "Connection":
    """Connects to a running instance of this user's.

    Args:
        instance: Its name, process id or port. It may be left out if only one is running.
        token: With this, `instance` is a port on 127.0.0.1, such as a tunnel's.
        timeout: The seconds to wait for any reply before `TimeoutError`. By default, no limit.
    """
    if token is None:
        port, token = _native.find(None if instance is None else str(instance))
    elif instance is None:
        raise TypeError("a token needs a port")
    else:
        port = int(instance)
    return Connection(Address(port, token, timeout))


class Connection(Simulation):
    """A running instance, as `connect` gives it. Its world may tick between any two calls."""

    def __init__(self, address: Address) -> None:
        self._address = address
        # Each thread of each process has its own, so no reply goes to another's request.
        self._local = threading.local()
        self._channel()

    def stream(self, method: str, /, **params: Any) -> Generator[Any, None, None]:
        """Yields each result of a stream, such as `entities.stats` with `every` or `when`."""
        with contextlib.closing(Channel(self._address)) as channel:
            channel.send(method, _json.dumps(_json.params(params)), [], False)
            while True:
                reply, _ = channel.receive()
                yield reply["result"]
                if "stream" not in reply or reply["result"].get("done"):
                    return

    def close(self) -> None:
        """Closes this thread's socket. The instance goes on, and a later call connects again."""
        if channel := vars(self._local).pop(str(os.getpid()), None):
            with contextlib.suppress(OSError):
                channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[type[Self], tuple[Address]]:
        return type(self), (self._address,)

    def __repr__(self) -> str:
        return f"<throng.Connection to port {self._address.port}>"

    def _channel(self) -> Channel:
        channels: dict[str, Channel] = vars(self._local)
        if (pid := str(os.getpid())) not in channels:
            channels[pid] = Channel(self._address)
        return channels[pid]

    def _exchange(
        self, method: str, params: str, arrays: list[Array], binary: bool
    ) -> tuple[Any, list[Array]]:
        try:
            channel = self._channel()
            channel.send(method, params, arrays, binary)
            reply, arrays = channel.receive()
            if "stream" in reply:
                raise TypeError("`call` gives one result; use `stream` for several")
        except BaseException as error:
            # Otherwise what is still to come would be taken for the next call's reply.
            if not isinstance(error, ThrongError):
                self.close()
            raise
        return reply["result"], arrays
