"""One archive's connection: time-outs, back-off, and a cap shared by every process."""

import io
import logging
import re
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import requests
from filelock import FileLock, Timeout
from tenacity import RetryCallState, Retrying, retry_if_exception_type
from urllib3 import HTTPResponse, Retry
from urllib3.exceptions import InvalidHeader

from twinlight.archives.settings import Patience, ServiceSettings
from twinlight.archives.watch import Watch
from twinlight.core.errors import TwinlightError
from twinlight.core.files import AnyPath

log = logging.getLogger(__name__)


class BadReply(Exception):
    """A reply, or the lack of one, that another try may put right."""

    def __init__(self, cause: str, retry_after: float = 0, connected: bool = True) -> None:
        super().__init__(cause)
        self.retry_after, self.connected = retry_after, connected


class GaveUp(TwinlightError):
    """One request kept failing. Others may still work."""


class Refused(TwinlightError):
    """The service is out of reach or rejects this kind of request, so the others would fail too."""


class Unreachable(Refused):
    """Not even a connection was made."""


def excerpt(body: bytes) -> str:
    """The start of a reply's text, without its markup."""
    return " ".join(re.sub(r"<[^>]*>", " ", body[:4000].decode(errors="replace")).split())[:200]


class _Adapter(requests.adapters.HTTPAdapter):
    """Retries each single request, so that those which pyvo makes are covered too."""

    def __init__(self, service: Service) -> None:
        super().__init__(pool_maxsize=service.settings.connections)
        self.service = service

    def send(self, request: requests.PreparedRequest, *_: Any, **options: Any) -> requests.Response:
        patience = self.service.patience
        options["timeout"] = patience.connect_seconds, patience.read_seconds
        with self.service.slot():  # held while waiting, so that backing off lowers the load
            return self.service.retrying(lambda: self._once(request, options))

    def _once(self, request: requests.PreparedRequest, options: Any) -> requests.Response:
        self.service.watch.check()
        try:
            response = super().send(request, **options)
            self.service.has_answered = True
            body = response.content  # raises if it is cut off
        except requests.RequestException as error:
            reason = getattr(error.args[0], "reason", None) if error.args else None
            raise BadReply(str(reason or error), connected=reason is None) from error
        status, says = response.status_code, f"status {response.status_code}: {excerpt(body)}"
        # IRSA reports its own faults as 400.
        if status in (408, 429) or status >= 500 or (status == 400 and b"Internal error" in body):
            wait = 0.0
            with suppress(InvalidHeader):
                wait = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
            raise BadReply(says, wait)
        if status >= 400 and status != 404:
            raise self.service.refused(f"refused a request ({says})")
        response.raw = HTTPResponse(io.BytesIO(body), preload_content=False)  # pyvo reads this
        return response


class Service:
    """`name` is for messages; `key` is the service's under `archives` in the config."""

    def __init__(
        self,
        name: str,
        key: str,
        settings: ServiceSettings,
        patience: Patience,
        cache_dir: AnyPath,
        watch: Watch | None = None,
    ) -> None:
        self.name, self.key, self.settings, self.patience = name, key, settings, patience
        self.cache_dir, self.watch = Path(cache_dir), watch or Watch()
        self.has_answered = False
        self.session = requests.Session()
        self.session.headers["User-Agent"] = f"twinlight/{version('twinlight')}"
        for scheme in ("http://", "https://"):
            self.session.mount(scheme, _Adapter(self))

    def trying(self, attempts: int) -> Service:
        """The same service, for a request that is worth no more than these."""
        fewer = self.patience.model_copy(update={"attempts": min(attempts, self.patience.attempts)})
        return Service(self.name, self.key, self.settings, fewer, self.cache_dir, self.watch)

    def refused(self, what: str) -> Refused:
        return Refused(
            f"{self.name} {what}. Check the settings archives.{self.key}; `twinlight doctor` "
            "says which assumption fails."
        )

    @contextmanager
    def slot(self) -> Iterator[None]:
        """One of the service's connections. The system frees a lock whose holder is killed."""
        while True:
            for number in range(self.settings.connections):
                lock = FileLock(self.cache_dir / "locks" / f"{self.key}-{number}.lock")
                try:
                    lock.acquire(timeout=0)
                except Timeout:
                    continue
                try:
                    yield
                finally:
                    lock.release()
                return
            time.sleep(0.02)

    def retrying[Parsed](self, attempt: Callable[[], Parsed]) -> Parsed:
        """Call `attempt` until it stops raising `BadReply`, waiting twice as long each time."""
        patience = self.patience

        def fault(state: RetryCallState) -> Any:
            return state.outcome and state.outcome.exception()

        def wait(state: RetryCallState) -> float:
            doubled = patience.first_wait_seconds * 2 ** (state.attempt_number - 1)
            return float(max(min(doubled, patience.longest_wait_seconds), fault(state).retry_after))

        def stop(state: RetryCallState) -> bool:
            # An outage in mid-download is worth sitting out; having no network at all is not.
            offline = not (fault(state).connected or self.has_answered)
            allowed = min(2, patience.attempts) if offline else patience.attempts
            return state.attempt_number >= allowed or wait(state) > patience.longest_wait_seconds

        def announce(state: RetryCallState) -> None:
            log.info("%s: %s. Trying again in %.0f s.", self.name, fault(state), wait(state))

        retry = retry_if_exception_type(BadReply)
        try:
            return Retrying(retry=retry, wait=wait, stop=stop, before_sleep=announce, reraise=True)(
                attempt
            )
        except BadReply as error:
            if not error.connected:
                raise Unreachable(
                    f"{self.name} cannot be reached ({error}). Check the network and run the same "
                    "command again; finished downloads are kept. The demo needs no network: "
                    "make results"
                ) from error
            if error.retry_after > patience.longest_wait_seconds:
                raise Refused(
                    f"{self.name} asks us to wait {error.retry_after:.0f} s. Run the same command "
                    "again after that; finished downloads are kept."
                ) from error
            raise GaveUp(f"{self.name} kept failing ({error})") from error

    def through[Parsed](self, call: Callable[[], Parsed]) -> Parsed:
        """A call to astroquery on this service's `session`, tried again if its reply is bad."""

        def attempt() -> Parsed:
            try:
                with warnings.catch_warnings(action="ignore"):
                    return call()
            except TwinlightError, BadReply:
                raise
            except Exception as error:  # its parsers raise every kind, and pyvo wraps ours
                if isinstance(cause := error.__context__, TwinlightError):
                    raise cause from None
                raise BadReply(f"{type(error).__name__}: {str(error)[:200]}") from error

        return self.retrying(attempt)

    def ask[Parsed](
        self,
        parse: Callable[[bytes], Parsed],
        url: str,
        method: str = "GET",
        if_absent: Parsed | None = None,
        **options: Any,
    ) -> Parsed:
        """`parse` of a reply's body, which raises `BadReply` if the body is not as it should be.

        A 404 gives `if_absent`, or is an error if that is None.
        """

        def attempt() -> Parsed:
            response = self.session.request(method, url, **options)
            if response.status_code != 404:
                return parse(response.content)
            if if_absent is None:
                raise self.refused(f"has nothing at {url}")
            return if_absent

        return self.retrying(attempt)
