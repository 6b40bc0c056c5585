# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads [[name, port, paths]...], and prints the chain and the responses that a client gets."""

import json
import re
import subprocess
import sys


def output(*words: str) -> str:
    return subprocess.run(words, input="", capture_output=True, text=True, check=True).stdout


seen = {}
for name, port, paths in json.load(sys.stdin):
    shown = output("openssl", "s_client", "-showcerts", "-connect", f"127.0.0.1:{port}", "-servername", name)
    seen[name] = "".join(re.findall(r"(?s)-----BEGIN CERTIFICATE.*?END CERTIFICATE-----\n", shown))
    for path in paths:
        answer = output("curl", "-ski", "--resolve", f"{name}:{port}:127.0.0.1", f"https://{name}:{port}{path}")
        seen[name + path] = re.sub(r"(?m)^Date: .*\n", "", answer)
print(json.dumps(seen))
