"""HTTP, to what the manifest's `[[network]]` allows. The host follows no redirect, never retries, and undoes gzip."""

import json as jsonlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partialmethod
from typing import Any, Self
from urllib.parse import quote, urlencode, urlsplit

from componentize_py_types import Err
from wit_world.imports import http_types as wasi
from wit_world.imports import outgoing_handler, streams

from ._host import Denied, HostError, require_host

_WRITE_BYTES = 4096  # the most that WASI takes in one blocking write
_READ_BYTES = 1 << 16


class HTTPError(HostError):
    """A request gave no answer or, from `raise_for_status`, no success."""


@dataclass(frozen=True)
class Response:
    status_code: int
    headers: dict[str, str]
    """With lower-case names."""
    content: bytes

    @property
    def text(self) -> str:
        return self.content.decode(errors="replace")

    def json(self) -> Any:
        return jsonlib.loads(self.content)

    def raise_for_status(self) -> Self:
        if not 200 <= self.status_code < 300:
            raise HTTPError(f"the server answered {self.status_code}")
        return self


class Client:
    def request(
        self,
        method: str,
        url: str,
        *,
        params: Mapping[str, object] | None = None,
        headers: Mapping[str, str] | None = None,
        json: object = None,
        content: bytes | str = b"",
        timeout: float | None = None,
    ) -> Response:
        """Send a request and read its answer. `timeout` is the seconds to connect, and of silence afterwards."""
        require_host()
        fields = {name.lower(): value for name, value in (headers or {}).items()}
        if json is not None:
            content = jsonlib.dumps(json)
            fields.setdefault("content-type", "application/json")
        request = _head(method, url, params or {}, fields)
        body = request.body()
        try:
            with outgoing_handler.handle(request, _options(timeout)) as pending:
                _write(body, content.encode() if isinstance(content, str) else content)
                with pending.subscribe() as arrival:
                    arrival.block()
                outcome = pending.get().value
            if isinstance(outcome, Err):
                raise outcome
            return _read(outcome.value)
        except Err as error:
            raise _explain(error.value) from None

    get = partialmethod(request, "GET")
    post = partialmethod(request, "POST")
    put = partialmethod(request, "PUT")
    patch = partialmethod(request, "PATCH")
    delete = partialmethod(request, "DELETE")


def _head(method: str, url: str, params: Mapping[str, object], headers: Mapping[str, str]) -> Any:
    parts = urlsplit(url)
    query = "&".join(filter(None, [parts.query, urlencode(params, doseq=True)]))
    target = quote((parts.path or "/") + (query and f"?{query}"), safe="%/?:@!$&'()*+,;=[]")
    try:
        scheme = {"http": wasi.Scheme_Http, "https": wasi.Scheme_Https}[parts.scheme]
        request = wasi.OutgoingRequest(wasi.Fields.from_list([(key, text.encode()) for key, text in headers.items()]))
        request.set_method(wasi.Method_Other(method.upper()))
        request.set_scheme(scheme())
        request.set_authority(parts.netloc)
        request.set_path_with_query(target)
    except (Err, KeyError):
        raise HTTPError("the method, the URL or a header is malformed or forbidden") from None
    return request


def _options(timeout: float | None) -> Any:
    options = wasi.RequestOptions()
    if timeout is not None:
        for limit in (options.set_connect_timeout, options.set_first_byte_timeout, options.set_between_bytes_timeout):
            limit(max(0, round(timeout * 1e9)))
    return options


def _write(body: Any, content: bytes) -> None:
    # A failed write shows, with its cause, in the response.
    with suppress(Err):
        with body.write() as stream:
            for start in range(0, len(content), _WRITE_BYTES):
                stream.blocking_write_and_flush(content[start : start + _WRITE_BYTES])
        wasi.OutgoingBody.finish(body, None)


def _read(incoming: Any) -> Response:
    with incoming:
        with incoming.headers() as fields:
            headers = {name: value.decode(errors="replace") for name, value in fields.entries()}
        chunks = []
        with incoming.consume() as body, body.stream() as stream:
            try:
                while True:
                    chunks.append(stream.blocking_read(_READ_BYTES))
            except Err as end:
                if not isinstance(end.value, streams.StreamError_Closed):
                    raise _explain(wasi.http_error_code(end.value.value)) from None
        return Response(incoming.status(), headers, b"".join(chunks))


def _explain(code: object) -> HostError:
    if isinstance(code, wasi.ErrorCode_HttpRequestDenied | wasi.ErrorCode_DestinationIpProhibited):
        return Denied("the plugin's manifest does not allow this request")
    return HTTPError(f"the request failed: {type(code).__name__.removeprefix('ErrorCode_')}")
