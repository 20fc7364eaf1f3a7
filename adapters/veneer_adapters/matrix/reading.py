"""From the content of a message event to the text that its sender typed.

The text comes from `body`, since the HTML has been through Markdown, which eats `*`. The HTML only says which words
are pills.
"""

import re
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import unquote

from veneer_adapters.matrix.client import Json, mapping, string
from veneer_adapters.matrix.ids import USER_ID

_ADDRESS = r"(?:https://matrix\.to/#/(?:@|%40)|matrix:u/)(?P<user>[^\s?()<>]{1,800})(?:\?[^\s()<>]{0,800})?"
_HREF = re.compile(_ADDRESS)
_MARKDOWN_LINK = re.compile(rf"\[(?:\\.|[^\[\]\\\n]|\[[^\[\]\n]{{0,255}}\]){{0,255}}\]\({_ADDRESS}\)")
_REPLY_FALLBACK = re.compile(r"\A(?:>.*\n)+\n?")
_EVENT_ID = re.compile(r"\$[!-~]{1,254}")


class Typed(NamedTuple):
    text: str
    action: bool
    edits: str | None


def read(content: Json) -> Typed | None:
    """None for anything but text and emotes. Notices are other bots' answers, and answering them starts loops."""
    relation = mapping(content.get("m.relates_to"))
    edits = related_event(content, "m.replace")
    if relation.get("rel_type") == "m.replace":
        content = mapping(content.get("m.new_content")) if edits else {}
    body = string(content.get("body"))
    if not body or content.get("msgtype") not in ("m.text", "m.emote"):
        return None
    if "m.in_reply_to" in relation:
        body = _REPLY_FALLBACK.sub("", body)
    if "matrix" in body:
        body = _HREF.sub(_as_id, _MARKDOWN_LINK.sub(_as_id, body))
    if "matrix" in (html := string(content.get("formatted_body"))):
        body = _with_ids(body, _PillFinder(html).pills)
    return Typed(body, content["msgtype"] == "m.emote", edits)


def related_event(content: Json, kind: str) -> str | None:
    relation = mapping(content.get("m.relates_to"))
    event = string(relation.get("event_id"))
    return event if relation.get("rel_type") == kind and _EVENT_ID.fullmatch(event) else None


def _linked_user(link: re.Match[str] | None) -> str | None:
    user = f"@{unquote(link['user'])}" if link else ""
    return user if USER_ID.fullmatch(user) else None


def _as_id(link: re.Match[str]) -> str:
    return _linked_user(link) or link[0]


class _Pill(NamedTuple):
    before: str  # the text since the last pill
    label: str
    user: str


class _PillFinder(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.pills: list[_Pill] = []
        self._text: list[str] = []
        self._before = ""
        self._user: str | None = None
        self.feed(html.rpartition("</mx-reply>")[2].replace("<![", "&lt;!["))  # the parser raises on odd sections

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a" and (user := _linked_user(_HREF.fullmatch(dict(attrs).get("href") or ""))):
            self._user, self._before, self._text = user, "".join(self._text), []

    def handle_data(self, data: str) -> None:
        self._text.append(data)

    def handle_endtag(self, tag: str) -> None:
        if tag == "a" and self._user:
            self.pills.append(_Pill(self._before, "".join(self._text).strip(), self._user))
            self._user, self._text = None, []


def _with_ids(body: str, pills: list[_Pill]) -> str:
    parts, done = [], 0
    for pill in pills:
        spellings = (pill.user, pill.label, pill.label.removeprefix("@"))
        places = [place for words in spellings if words and (place := _place(body, done, words, pill.before))]
        if not places:
            break
        start, end = min(places, key=lambda place: (place[0], -place[1]))
        parts += [body[done:start].removesuffix("@"), pill.user]
        done = end
    return "".join(parts) + body[done:]


def _place(body: str, start: int, words: str, before: str) -> tuple[int, int] | None:
    """Find a pill's words, past the times that they occur as plain text: a player may be called "insight"."""
    for _ in range(before.count(words) + 1):
        if (found := body.find(words, start)) < 0:
            return None
        start = found + len(words)
    return found, start
