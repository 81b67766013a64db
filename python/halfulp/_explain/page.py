"""Writes the report as one page. All of it is in the markup; the script only switches, sorts and filters."""

from importlib import resources

from . import words
from .findings import Findings
from .markup import Content, Markup, tag
from .views import by_line, by_module, eager, saved
from .worst import worst

# Whatever a name holds, the page can load nothing.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


def _read(name: str) -> Markup:
    return Markup(resources.files(__package__).joinpath(name).read_text(encoding="utf-8"))


def _tile(label: str, figure: str, note: str, alarm: str = "") -> Markup:
    return tag(f"div.tile{alarm and f'.{alarm}'}", tag("dt", label), tag("dd.figure", figure), tag("dd.note", note))


def _tiles(findings: Findings) -> Content:
    measured = [fact for fact in findings.facts if fact.measured]
    if not measured:
        return None
    largest = max(measured, key=lambda fact: fact.error)
    where = f"{words.title(largest)} at {findings.place(largest.file, largest.line)}"
    tiles = [_tile("Largest error", words.error(largest.error), where if largest.error else "every op was exact")]
    for label, name in (("Overflow", "overflow"), ("Flush to zero", "flush")):
        hit = [fact for fact in measured if getattr(fact, name)]
        most = max(hit, key=lambda fact: getattr(fact, name), default=None)
        if most is None:
            tiles.append(_tile(label, "None", f"in {words.counted(len(measured), 'measured value')}"))
        else:
            note = f"up to {words.share(getattr(most, name))}, at {findings.place(most.file, most.line)}"
            tiles.append(_tile(label, words.counted(len(hit), "value"), note, name))
    own = [fact.bytes or 0 for fact in findings.facts if fact.kind == "saved" and not fact.is_free]
    tiles.append(_tile("Saved for backward", words.size(sum(own)), f"in {words.counted(len(own), 'value')}"))
    return tag("dl.tiles", tiles)


def _header(findings: Findings) -> Markup:
    decided = words.summarize(findings) if findings.functions else {}
    decided["eager"] = words.describe_eager(findings)
    return tag(
        "header",
        tag("p.kicker", "Halfulp precision report"),
        tag("h1", findings.name),
        tag("p.call", f"Ran {words.describe_call(findings)}."),
        tag("p.options", (tag("code", f"{name}={value}") for name, value in findings.options.items())),
        _tiles(findings),
        tag(
            "dl.decided", (tag("div", tag("dt", name.capitalize()), tag("dd", text)) for name, text in decided.items())
        ),
    )


def write_page(findings: Findings) -> str:
    views = {
        "worst": ("Worst ops", worst(findings)),
        "lines": ("By line", by_line(findings)),
        "modules": ("By module", by_module(findings)),
        "saved": ("Saved", saved(findings)),
        "eager": ("Eager", eager(findings)),
    }
    shown = {name: view for name, view in views.items() if view[1]}
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"Precision report of {findings.name}"),
        tag("style", _read("page.css")),
    )
    navigation = tag(
        "nav",
        tag("div.tabs", (tag("a", label, href=f"#{name}") for name, (label, _) in shown.items())),
        tag("input", type="search", placeholder="Filter by op, format, file or module", aria_label="Filter"),
    )
    sections = (tag("section", tag("h2", label), view, id=name) for name, (label, view) in shown.items())
    body = tag(
        "body",
        _header(findings),
        [navigation, tag("main", sections, tag("p.empty", "Nothing here matches the filter.", hidden=""))]
        * bool(shown),
        tag("script", _read("page.js")) if shown else None,
    )
    return f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}\n".encode("ascii", "xmlcharrefreplace").decode()
