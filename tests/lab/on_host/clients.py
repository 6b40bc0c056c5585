"""clients.py PORT NAME TRAFFIC: makes full handshakes until it is told to end, and then prints what it made.

TRAFFIC is a number a second, `bursts`, or `saturating`. It shares no code with the probe.
"""

import json
import random
import signal
import socket
import ssl
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

port, name, traffic = int(sys.argv[1]), sys.argv[2], sys.argv[3]
context = ssl.create_default_context()
context.check_hostname = False
context.verify_mode = ssl.CERT_NONE
ending = threading.Event()
answers: list[bool] = []


def request() -> None:
    try:
        with context.wrap_socket(socket.create_connection(("127.0.0.1", port), 30), server_hostname=name) as link:
            link.sendall(f"HEAD / HTTP/1.0\r\nHost: {name}\r\n\r\n".encode())
            answers.append(link.recv(4096).startswith(b"HTTP/1."))
    except OSError:
        answers.append(False)


def without_pause() -> None:
    while not ending.is_set():
        request()


signal.signal(signal.SIGTERM, lambda _number, _frame: ending.set())
began = due = time.monotonic()
with ThreadPoolExecutor(32) as pool:
    for _client in range(16 if traffic == "saturating" else 0):
        pool.submit(without_pause)
    while not ending.wait(max(due - time.monotonic(), 0)):
        if traffic == "bursts":
            size, pause = random.randint(10, 40), random.uniform(0.05, 0.6)
        else:
            size, pause = (0, 1) if traffic in ("0", "saturating") else (1, random.expovariate(int(traffic)))
        for _number in range(size):
            pool.submit(request)
        due += pause
print(json.dumps({"per_second": len(answers) / (time.monotonic() - began), "failed": answers.count(False)}))
