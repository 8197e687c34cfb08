"""The web page: static files that use the public API, and so need no token themselves."""

import hashlib
from pathlib import Path

from aiohttp import web

_FOLDER = Path(__file__).with_name("web")
# Stated here, because a machine's own table of types may lack one, and browsers then refuse the file.
_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".txt": "text/plain; charset=utf-8",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def add_page(app: web.Application) -> None:
    """Each file gets a route of its own, so no request's path ever reaches the file system."""
    for file in _FOLDER.rglob("*"):
        if file.suffix in _TYPES:
            _add_file(app, "/" if file.name == "index.html" else f"/web/{file.relative_to(_FOLDER).as_posix()}", file)


def _add_file(app: web.Application, path: str, file: Path) -> None:
    body = file.read_bytes()
    version = hashlib.sha256(body).hexdigest()[:16]
    headers = _HEADERS | {"Content-Type": _TYPES[file.suffix], "ETag": f'"{version}"'}

    async def send(request: web.Request) -> web.Response:
        if any(tag.value == version for tag in request.if_none_match or ()):
            return web.Response(status=304, headers=headers)
        return web.Response(body=body, headers=headers)

    app.router.add_get(path, send)
