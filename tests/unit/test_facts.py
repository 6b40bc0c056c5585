"""What gathering the facts reads."""

from collections import Counter

from ansible_collections.zlinux.crypto.plugins.module_utils._hardware import ap, mainframe
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import crypto_facts
from ansible_collections.zlinux.crypto.plugins.module_utils._system import commands, sysfs


def test_subsets_share_one_reading_of_the_cards_and_of_icastats(plug, monkeypatch):
    folder = plug({"00": {"type": "CEX8A", "domains": [5, 6]}})
    reads, read = Counter(), sysfs.read
    monkeypatch.setattr(sysfs, "read", lambda path: reads.update([path]) or read(path))
    monkeypatch.setattr(mainframe, "is_ibm_z", lambda: True)
    monkeypatch.setattr(commands, "which", lambda program: program if program.startswith("ica") else None)
    monkeypatch.setattr(crypto_facts.libica, "capabilities", lambda: {"self_test_failed": True})
    monkeypatch.setattr(commands, "run", lambda argv, **_: reads.update(argv[:1]) or commands.Finished(0, b"", ""))

    facts = crypto_facts.gather(["hardware", "libica", "ibmca", "offload"])
    assert [name for name, subset in facts.items() if "error" in subset] == []
    assert (reads["icastats"], reads[f"{folder}/devices/ap/card00/00.0006/online"]) == (1, 1)

    (folder / "devices/ap/card00/00.0006/online").write_text("0\n")
    assert ap.read_cards()[0]["queues"][1]["status"] == "offline"


def test_unanswered_requests_are_read_from_each_queue_of_a_busy_card(plug):
    plug({"00": {"type": "CEX8A", "waiting": 11}, "01": {"type": "CEX8A"}})
    queues = [card["queues"][0] for card in ap.read_cards()]
    assert [(queue["pending"], queue["waiting"]) for queue in queues] == [(8, 3), (0, 0)]
