"""watch_seconds.py UNIT: the seconds that the checks around one reload take, without the reload."""

import sys
import time

from ansible_collections.zlinux.crypto.plugins.module_utils._engine import asked, control, watch
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import configurations
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import changes, lease

change = changes.Change(lease.Run("benchmark"), False, [])
change.read_configuration = configurations.read
started, watching = time.monotonic(), watch.Watch(change, control.find(sys.argv[1]))
watching.require_startable_as_it_is()
watching.look(asked.CERTIFICATES)
watching.require_startable()
watching.require_as_before()
if not watching.snapshot or any(each["error"] for each in watching.snapshot["views"]):
    raise SystemExit(f"Not every site was examined. {change.warnings}")
print(round(time.monotonic() - started, 2))
