"""Writes the catalogue's tables into docs/metrics.md. Run it with `python -m tests.monitoring.reference`."""

from pathlib import Path

from upsilon.metrics import REASONS, OfRequests, OfServer, OfWorker

PAGE = Path(__file__).parents[2] / "docs" / "metrics.md"
MARK = "<!-- What follows is written from stream/upsilon/metrics.py by `python -m tests.monitoring.reference`. -->\n"
SECTIONS = {
    "From a server, about the ladders": OfServer,
    "From a worker": OfWorker,
    "From a server, about HTTP": OfRequests,
}


def current_page():
    lines = [PAGE.read_text().split(MARK)[0] + MARK]
    for title, catalogue in SECTIONS.items():
        lines += [
            f"## {title}\n",
            f"{catalogue.__doc__}\n",
            "| Metric | Type | Labels | Meaning |",
            "|---|---|---|---|",
        ]
        for name, kind, text, labels in (metric.value for metric in catalogue):
            lines.append(f"| `upsilon_{name}` | {kind} | {', '.join(labels)} | {text} |")
        lines.append("")
    lines += ["## Reasons for dead letters\n", ", ".join(f"`{reason}`" for reason in REASONS) + ".\n"]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(current_page())
