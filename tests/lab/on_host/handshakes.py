"""handshakes.py PORT COUNT CLIENTS [NAME]: prints how many full handshakes fail. It shares no code with the probe."""

import socket
import ssl
import sys
from concurrent.futures import ThreadPoolExecutor

port, count, clients = map(int, sys.argv[1:4])
name = sys.argv[4] if sys.argv[4:] else None
context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
context.check_hostname = False
context.verify_mode = ssl.CERT_NONE


def fails(_number: int) -> bool:
    try:
        context.wrap_socket(socket.create_connection(("127.0.0.1", port), timeout=30), server_hostname=name).close()
    except OSError:
        return True
    return False


with ThreadPoolExecutor(clients) as pool:
    print(sum(pool.map(fails, range(count))))
