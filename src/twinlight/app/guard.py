"""What keeps other sites and oversized requests out, and how a refusal is put."""

from collections.abc import Awaitable, Callable

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import JSONResponse

from twinlight.app.wording import for_the_page
from twinlight.core.errors import TwinlightError
from twinlight.io.verdicts import Conflict

MOST_BYTES = 200_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class TooLarge(TwinlightError):
    def __init__(self) -> None:
        super().__init__(
            f"The limit on an upload is {MOST_BYTES // 10**6} MB. Use twinlight embed or classify."
        )


def _refusal(message: str, status: int) -> JSONResponse:
    return JSONResponse({"error": for_the_page(message)}, status)


def _is_another_site(request: Request) -> bool:
    """One that is open in the same browser. A link from it may still open the page."""
    own = f"http://{request.headers.get('host')}"
    is_foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return request.headers.get("origin", own) != own or (is_foreign and request.url.path != "/")


def guard(app: FastAPI) -> None:
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])

    @app.middleware("http")
    async def check(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        if _is_another_site(request):
            return _refusal("Only twinlight's own page may call this server.", 403)
        if int(request.headers.get("content-length", 0)) > MOST_BYTES:
            return _refusal(str(TooLarge()), 413)
        response = await answer(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(TwinlightError)
    def refuse(_: Request, error: TwinlightError) -> Response:
        return _refusal(str(error), {TooLarge: 413, Conflict: 409}.get(type(error), 400))

    @app.exception_handler(OSError)
    def cannot_write(_: Request, error: OSError) -> Response:
        return _refusal(f"Nothing was saved: {error.strerror} ({error.filename}).", 507)

    @app.exception_handler(RequestValidationError)
    def misunderstand(_: Request, error: RequestValidationError) -> Response:
        faults = (f"{own['loc'][-1]}: {own['msg']}" for own in error.errors()[:3])
        return _refusal(f"The request is not understood ({'; '.join(faults)}).", 422)
