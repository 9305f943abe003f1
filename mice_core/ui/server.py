"""What stands between the network and Streamlit."""

from __future__ import annotations

import asyncio
import gc
import secrets
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from fnmatch import fnmatch

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from mice_core.ui import jobs
from mice_core.ui.hosting import is_hosted
from mice_core.ui.room import COOKIE, ROOM

_OWN_CONTENT_ONLY = "img-src 'self' data: blob:; font-src 'self' data:; media-src 'self'; frame-ancestors 'self'"
_REFUSAL = "MICE Workbench does not answer under this name. To serve others, start it with --host or --allow-host."
_SWEEP = 30  # seconds


class Door:
    """Refuses other hosts' names and other sites' pages, and gives each browser a secret by which to know it again."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        token = request.cookies.get(COOKIE)
        if not _is_addressed_here(request):
            refusal = PlainTextResponse(_REFUSAL, 403) if scope["type"] == "http" else WebSocketClose(1008)
            return await refusal(scope, receive, send)
        if scope["type"] == "websocket" and token:
            ROOM.tab_opened(token)
            try:
                return await self.app(scope, receive, send)
            finally:
                ROOM.tab_closed(token)

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("content-type", "").startswith("text/html"):
                    headers.append("Content-Security-Policy", _OWN_CONTENT_ONLY)
                    if not token:
                        secure = "; Secure" if request.url.is_secure else ""
                        cookie = f"{COOKIE}={secrets.token_urlsafe()}; Path=/; HttpOnly; SameSite=Lax{secure}"
                        headers.append("Set-Cookie", cookie)
                    headers["Cache-Control"] = "no-store"  # a proxy must not hand one cookie to two browsers
            await send(message)

        return await self.app(scope, receive, with_headers)


def _is_addressed_here(request: HTTPConnection) -> bool:
    host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    is_allowed = any(fnmatch(name, allowed.lower()) for allowed in st.get_option("server.allowedHosts") or ["*"])
    return is_allowed and (origin is None or origin.lower().partition("://")[2] == host)


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    MultiPartParser.spool_max_size = sys.maxsize  # or an upload of more than 1 MB passes through the disk
    address, port = st.get_option("server.address"), st.get_option("server.port")
    name = socket.gethostname() if address in (None, "0.0.0.0", "::") else f"[{address}]" if ":" in address else address
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    print(f"MICE Workbench is at {scheme}://{name}:{port}  (Ctrl+C stops it)", flush=True)
    sweeping = asyncio.create_task(_sweep())
    yield
    sweeping.cancel()
    ROOM.close()
    jobs.stop_processes()


async def _sweep() -> None:
    while is_hosted():
        await asyncio.sleep(_SWEEP)
        if ROOM.forget_absent():
            gc.collect()


MIDDLEWARE = [Middleware(Door)]
