"""The guides' test notices a page that is wrong, and can correct it."""

import pytest

from lab import transcripts
from lab.reader import Reader

OUTPUT = "TASK one\nHOST  VERDICT\nweb1  token\n\nHosts: 1 pass\nrun 20260301T101500Z-4be1c9\n"
PAGE = """\
# Greeting

```yaml
# vars/name.yml
name: web1
```

```console
$ cat vars/name.yml |
    tr a-z A-Z
...
NAME: WEB1
$ false    # exits with 1
```
"""


def command(shown):
    return transcripts.commands("$ run\n" + shown)[0]


@pytest.mark.parametrize(
    ("shown", "fits"),
    [
        (OUTPUT, True),
        ("...\nweb1     token\n...\nrun 20270101T000000Z-000000\n", True),
        ("...\nweb1  hardware\n...\n", False),
        ("...\nHosts: 2 pass\n...\n", False),
        ("...\nHOST  VERDICT\nHosts: 1 pass\n...\n", False),
        ("...\nHosts: 1 pass\n...\nweb1  token\n...\n", False),
        ("TASK one\n", False),
        ("", False),
    ],
)
def test_only_what_varies_and_what_a_gap_stands_for_may_differ(shown, fits):
    assert command(shown).shows(OUTPUT) is fits
    assert command(shown).quoting(OUTPUT).shows(OUTPUT)


def test_reworded_passage_is_quoted_anew_between_its_gaps():
    quoted = command("...\nHOST RESULT\nHosts: 1 passed\n...\n").quoting(OUTPUT)
    assert str(quoted) == "$ run\n...\nHOST  VERDICT\nweb1  token\n\nHosts: 1 pass\n...\n"


def test_wrong_page_fails_until_it_is_refreshed(tmp_path, monkeypatch):
    page, reader = tmp_path / "page.md", Reader(tmp_path, tmp_path)
    page.write_text(PAGE.replace("WEB1", "WEB2"))
    monkeypatch.delenv("LAB_REFRESH", raising=False)
    with pytest.raises(AssertionError, match=r"(?s)under 'Greeting'.*-NAME: WEB2\n\+NAME: WEB1"):
        reader.follow(page.name)
    monkeypatch.setenv("LAB_REFRESH", "1")
    reader.follow(page.name)
    assert page.read_text() == PAGE


def test_wrong_exit_status_and_renamed_heading_fail(tmp_path):
    page, reader = tmp_path / "page.md", Reader(tmp_path, tmp_path)
    page.write_text(PAGE.replace("# exits with 1", ""))
    with pytest.raises(AssertionError, match="exited with 1"):
        reader.follow(page.name)
    with pytest.raises(AssertionError, match="no heading"):
        reader.follow(page.name, {"Welcome": print})
