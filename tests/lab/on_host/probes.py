"""probes.py COUNT [SECONDS]: makes that many separate probes of each endpoint in standard input, and prints them."""

import json
import sys
from typing import Any

from ansible_collections.zlinux.crypto.plugins.module_utils._proof import probe


def defaults(options: dict[str, Any]) -> dict[str, object]:
    return {name: option.get("default") for name, option in options.items()}


endpoints = [{**defaults(probe.ENDPOINT_OPTIONS), **each} for each in json.load(sys.stdin)]
limit = {"seconds": int(sys.argv[2])} if sys.argv[2:] else {}
calls = [{**defaults(probe.OPTIONS), **limit, "scan": False, "endpoints": [each]} for each in endpoints]
print(json.dumps([[probe.probe_all(call)["endpoints"][0] for _probe in range(int(sys.argv[1]))] for call in calls]))
