# SPDX-License-Identifier: GPL-3.0-or-later
"""The zcrypt settings that a user declares, checked and in one form. Nothing here does I/O."""

import re
from typing import Dict, Iterable, List, NamedTuple, Optional

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._hardware import ap

# Option -> attribute of the bus, lowest and highest value.
BUS_SETTINGS = {
    "domain": ("ap_domain", 0, 255),
    "poll_thread": ("poll_thread", 0, 1),
    "poll_timeout": ("poll_timeout", 1, 120 * 10**9),
    "rescan_seconds": ("config_time", 5, 120),
}
OPTIONS: Dict[str, Record] = {
    "cards": {"type": "dict"},
    "allow_last_card_offline": {"type": "bool", "default": False},
    "poll_thread": {"type": "bool"},
    "device_group": {"type": "str"},
    **{name: {"type": "int"} for name in ("domain", "poll_timeout", "rescan_seconds")},
    # "raw", because conversion to text would hide that YAML read 0x80 or 0660 as a number.
    **{name: {"type": "raw"} for name in (*ap.MASKS, "device_mode")},
}
ID = r"(0x[0-9a-f]{1,2}|0|[1-9][0-9]{0,2})"


class Settings(NamedTuple):
    bus: Dict[str, int]  # by attribute
    masks: Dict[str, Dict[int, bool]]  # apmask and aqmask: whether zcrypt may have each ID
    online: Dict[str, bool]  # by card or queue
    device_group: Optional[str]
    device_mode: Optional[int]

    def over(self, earlier: "Settings") -> "Settings":
        """What is not declared stays as it was. A card overrides its queues, as it does in the kernel."""
        kept = {name: state for name, state in earlier.online.items() if name[:2] not in self.online}
        return Settings(
            {**earlier.bus, **self.bus},
            {name: {**earlier.masks[name], **self.masks[name]} for name in ap.MASKS},
            {**kept, **self.online},
            self.device_group or earlier.device_group,
            earlier.device_mode if self.device_mode is None else self.device_mode,
        )

    def switches(self) -> List[str]:
        """Online before offline, so that a card is never missing in between, and a card before its queues."""
        return sorted(self.online, key=lambda name: (not self.online[name], name))

    def mask_writes(self) -> List[List[str]]:
        """[attribute, value]. Bits are cleared first, or zcrypt could own a guest's queue between two writes."""
        steps = [
            [name, relative(sign, (number for number, state in self.masks[name].items() if state == (sign == "+")))]
            for sign in "-+"
            for name in ap.MASKS
        ]
        return [step for step in steps if step[1]]

    def as_options(self) -> Record:
        masks = {name: ",".join(value for each, value in self.mask_writes() if each == name) for name in ap.MASKS}
        return {
            **{option: self.bus.get(attribute) for option, (attribute, _low, _high) in BUS_SETTINGS.items()},
            **{name: value or None for name, value in masks.items()},
            "cards": {name: "online" if state else "offline" for name, state in self.online.items()},
            "device_group": self.device_group,
            "device_mode": None if self.device_mode is None else f"{self.device_mode:04o}",
        }


def parse(options: Record) -> Settings:
    bus = {}
    for option, (attribute, lowest, highest) in BUS_SETTINGS.items():
        value = options.get(option)
        if value is not None and not lowest <= value <= highest:
            raise HostError(f"{option} must be from {lowest} to {highest}, not {value}.")
        bus.update({} if value is None else {attribute: int(value)})
    group = options.get("device_group")
    if group is not None and not re.fullmatch(r"[a-z_][a-z0-9_.-]{0,31}", group):
        raise HostError(f"device_group must be the name of a local group, not {group!r}.")
    masks = {name: _mask(name, options.get(name)) for name in ap.MASKS}
    return Settings(bus, masks, _online(options.get("cards") or {}), group, _mode(options.get("device_mode"), group))


def relative(sign: str, ids: Iterable[int]) -> str:
    """The kernel's notation, such as -3,-5-7."""
    spans: List[List[int]] = []
    for number in sorted(ids):
        if spans and spans[-1][1] == number - 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    return ",".join(f"{sign}{first}" + (f"-{last}" if last > first else "") for first, last in spans)


def _mode(written: object, group: Optional[str]) -> Optional[int]:
    if written is None:
        return 0o660 if group else None
    if written not in ("0600", "0660", "0666", "600", "660", "666"):
        raise HostError(f"device_mode must be '0600', '0660' or '0666', in quotes, not {written!r}.")
    return int(str(written), 8)


def _mask(name: str, written: object) -> Dict[int, bool]:
    if written is None:
        return {}
    if not isinstance(written, str):
        raise HostError(f"{name} must be text, but YAML read it as {written!r}. Put it in quotes, as in '-5,+0x0a'.")
    text = "".join(written.lower().split())
    whole = ap.mask_ids(text)
    if whole is not None:
        return {number: number in whole for number in range(256)}
    wanted: Dict[int, bool] = {}
    for step in text.split(","):
        parts = re.fullmatch(rf"([+-]){ID}(?:-{ID})?", step)
        first, last = (int(parts.group(2), 0), int(parts.group(3) or parts.group(2), 0)) if parts else (1, 0)
        if not parts or not first <= last <= 255:
            raise HostError(
                f"{name} has {step!r}. Write steps such as -5, +0x0a or -16-31, with IDs up to 255 and no leading "
                "zero, or a whole mask that starts with 0x."
            )
        wanted.update(dict.fromkeys(range(first, last + 1), parts.group(1) == "+"))
    return wanted


def _online(cards: Dict[object, object]) -> Dict[str, bool]:
    wanted: Dict[str, bool] = {}
    for written, state in cards.items():
        if not isinstance(written, str):
            raise HostError(f"cards has an ID that YAML read as the number {written!r}. Put it in quotes, as in '00'.")
        parts = re.fullmatch(r"(?:card|0x)?([0-9a-f]{2})(\.00[0-9a-f]{2})?", written.strip().lower())
        if not parts:
            raise HostError(f"cards has {written!r}. Name a card or a queue as lszcrypt does: '0a' or '0a.0005'.")
        if state is None:
            continue
        word = ("online" if state else "offline") if isinstance(state, bool) else str(state).strip().lower()
        if word not in ("online", "offline"):
            raise HostError(f"cards has {state!r} for {written}. Use online or offline.")
        name = parts.group(1) + (parts.group(2) or "")
        if wanted.setdefault(name, word == "online") != (word == "online"):
            raise HostError(f"cards has {name} twice, both online and offline.")
    for name, state in wanted.items():
        if state and wanted.get(name[:2]) is False:
            raise HostError(f"The queue {name} cannot be online while its card is offline.")
    return wanted
