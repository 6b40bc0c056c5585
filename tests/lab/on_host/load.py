# SPDX-License-Identifier: GPL-3.0-or-later
"""load.py RATE NAME...: requests at a steady rate and one slow download, until its input ends. Then the figures.

It makes more than RATE requests, however soon that is.
"""

import itertools
import json
import socket
import ssl
import sys
import threading
import time

DOWNLOAD, CHUNK, PAUSE = "/large.bin", 16384, 0.05
rate, names = float(sys.argv[1]), sys.argv[2:]
context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
ended = threading.Event()
answered: list[float] = []
failures: list[str] = []
download = {"bytes": 0}


def get(name: str, path: str) -> ssl.SSLSocket:
    link = socket.socket()
    link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2 * CHUNK)
    link.settimeout(30)
    link.connect(("127.0.0.1", 443))
    tls = context.wrap_socket(link, server_hostname=name)
    tls.sendall(f"GET {path} HTTP/1.0\r\nHost: {name}\r\n\r\n".encode())
    return tls


def request(name: str) -> None:
    try:
        with get(name, "/small.txt") as tls:
            answer = tls.makefile("rb").read()
        if not answer.endswith(b"small\n"):
            raise OSError(f"the answer was {answer[:40]!r}")
        answered.append(time.monotonic())
    except OSError as error:
        failures.append(str(error))


def fetch_slowly() -> None:
    with get(names[0], DOWNLOAD) as tls, tls.makefile("rb") as stream:
        while stream.readline().strip():
            pass
        print("started", flush=True)
        try:
            while data := stream.read(CHUNK):
                download["bytes"] += len(data)
                ended.wait(PAUSE)
        except OSError:
            pass


def send_steadily() -> None:
    began = time.monotonic()
    for number, name in enumerate(itertools.cycle(names)):
        time.sleep(max(0, began + number / rate - time.monotonic()))
        if ended.is_set() and number > rate:
            return
        threads.append(threading.Thread(target=request, args=(name,)))
        threads[-1].start()


threads = [threading.Thread(target=fetch_slowly), threading.Thread(target=send_steadily)]
for thread in threads[:2]:
    thread.start()
sys.stdin.read()
fetched_meanwhile = download["bytes"]
ended.set()
for thread in threads:
    thread.join()
gap = max((later - earlier for earlier, later in itertools.pairwise(sorted(answered))), default=0)
figures = {"requests": len(answered) + len(failures), "failed": len(failures), "errors": sorted(set(failures))}
print(json.dumps({**figures, "gap": round(gap, 2), "downloaded": download["bytes"], "meanwhile": fetched_meanwhile}))
