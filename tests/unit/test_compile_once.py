"""Code that comes in a zip, as Ansible sends it, is compiled once and is otherwise imported as before."""

import json
import subprocess
import sys
import zipfile

from lab import CHECKOUT

COUNTING = """
import collections, json, sys
compiled = collections.Counter()
sys.addaudithook(lambda event, details: event == "compile" and compiled.update([str(details[1])]))
sys.path.insert(0, sys.argv[1])
import utils.base.compile_once, utils.base.sibling, utils.jobs.job, foreign
print(json.dumps({each.__file__: compiled[each.__file__] for each in (utils.base.sibling, utils.jobs, utils.jobs.job)}))
print(json.dumps(type(foreign.__loader__).__name__))
"""


def test_each_file_is_compiled_once_and_others_keep_pythons_importer(tmp_path):
    archive = tmp_path / "payload.zip"
    later = ["utils/base/sibling.py", "utils/jobs/__init__.py", "utils/jobs/job.py"]
    with zipfile.ZipFile(archive, "w") as packed:
        packed.write(CHECKOUT / "plugins/module_utils/_base/compile_once.py", "utils/base/compile_once.py")
        for name in ("utils/__init__.py", "utils/base/__init__.py", "foreign.py", *later):
            packed.writestr(name, "")
    shown = subprocess.run([sys.executable, "-c", COUNTING, archive], capture_output=True, text=True, check=True)
    counts, loader = map(json.loads, shown.stdout.splitlines())
    assert (counts, loader) == ({f"{archive}/{name}": 1 for name in later}, "zipimporter")
