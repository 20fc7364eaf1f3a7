"""nio's client, made to fail loudly: a request that does not succeed raises `Trouble`, and never retries itself."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

import aiohttp
from nio import AsyncClient, AsyncClientConfig, ErrorResponse, MegolmEvent, Response
from nio.exceptions import EncryptionError
from nio.store import SqliteStore

from veneer_macros.text import one_line, shorten

log = logging.getLogger(__name__)
logging.getLogger("nio").setLevel(logging.ERROR)  # its warnings quote whole events, decrypted ones included

T = TypeVar("T")
Json = dict[str, Any]

LONGEST_REQUEST = 300.0
LONGEST_PAUSE = 30.0
USUAL_RATE_LIMIT_WAIT = 5.0


class Trouble(Exception):
    """A request failed. Without a status there was no usable answer, so it may still have taken effect."""

    def __init__(self, cause: str, status: int = 0, code: str = "", wait: float = 0.0) -> None:
        super().__init__(shorten(one_line(cause), 200).rstrip("."))
        self.status, self.code, self.wait = status, code, wait

    @property
    def refused(self) -> bool:
        """Whether asking again would get the same answer."""
        return 400 <= self.status < 500 and self.status not in (408, 429)

    @property
    def logged_out(self) -> bool:
        return self.code == "M_UNKNOWN_TOKEN"


class BadCertificate(Trouble):
    pass


def pauses() -> Iterator[float]:
    pause = 0.25
    while True:
        yield pause
        pause = min(pause * 2, LONGEST_PAUSE)


async def patiently(
    doing: str, request: Callable[[], Awaitable[T]], fatal: Callable[[Trouble], bool] = lambda trouble: trouble.refused
) -> T:
    """Repeat a request, ever more slowly, until it succeeds or its trouble is fatal."""
    schedule = pauses()
    while True:
        try:
            return await request()
        except Trouble as trouble:
            if fatal(trouble):
                raise
            log.warning("Cannot %s: %s. Trying again.", doing, trouble)
            await asyncio.sleep(trouble.wait or next(schedule))


def mapping(value: object) -> Json:
    """A part of an event that should be an object. Its sender may have put anything there."""
    return value if isinstance(value, dict) else {}


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


@dataclass
class _RawResponse(Response):  # type: ignore[misc]
    body: Any

    @classmethod
    def from_dict(cls, body: object) -> "_RawResponse":
        return cls(body)


class Client(AsyncClient):  # type: ignore[misc]
    def __init__(self, homeserver: str, user: str, store_path: str = "", store_name: str = "") -> None:
        config = AsyncClientConfig(max_timeouts=0, encryption_enabled=True, store=SqliteStore, store_name=store_name)
        super().__init__(homeserver, user, store_path=store_path, config=config, ssl=True)

    async def call(self, method: str, *path: str, body: Json | None = None, query: Json | None = None) -> Any:
        """A request that nio lacks, or whose answer it would parse wrongly."""
        url = "/_matrix/client/v3/" + "/".join(quote(part, safe="") for part in path)
        url += f"?{urlencode(query)}" if query else ""
        return (await self._send(_RawResponse, method, url, None if body is None else json.dumps(body))).body

    def decrypted(self, room_id: str, event: Json) -> Json | None:
        """For an event that a sync left locked: its key came later, or it lacks deprecated fields that nio demands."""
        content = event["content"]
        for session in self.olm.inbound_group_store:
            if (session.room_id, session.id) == (room_id, content.get("session_id")):
                complete = content | {"sender_key": session.sender_key, "device_id": string(content.get("device_id"))}
                locked = MegolmEvent.from_dict(event | {"room_id": room_id, "content": complete})
                with suppress(EncryptionError, ValueError):
                    return mapping(self.decrypt_event(locked).source)
        return None

    async def share_group_session(self, room_id: str, ignore_unverified_devices: bool = False) -> Any:
        try:
            shared = await super().share_group_session(room_id, ignore_unverified_devices)
        finally:
            self.sharing_session.pop(room_id, None)  # left behind by a failed key claim, it hangs the room for good
        # nio counts a room key as shared even if sending it failed, and nobody could read what follows.
        if self._key_takers(room_id) - shared.users_shared_with:
            self.invalidate_outbound_session(room_id)
            raise Trouble("the room's key did not reach every device")
        return shared

    def _key_takers(self, room_id: str) -> set[tuple[str, str]]:
        return {
            (user, device.id)
            for user in self.rooms[room_id].users
            for device in self.device_store.active_user_devices(user)
            if device.id != self.device_id and self.olm.session_store.get(device.curve25519)
        }

    async def send(
        self,
        method: str,
        path: str,
        data: object = None,
        headers: dict[str, str] | None = None,
        trace_context: object = None,
        timeout: float | None = None,  # noqa: ASYNC109 - nio's signature
    ) -> Any:
        # For a sync with full state nio asks for no time limit at all.
        answer = await super().send(method, path, data, headers, trace_context, timeout or LONGEST_REQUEST)
        if answer.status < 400:
            return answer
        error = mapping(await self.parse_body(answer))
        cause = string(error.get("error")) or f"HTTP {answer.status} {answer.reason}"
        wait = _rate_limit_wait(error, answer.headers.get("Retry-After", "")) if answer.status == 429 else 0.0
        raise Trouble(cause, answer.status, string(error.get("errcode")), wait)

    async def _send(self, *arguments: Any, **options: Any) -> Any:
        try:
            response = await super()._send(*arguments, **options)
        except aiohttp.ClientConnectorCertificateError as error:
            raise BadCertificate(f"its certificate is not valid ({error.certificate_error})") from None
        except (aiohttp.ClientError, OSError, UnicodeError) as error:
            raise Trouble(str(error) or "no answer in time") from None
        if isinstance(response, ErrorResponse):
            raise Trouble("the answer was not a homeserver's")
        return response


def _rate_limit_wait(error: Json, header: str) -> float:
    if isinstance(milliseconds := error.get("retry_after_ms"), int):
        return max(milliseconds / 1000, 0.05)
    return max(float(header), 0.05) if header.isdecimal() else USUAL_RATE_LIMIT_WAIT
