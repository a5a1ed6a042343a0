"""Who may ask, and how much. Every refusal here is made before an upload is read."""

import asyncio
import ipaddress
import secrets
from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

STALL_SECONDS = 60
_PRIVATE = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
]


@dataclass(frozen=True)
class Rules:
    max_upload_mb: int
    queue: int  # requests in hand at once, the one being scored among them
    token: str | None = None  # without one, only requests addressed to this machine are answered


def is_loopback(host: str) -> bool:
    try:
        return host.casefold() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


class Guard:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, rules: Rules) -> None:
        self.app = app
        self.rules = rules
        self.in_hand = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_privately(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_PRIVATE]
            await send(message)

        request = Request(scope)
        is_upload = request.method == "POST"
        try:
            self._check_sender(request)
            if is_upload:
                self._check_room(request)
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            return await response(scope, receive, send_privately)
        self.in_hand += is_upload
        try:
            await self.app(scope, self._limited(receive), send_privately)
        finally:
            self.in_hand -= is_upload
        return None

    def _check_sender(self, request: Request) -> None:
        host = request.headers.get("host", "")
        if self.rules.token:
            given = request.headers.get("authorization", "").partition(" ")[2] or request.query_params.get("token", "")
            if not secrets.compare_digest(given.encode(), self.rules.token.encode()):
                message = "This server needs its token. Open the whole address that `lowtone serve` printed."
                raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        # Another site can point its own name at this machine, and the browser then sends that name.
        elif not is_loopback(host.rpartition(":")[0] if host.rpartition(":")[2].isdigit() else host):
            raise HTTPException(403, "This server answers only at localhost. Open the address that it printed.")
        if request.headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "Pages of other sites may not use this server.")

    def _check_room(self, request: Request) -> None:
        self._check_size(int(request.headers.get("content-length", 0)))
        if self.in_hand >= self.rules.queue:
            message = "The server is busy with other interviews. Try again in a moment."
            raise HTTPException(503, message, {"Retry-After": "5"})

    def _check_size(self, size: int) -> None:
        if size > self.rules.max_upload_mb * 10**6:
            limit = f"{self.rules.max_upload_mb:,} MB"
            raise HTTPException(413, f"The upload is over the limit of {limit}. Raise it with --max-upload-mb.")

    def _limited(self, receive: Receive) -> Receive:
        """A body may come with no stated length, or stop coming and so hold its place in the queue."""
        size, arriving = 0, True

        async def limited() -> Message:
            nonlocal size, arriving
            try:
                async with asyncio.timeout(STALL_SECONDS if arriving else None):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "The upload stopped arriving. Send it again.") from None
            size, arriving = size + len(message.get("body", b"")), message.get("more_body", False)
            self._check_size(size)
            return message

        return limited
