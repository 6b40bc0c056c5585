# SPDX-License-Identifier: GPL-3.0-or-later
"""The controller's folders that are thrown away with the job, under AWX or ansible-runner."""

import os
from pathlib import Path

# Where ansible-runner mounts the job's own folder in an execution environment.
IN_CONTAINER = Path("/runner")


def holds(location: Path) -> bool:
    """The job's own folder and its project go with it. So does all of its container that is not a mounted volume."""
    artifacts = os.environ.get("AWX_ISOLATED_DATA_DIR")
    if not artifacts:
        return False
    place, own = location.expanduser().resolve(), Path(artifacts).resolve()
    job = own.parent.parent if own.parent.name == "artifacts" else own
    if place.is_relative_to(job) or place.is_relative_to(Path.cwd()):
        return True
    existing = next(each for each in (place, *place.parents) if each.exists())
    return job == IN_CONTAINER and existing.stat().st_dev == Path("/").stat().st_dev
