"""How long each stage takes. The recorded times of `make test-all` give the stages their order and their limits."""

from pathlib import Path

from . import RESULTS, setting

RECORDED = Path(__file__).with_name("times.tsv")
# Enough for a stage to build its images too.
LEAST_LIMIT_SECONDS = 15 * 60
SOAK_LIMIT_SECONDS = 4 * 3600


def read(path: Path) -> dict[str, int]:
    rows = [line.split("\t") for line in path.read_text().splitlines()] if path.exists() else []
    return {name: int(seconds) for name, seconds in rows}


def add(stage: str, seconds: float) -> None:
    """To the times of this run, which have the form of the recorded ones."""
    times = {**read(RESULTS / RECORDED.name), stage: round(seconds)}
    slowest_first = sorted(times, key=lambda name: -times[name])
    (RESULTS / RECORDED.name).write_text("".join(f"{name}\t{times[name]}\n" for name in slowest_first))


def longest_first(stages: list[str]) -> list[str]:
    """So that a run does not end with a long stage alone. A new stage may be long."""
    recorded = read(RECORDED)
    return sorted(stages, key=lambda name: -recorded.get(name, LEAST_LIMIT_SECONDS))


def limit(stage: str, is_soak: bool) -> float:
    """In seconds."""
    if minutes := setting("LAB_STAGE_MINUTES", r"\d+(\.\d+)?"):
        return 60 * minutes
    return SOAK_LIMIT_SECONDS if is_soak else max(LEAST_LIMIT_SECONDS, 3 * read(RECORDED).get(stage, 0))
