"""Builds HTML in which a plain string is always text."""

import html
from collections.abc import Iterable
from typing import TypeAlias

from .words import printable


class Markup(str):
    """HTML that is not escaped again."""


Content: TypeAlias = "str | Iterable[Content] | None"


def render(content: Content) -> str:
    if isinstance(content, Markup):
        return content
    if isinstance(content, str):
        return html.escape(printable(content))
    return "".join(map(render, content or ()))


def tag(name: str, /, *children: Content, **attributes: object) -> Markup:
    """`name` may end in classes, as "div.row.wide" does. An attribute's underscores become dashes."""
    element, *classes = name.split(".")
    given = {"class": " ".join(classes) or None} | attributes
    listed = "".join(
        f' {key.replace("_", "-")}="{render(str(value))}"' for key, value in given.items() if value is not None
    )
    start = f"<{element}{listed}>"
    return Markup(start if element in ("input", "link", "meta") else f"{start}{render(children)}</{element}>")
