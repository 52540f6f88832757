"""The socket that the server listens on."""

import errno
import ipaddress
import socket

from hiercode.core.errors import ConfigError, HiercodeError
from hiercode.server.settings import TOKEN_VARIABLE

BACKLOG = 2048


def listen(host: str, port: int, has_token: bool) -> socket.socket:
    """Return a listening socket. Without a token, refuse any address but loopback before it is bound."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise ConfigError(f"--host '{host}' is no address, nor a known name. Leave it out for 127.0.0.1.") from None
    family, _, _, _, address = min(found, key=lambda one: one[0] != socket.AF_INET)  # IPv4, if the name has both
    if not has_token and not ipaddress.ip_address(address[0]).is_loopback:
        raise ConfigError(
            f"Other machines could reach {host}, so it needs a token. Set {TOKEN_VARIABLE} to a long random text, "
            "or leave out --host."
        )
    try:
        listener = socket.create_server(address, family=family, backlog=BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise HiercodeError(
                f"Port {port} of {host} is taken. Stop what uses it, or choose another --port."
            ) from None
        raise HiercodeError(f"Cannot listen on {host}: {error.strerror}. Check --host and --port.") from None
    # Connections inherit this. Without it, a reply's body would wait 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
