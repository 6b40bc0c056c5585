"""Runs each stage to its end or its time limit, and adds up the tests of all of them."""

import os
import shutil
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from .. import CHECKOUT, caches, hosts, vm
from . import RESULTS, passes, setting, stages, tally, times
from .job import Job

LINES_OF_LOG = 150
# What `make retest` repeats. Other commands run some stages on the side, and leave the results of the rest.
WHOLE_RUNS = ("quick", "all", "soak")
RETEST = " make retest runs only the stages that have not passed."


class Run:
    def __init__(self, kind: str) -> None:
        self._marks, self._is_soak = stages.marks_of(kind), kind == "soak"
        self.conditions = passes.conditions(self._marks)
        self.interrupted, self._reporting = threading.Event(), threading.Lock()

    def all_of(self, chosen: dict[str, stages.Stage]) -> list[tally.Case]:
        # A stage uses one core at most, and often waits for its host. Those of the soak control a server's load.
        at_once = int(setting("LAB_JOBS", r"\d+") or (1 if self._is_soak else 2 * len(os.sched_getaffinity(0))))
        with ThreadPoolExecutor(at_once) as pool:
            running = [pool.submit(self._stage, name, chosen[name]) for name in times.longest_first(list(chosen))]
            try:
                return [case for each in running for case in each.result()]
            except BaseException:
                self.interrupted.set()
                pool.shutdown(cancel_futures=True)
                raise

    def _stage(self, name: str, stage: stages.Stage) -> list[tally.Case]:
        passes.record(name, None)
        started, limit = time.monotonic(), times.limit(name, self._is_soak)
        job = Job(name, RESULTS, limit, self.interrupted)
        status = stage(job)
        seconds = time.monotonic() - started
        for left_over in hosts.started_by(name):
            vm.stop(left_over)
        if self.interrupted.is_set():
            return []
        if job.was_stopped:
            cases = [*tally.read_finished(job.junit), tally.Case("failed", name, reason=_too_slow(name, limit))]
        else:
            cases = tally.read(job.junit)
        if status != 0 and not tally.count(cases, "failed"):
            cases.append(tally.Case("failed", name))
        if not tally.count(cases, "failed") and passes.conditions(self._marks) == self.conditions:
            passes.record(name, self.conditions)
        with self._reporting:
            times.add(name, seconds)
            print("\n".join(_report(job, cases, seconds)), flush=True)
        return cases


def _too_slow(name: str, limit: float) -> str:
    return f"{name} was stopped at its time limit of {limit / 60:g} minutes. LAB_STAGE_MINUTES sets another."


def _report(job: Job, cases: list[tally.Case], seconds: float) -> list[str]:
    failures = [case for case in cases if case.outcome == "failed"]
    details = [f"{seconds:.0f} s"]
    counted = ("passed", "failed", "skipped") if job.junit.exists() else ()
    details += [f"{count} {outcome}" for outcome in counted if (count := tally.count(cases, outcome))]
    if job.junit.exists() and not cases:
        details.append("its tests run in make test-all")
    lines = [f"{'FAILED' if failures else 'ok':6} {job.name} ({', '.join(details)})"]
    if failures:
        lines += job.log.read_text(errors="replace").splitlines()[-LINES_OF_LOG:]
        lines += [case.reason for case in failures if case.reason]
    return lines


def main(words: Sequence[str], again: bool = False) -> int:
    """With `again`, the stages that have passed under the same conditions keep their results."""
    chosen, run, started = stages.choose(*words), Run(words[0]), time.monotonic()
    is_whole = words[0] in WHOLE_RUNS
    if not again:
        caches.empty()
    if is_whole and not again:
        shutil.rmtree(RESULTS, ignore_errors=True)
        passes.keep_command(words)
    RESULTS.mkdir(parents=True, exist_ok=True)
    kept = [name for name in chosen if again and passes.has_passed(name, run.conditions)]
    left = {name: stage for name, stage in chosen.items() if name not in kept}
    if again:
        print(f"{len(kept)} of {len(chosen)} stages have passed with these files and settings, and are not repeated.")
    print(f"Running {', '.join(left) or 'nothing'}. Logs are in {RESULTS.relative_to(CHECKOUT)}.", flush=True)
    try:
        cases = run.all_of(left)
    except KeyboardInterrupt:
        print(f"Interrupted.{RETEST * is_whole}")
        return 130
    cases += [case for name in kept for case in tally.read(RESULTS / f"{name}.xml")]
    failed = sorted({case.stage for case in cases if case.outcome == "failed"})
    print(f"That took {(time.monotonic() - started) / 60:.1f} minutes.")
    if failed:
        print(f"Failed: {', '.join(failed)}.{RETEST * is_whole}")
    if words[0] != "lint":
        print("\n".join(tally.summary(cases)))
    return 1 if failed else 0
