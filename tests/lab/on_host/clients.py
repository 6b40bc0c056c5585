"""clients.py PORT NAME TRAFFIC [paced]: makes full handshakes until it is told to end, and prints a mark for each.

The mark is `.` for an answer and `!` for a failure. TRAFFIC is a number a second, `bursts`, or `saturating`. With
`paced`, the pauses grow as the machine slows down, so the server stays equally busy. It shares no code with the probe.
"""

import os
import random
import signal
import socket
import ssl
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait

# Of a request on an idle machine.
USUAL_SECONDS = 0.004
port, name, traffic, is_paced = int(sys.argv[1]), sys.argv[2], sys.argv[3], bool(sys.argv[4:])
context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
context.check_hostname = False
context.verify_mode = ssl.CERT_NONE
ending = threading.Event()


def request() -> None:
    try:
        with context.wrap_socket(socket.create_connection(("127.0.0.1", port), 30), server_hostname=name) as link:
            link.sendall(f"HEAD / HTTP/1.0\r\nHost: {name}\r\n\r\n".encode())
            os.write(1, b"." if link.recv(4096).startswith(b"HTTP/1.") else b"!")
    except OSError:
        os.write(1, b"!")


def without_pause() -> None:
    while not ending.is_set():
        request()


signal.signal(signal.SIGTERM, lambda _number, _frame: ending.set())
due = time.monotonic()
with ThreadPoolExecutor(32) as pool:
    for _client in range(16 if traffic == "saturating" else 0):
        pool.submit(without_pause)
    while not ending.wait(max(due - time.monotonic(), 0)):
        if traffic == "bursts":
            size, pause = random.randint(10, 40), random.uniform(0.05, 0.6)
        else:
            size, pause = (0, 1) if traffic == "saturating" else (1, random.expovariate(int(traffic)))
        began, sent = time.monotonic(), [pool.submit(request) for _number in range(size)]
        if is_paced and sent:
            wait(sent)
            due = time.monotonic()
            pause *= max(1, (due - began) / size / USUAL_SECONDS)
        due += pause
