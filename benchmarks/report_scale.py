"""The report at 100, 1,000 and 10,000 hosts: the cost of writing it, and how quickly Chromium opens and filters it."""

import json
import multiprocessing
import re
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from ansible_collections.zlinux.crypto.plugins.plugin_utils._report import artifacts, store, table
from lab import fleet_results

SIZES = (100, 1000)
LARGEST = 10_000
PAIRS = 5
# A control, its new value, and how many hosts then match, by the size of the fleet.
EVERY, SERVING = {1000: 1000, LARGEST: 10_000}, {1000: 800, LARGEST: 8000}
FILTERINGS = (
    ("words", "web99", {1000: 11, LARGEST: 111}),
    ("words", "", EVERY),
    ("words", "rsa-3072 crypto express", SERVING),
    ("words", "", EVERY),
    ("outcome", "restored", {1000: 50, LARGEST: 500}),
    ("outcome", "", EVERY),
    ("finding", "key-in-file", SERVING),
    ("finding", "", EVERY),
)
# The page is busy until it has unpacked and drawn the matches. A task that is queued in an animation frame runs once
# that frame is painted.
UNTIL_PAINTED = """
const [selector, value, done] = arguments, control = document.querySelector(selector), started = performance.now();
const main = document.querySelector("main"), range = document.querySelector("[data-pages=host] .range");
new MutationObserver((_changes, observer) => {
  if (main.ariaBusy === "true") return;
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(() => done([performance.now() - started, range.textContent])));
}).observe(main, {attributeFilter: ["aria-busy"]});
if (value === null) control.click();
else { control.value = value; control.dispatchEvent(new Event("input", {bubbles: true})); }
"""


def measure() -> dict[str, Any]:
    with tempfile.TemporaryDirectory(prefix="zlinux-report-") as scratch:
        folders = [Path(scratch, str(size)) for size in SIZES]
        for folder, size in zip(folders, SIZES, strict=True):
            fleet_results.save(folder, size)
            store.save_report(folder, store.merge([folder]))  # so that each measured run has one to compare with
        pairs = [[_in_new_process(folder) for folder in folders] for _pair in range(PAIRS)]
        in_chromium = _in_chromium(folders[-1], SIZES[-1])
        largest_folder = Path(scratch, str(LARGEST))
        fleet_results.save(largest_folder, LARGEST)
        seconds, peak_mb = _in_new_process(largest_folder)
        largest = _in_chromium(largest_folder, LARGEST)
    return {
        "report_growth": round(statistics.median(large[0] / small[0] for small, large in pairs), 2),
        "report_peak_mb": round(max(large[1] for _small, large in pairs), 1),
        "report_filter_ms": max(in_chromium["filter_ms"]),
        "report_10000_mb": largest["page_mb"],
        "report_10000_open_seconds": largest["load_seconds"],
        "report_10000_filter_ms": max(largest["filter_ms"]),
        "report_raw": {
            "seconds": {str(size): [round(pair[place][0], 3) for pair in pairs] for place, size in enumerate(SIZES)},
            **in_chromium,
            str(LARGEST): {"write_seconds": round(seconds, 1), "peak_mb": round(peak_mb), **largest},
        },
    }


def _in_new_process(folder: Path) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_write_report, folder).result()


def _write_report(folder: Path) -> tuple[float, float]:
    """All that the module does, as seconds and as the process's peak in MB."""
    started = time.perf_counter()
    report = store.merge([folder])
    store.save_report(folder, {**report, "key_changes": store.changes_since(folder, report)})
    table.render(report, Path("r"))
    artifacts.of(report, with_results=True)
    seconds = time.perf_counter() - started
    # Unlike getrusage's figure, this one does not start from the parent's.
    (peak,) = re.findall(r"VmHWM:\s+(\d+) kB", Path("/proc/self/status").read_text())
    return seconds, int(peak) * 1024 / 1e6


def _in_chromium(folder: Path, size: int) -> dict[str, Any]:
    from lab import browser  # here, so that the measured processes do not load Selenium

    page = folder / "report.html"
    with browser.chromium() as session:
        started = time.perf_counter()
        session.get(page.as_uri())
        browser.wait_for_report(session)
        load_seconds = time.perf_counter() - started

        def until_painted(selector: str, value: str | None, hosts_shown: int) -> float:
            milliseconds, shown = session.execute_async_script(UNTIL_PAINTED, selector, value)
            if not shown.endswith(f" of {hosts_shown:,}"):
                raise SystemExit(f"With {selector} at {value!r} the page shows hosts {shown}, not of {hosts_shown}.")
            return float(milliseconds)

        rounds = [
            [until_painted(f"[name={name}]", value, shown[size]) for name, value, shown in FILTERINGS]
            for _round in range(PAIRS)
        ]
        sorts = [until_painted("[data-sort=name]", None, size) for _round in range(PAIRS)]
    return {
        "page_mb": round(page.stat().st_size / 1e6, 1),
        "load_seconds": round(load_seconds, 2),
        "filter_ms": [round(statistics.median(times)) for times in zip(*rounds, strict=True)],
        "sort_ms": round(statistics.median(sorts)),
    }


if __name__ == "__main__":
    print(json.dumps(measure(), indent=1))
