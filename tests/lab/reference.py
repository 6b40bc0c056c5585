"""python -m lab.reference [--check]: writes docs/reference from what ansible-doc reads in the plugins and roles."""

import json
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from antsibull_docs_parser import dom
from antsibull_docs_parser.parser import Context, parse

from . import BUILD, CHECKOUT
from .releases import PLUGINS, Record, documentation, fields

FOLDER = CHECKOUT / "docs" / "reference"
PREFIX = "zlinux.crypto."
NOTE = "<!-- Written by make reference. Edit the source instead. -->"


def pages() -> dict[Path, str]:
    with ThreadPoolExecutor() as pool:
        documented = dict(zip(PLUGINS, pool.map(partial(documentation, BUILD / "collections"), PLUGINS), strict=True))
    index = [
        NOTE,
        "",
        "# Reference",
        "",
        "`ansible-doc` shows the same, as in `ansible-doc -t role zlinux.crypto.apache`.",
    ]
    written = {}
    for kind, entries in documented.items():
        index += ["", f"## {kind.capitalize()}s", "", "| Name | Purpose |", "|---|---|"]
        for name, entry in sorted(entries.items()):
            doc = entry["entry_points"]["main"] if kind == "role" else entry["doc"]
            file = _file(name, kind)
            index.append(_row(f"[`{name.removeprefix(PREFIX)}`]({file})", _markdown(doc["short_description"])))
            written[FOLDER / file] = "\n".join(_page(name, kind, doc, entry)) + "\n"
    return {**written, FOLDER / "README.md": "\n".join(index) + "\n"}


def _file(name: str, kind: str) -> str:
    return f"{name.removeprefix(PREFIX)}_{kind}.md"


def _page(name: str, kind: str, doc: Record, entry: Record) -> Iterator[str]:
    yield from (NOTE, "", f"# The {kind} `{name}`", "", _markdown(doc["short_description"]) + ".")
    for paragraph in [*_paragraphs(doc.get("description")), *_paragraphs(doc.get("notes"))]:
        yield from ("", paragraph)
    if doc.get("requirements"):
        yield from ("", f"Needs: {'; '.join(_paragraphs(doc['requirements']))}.")
    if doc.get("options"):
        heading = "Variables" if kind == "role" else "Options"
        yield from ("", f"## {heading}", "", "| Name | Type | Default | Meaning |", "|---|---|---|---|")
        for path, option in fields(doc["options"]):
            yield _row(f"`{path}`", _type(option), _default(option), _meaning(option))
    for point, keys in entry.get("entry_points", {}).items():
        if point != "main":
            yield from (
                "",
                f"## {keys['short_description']}",
                "",
                "| Key | Type | Default | Meaning |",
                "|---|---|---|---|",
            )
            for path, option in fields(keys["options"]):
                yield _row(f"`{path}`", _type(option), _default(option), _meaning(option))
    if doc.get("attributes"):
        yield from ("", "## Attributes", "", "| Name | Support | Meaning |", "|---|---|---|")
        for path, attribute in sorted(doc["attributes"].items()):
            yield _row(f"`{path}`", attribute["support"], _meaning(attribute))
    if (entry.get("examples") or "").strip():
        yield from ("", "## Examples", "", "```yaml", entry["examples"].strip(), "```")
    if entry.get("return"):
        yield from ("", "## Result", "", "| Name | Type | Returned | Meaning |", "|---|---|---|---|")
        for path, value in fields(entry["return"]):
            yield _row(f"`{path}`", _type(value), _markdown(value.get("returned", "success")), _meaning(value))


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _type(field: Record) -> str:
    return str(field.get("type", "str")) + (f" of {field['elements']}" if field.get("elements") else "")


def _default(option: Record) -> str:
    if option.get("required"):
        return "required"
    return "" if option.get("default") is None else _literal(option["default"])


def _literal(value: object) -> str:
    return f"`{value if isinstance(value, str) and value else json.dumps(value)}`"


def _meaning(field: Record) -> str:
    choices = [f"Choices: {', '.join(map(_literal, field['choices']))}."] if field.get("choices") else []
    return " ".join([*_paragraphs(field.get("description")), *choices])


def _paragraphs(text: str | list[str] | None) -> list[str]:
    return [_markdown(each) for each in ([text] if isinstance(text, str) else text or [])]


def _markdown(text: str) -> str:
    """antsibull's own Markdown escapes every punctuation mark, which makes the files hard to read as text."""
    parts = parse(" ".join(text.split()), Context(), errors="exception")
    return "".join(_part(part) for paragraph in parts for part in paragraph)


def _part(part: dom.AnyPart) -> str:
    match part:
        case dom.TextPart():
            return part.text.replace("<", "&lt;").replace("*", r"\*")
        case dom.CodePart():
            return f"`{part.text}`"
        case dom.OptionValuePart():
            return f"`{part.value}`"
        case dom.OptionNamePart() | dom.ReturnValuePart():
            return f"`{part.name}`" if part.value is None else f"`{part.name}={part.value}`"
        case dom.EnvVariablePart():
            return f"`{part.name}`"
        case dom.ModulePart():
            return _link(part.fqcn, "module")
        case dom.PluginPart():
            return _link(part.plugin.fqcn, part.plugin.type)
        case dom.ItalicPart() | dom.BoldPart():
            return f"*{part.text}*"
        case dom.URLPart():
            return f"<{part.url}>"
        case dom.LinkPart():
            return f"[{part.text}]({part.url})"
    raise SystemExit(f"The reference cannot show this markup: {part}")


def _link(name: str, kind: str) -> str:
    return f"[`{name}`]({_file(name, kind)})" if name.startswith(PREFIX) else f"`{name}`"


def main(*words: str) -> int:
    wanted = pages()
    present = {path: path.read_text() for path in FOLDER.glob("*.md")}
    stale = sorted(path for path in {*wanted, *present} if wanted.get(path) != present.get(path))
    if words == ("--check",):
        for path in stale:
            print(f"{path.relative_to(CHECKOUT)} is stale. Run make reference.")
        return int(bool(stale))
    FOLDER.mkdir(exist_ok=True)
    for path in stale:
        if path in wanted:
            path.write_text(wanted[path])
        else:
            path.unlink()
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
