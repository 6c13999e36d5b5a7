"""The address of a database, a bucket or a folder: connecting, retrying, and hiding its secrets."""

import logging
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote, unquote

from newsbayes.errors import UserError
from newsbayes.i18n import _, mark

if TYPE_CHECKING:
    from sqlalchemy import URL, Connection

logger = logging.getLogger(__name__)

_Value = TypeVar("_Value")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_CREDENTIALS = re.compile(r"(?<=://)(?:[^:/]*:(?P<password>.*)|(?P<user>[^/]*))@")
_CONTAINER = re.compile(r"(abfss?|az)://[^:/@]*@")  # Azure writes it where a user would stand
_HOST = re.compile(r"(\[.*\]|[^:/]*)(:(\d*|\$\{\w+\}))?(/|$)")
_SECRET_KEY = re.compile("key|secret|token|pass|pwd|credential|sig(?!nature_v)", re.I)
_EXTRAS = {"psycopg": "postgres", "pymysql": "mysql", "s3fs": "s3"}
_CAUSE_CHARS = 300
_QUERY_SECONDS, _WEB_SECONDS = 600, 60
_REMEDIES = {
    "aws-chunked|chunked encoding|MissingContentLength|STREAMING-|x-amz-content-sha256": mark(
        "It refuses uploads in chunks. In newsbayes.toml, under storage_options.config_kwargs, "
        'set request_checksum_calculation = "when_required".'
    ),
    "SecondLevelDomainForbidden|PathStyleDomainForbidden": mark(
        "It wants the bucket in the host name. In newsbayes.toml, under "
        'storage_options.config_kwargs, set s3.addressing_style = "virtual".'
    ),
    "PublicEndpointForbidden": mark(
        "Alibaba Cloud closes its public endpoints to newer accounts. From inside that cloud, "
        "give the region's -internal endpoint as endpoint_url in newsbayes.toml."
    ),
}


class RemoteError(UserError):
    """A source or a sink that cannot be used. The message holds no secret."""


class UnavailableError(RemoteError):
    """A failure that may pass, such as a server that is down."""


@dataclass(frozen=True)
class Address:
    """A SQLAlchemy or fsspec URL. `${NAME}` in it, or in an option, is an environment variable."""

    url: str = field(repr=False)
    base: Path
    """The folder that a relative path starts from."""
    storage_options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    retry_seconds: Sequence[float] = ()
    timeout_seconds: int | None = None

    @property
    def is_database(self) -> bool:
        return is_database(self.url)

    @property
    def shown(self) -> str:
        """The URL as logs and stored rows give it: without its user, password and parameters."""
        url = _without_parameters(self.url)
        url = url if _CONTAINER.match(url) else _CREDENTIALS.sub("", url)
        return url.partition("?")[0].rstrip("/")

    def retrying(self, attempt: Callable[[], _Value]) -> _Value:
        """The result of `attempt`, which is called again after each wait while it may pass."""
        from tenacity import (
            RetryCallState,
            Retrying,
            retry_if_exception_type,
            stop_after_attempt,
            wait_chain,
            wait_fixed,
        )

        def announce(state: RetryCallState) -> None:
            message = _("{place} does not answer. Trying again in {seconds:g} s.")
            logger.warning(message.format(place=self.shown, seconds=state.upcoming_sleep))

        return Retrying(
            retry=retry_if_exception_type(UnavailableError),
            stop=stop_after_attempt(len(self.retry_seconds) + 1),
            wait=wait_chain(*map(wait_fixed, (*self.retry_seconds, 0))),
            before_sleep=announce,
            reraise=True,
        )(attempt)

    @contextmanager
    def database(self, *, read_only: bool) -> Iterator["Connection"]:
        """A connection in one transaction. A driver's error leaves it as a RemoteError."""
        from sqlalchemy import exc

        from newsbayes.sources.connections import SilenceError, connect

        try:
            url, seconds = self._database_url(read_only), self.timeout_seconds or _QUERY_SECONDS
            with connect(url, read_only=read_only, timeout_seconds=seconds) as connection:
                yield connection
                if not read_only:
                    connection.commit()
        except ImportError as error:
            raise self._not_installed(error.name or "") from None
        except SilenceError:
            message = _(
                "{place} did not answer within {seconds} s.\n"
                "If it is merely slow, raise timeout_seconds in its entry in newsbayes.toml."
            )
            raise UnavailableError(message.format(place=self.shown, seconds=seconds)) from None
        except (exc.OperationalError, exc.InterfaceError) as error:
            raise self._failure(UnavailableError, error.orig) from None
        except exc.StatementError as error:
            raise self._failure(RemoteError, error.orig) from None
        # A driver refuses an unknown parameter in the URL as Python does.
        except (exc.SQLAlchemyError, TypeError, ValueError) as error:
            raise self._failure(RemoteError, error) from None

    def file_system(self) -> tuple[Any, str]:
        """The fsspec file system, which remembers no listing, and the path in it."""
        from fsspec.core import url_to_fs

        if "://" not in (url := _expanded(self.url)):
            url = str(self.base / Path(url).expanduser())
        options = _expanded(self.storage_options)
        options |= {"skip_instance_cache": True, "use_listings_cache": False}
        client = options.get("client_kwargs", {})
        with self.file_errors():
            if url.startswith(("http://", "https://")):
                from aiohttp import ClientTimeout

                # Its own limit is on the whole download, however well that is going.
                seconds = self.timeout_seconds or _WEB_SECONDS
                limits = ClientTimeout(sock_connect=seconds, sock_read=seconds)
                options["client_kwargs"] = {"timeout": limits, **client}
            elif url.startswith("s3"):
                config = {"read_timeout": self.timeout_seconds} if self.timeout_seconds else {}
                # Amazon's client adds a checksum in chunks, which many other stores refuse.
                is_other = "endpoint_url" in options | client
                plain = {"request_checksum_calculation": "when_required"} if is_other else {}
                options["config_kwargs"] = config | plain | options.get("config_kwargs", {})
            system, path = url_to_fs(url, **options)
        return system, path.rstrip("/")

    @contextmanager
    def file_errors(self) -> Iterator[None]:
        """Turns a file system's errors, whose classes differ in each, into RemoteError."""
        try:
            yield
        except UserError:
            raise
        except ImportError as error:
            module = error.name or getattr(error.__cause__, "name", None)
            raise self._not_installed(module or "") from None
        except Exception as error:
            is_lasting = is_refusal(error) or isinstance(error, TypeError | ValueError)
            raise self._failure(RemoteError if is_lasting else UnavailableError, error) from None

    def _database_url(self, read_only: bool) -> "URL":
        from sqlalchemy import exc, make_url

        try:
            url = make_url(_expanded(self.url, lambda value: quote(value, safe="")))
        except (exc.ArgumentError, ValueError):
            url = None
        # After an @ that was not escaped, the rest of a password would be taken for the host.
        if url is None or (url.host or "") not in _expanded(self.shown) or "@" in (url.host or ""):
            raise RemoteError(
                _(
                    "{place} is not a valid database URL. If its password has special "
                    "characters, put it in an environment variable and write {variable}."
                ).format(place=self.shown, variable="${NAME}")
            )
        if url.drivername in ("mysql", "mariadb"):
            url = url.set(drivername=f"{url.drivername}+pymysql")
        if url.get_backend_name() == "sqlite":
            path = self.base / Path(url.database or "").expanduser()
            mode = {"uri": "true", "mode": "ro" if read_only else "rwc"}
            url = url.set(database=path.absolute().as_uri()).update_query_dict(mode)
        return url

    def _not_installed(self, module: str) -> RemoteError:
        package = f"newsbayes[{_EXTRAS[module]}]" if module in _EXTRAS else module
        message = _("{place} needs a driver that is not installed. Run: pip install '{package}'")
        return RemoteError(message.format(place=self.shown, package=package))

    def _failure(self, kind: type[RemoteError], error: BaseException | None) -> RemoteError:
        # Only the first line: a database goes on to quote the statement or the row.
        cause = f"{type(error).__name__}: {error}"
        for secret in sorted(filter(None, self._secrets()), key=len, reverse=True):
            cause = cause.replace(secret, "***")
        cause = cause.splitlines()[0][:_CAUSE_CHARS]
        for sign, remedy in _REMEDIES.items():
            # s3fs keeps the server's code in the error behind its own.
            if re.search(sign, f"{cause} {error and error.__cause__}", re.I):
                message = _("{place} cannot be used ({cause}).\n{remedy}")
                return RemoteError(message.format(place=self.shown, cause=cause, remedy=_(remedy)))
        message = _(
            "{place} cannot be used ({cause}).\n"
            "Check that it is up, and check its entry in newsbayes.toml."
        )
        return kind(message.format(place=self.shown, cause=cause))

    def _secrets(self) -> Iterator[str]:
        parameters = dict(re.findall(r"[?&]([^=&]+)=([^&]*)", self.url))
        password = ""
        if found := _CREDENTIALS.search(_without_parameters(self.url)):
            # On the web, a user without a password is a token.
            token = found["user"] if self.url.startswith("http") else None
            password = found["password"] or token or ""
        for secret in (password, *_secret_values([parameters, self.storage_options])):
            value = _VARIABLE.sub(lambda name: os.environ.get(name[1], ""), secret)
            yield from (value, unquote(value), quote(value, safe=""))


def is_database(url: str) -> bool:
    """Whether the URL is for SQLAlchemy: it has a scheme, and fsspec does not know it."""
    from fsspec import available_protocols

    scheme, separator, _rest = url.partition("://")
    return bool(separator) and scheme.rpartition("::")[2] not in available_protocols()


def is_refusal(error: Exception) -> bool:
    """Whether a file system says that something is forbidden or gone, and so is up."""
    is_web_refusal = getattr(error, "status", None) in (401, 403, 404, 410)
    return is_web_refusal or isinstance(error, FileNotFoundError | PermissionError)


def _without_parameters(url: str) -> str:
    """Cuts at the first `?name=` that does not lie in a password which nobody escaped."""
    for found in re.finditer(r"\?(\w+)=", url):
        head, tail = url[: found.start()].partition("://")[2], url[found.end() :]
        lacks_host = "@" not in head and not _HOST.match(head)
        host_follows = not _SECRET_KEY.search(found[1]) and re.match("[^&]*@[^/?&=]+/", tail)
        if not (re.match("[^/]*:", head) and "@" in tail and (lacks_host or host_follows)):
            return url[: found.start()]
    return url


def _expanded(value: Any, escape: Callable[[str], str] = str) -> Any:
    def variable(name: re.Match[str]) -> str:
        if name[1] not in os.environ:
            message = _(
                "The settings name the environment variable {name}, which is not set. "
                "Set it where newsbayes runs."
            )
            raise RemoteError(message.format(name=name[1]))
        return escape(os.environ[name[1]])

    if isinstance(value, Mapping):
        return {key: _expanded(item) for key, item in value.items()}
    return _VARIABLE.sub(variable, value) if isinstance(value, str) else value


def _secret_values(tables: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    for table in tables:
        for key, value in table.items():
            if isinstance(value, Mapping):
                yield from _secret_values([value])
            elif isinstance(value, str) and _SECRET_KEY.search(key):
                yield value
