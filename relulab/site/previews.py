"""What a lab shows at a link, drawn here, for the pages that must not wait for Python."""

import re
from typing import Any, NamedTuple

from relulab.course.guide import Guided
from relulab.errors import RelulabError
from relulab.kit.lab import Lab
from relulab.kit.messages import Request


class FirstScreen(NamedTuple):
    wide: str
    narrow: str  # on a phone


def _drawn(lab: Lab[Any], link: str, narrow: bool) -> str:
    guided = Guided(lab.for_another_page(), opens_on="topic=")
    reply = guided.respond(Request(link, opening=True, narrow=narrow))
    while reply.again is not None:
        reply = guided.respond(Request(reply.address, action="tick", narrow=narrow))
    if 'id="crash"' in reply.html:
        raise RelulabError(
            f"The {lab.name} lab cannot be drawn. Open its notebook with `marimo edit`, and mend it first."
        )
    return reply.html


def first_screen(lab: Lab[Any]) -> FirstScreen:
    return FirstScreen(_drawn(lab, "", narrow=False), _drawn(lab, "", narrow=True))


def picture(lab: Lab[Any], link: str) -> str:
    found = re.search(r'(?s)<svg[^>]*role="img".*?</svg>', _drawn(lab, link, narrow=False))
    return found[0] if found else ""
