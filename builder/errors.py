"""Errors whose text is meant for people. The API, the CLI and the admin each render them in one place."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple


class PlatformError(Exception):
    """A failure that the person who asked can act on."""

    code = "invalid"
    status = 400

    def __init__(self, message: str, *, code: str | None = None, status: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.status = status or self.status

    def body(self) -> dict[str, dict[str, str]]:
        return {"error": {"code": self.code, "message": self.message}}


class Unauthenticated(PlatformError):
    code = "not_authenticated"
    status = 401


class Forbidden(PlatformError):
    code = "forbidden"
    status = 403


class NotFound(PlatformError):
    code = "not_found"
    status = 404


class Conflict(PlatformError):
    code = "conflict"
    status = 409


class TooLarge(PlatformError):
    code = "too_large"
    status = 413


class Unavailable(PlatformError):
    code = "unavailable"
    status = 503

    def __init__(self) -> None:
        super().__init__("The database cannot be written right now. Send the message again.")


class Crash(PlatformError):
    """What people are told of a bug. Log its traceback first."""

    code = "internal_error"
    status = 500
    message = "The server hit an unexpected error. Its log has the details."

    def __init__(self) -> None:
        super().__init__(self.message)


class Problem(NamedTuple):
    path: tuple[str | int, ...]
    cause: str

    def __str__(self) -> str:
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.path).lstrip(".")
        return f"{path}: {self.cause}" if path else self.cause


class Invalid(PlatformError):
    """Faults in a definition, each with the path of its field."""

    SHOWN = 20

    def __init__(self, *problems: Problem) -> None:
        lines = [str(problem) for problem in problems[: self.SHOWN]]
        if len(problems) > self.SHOWN:
            lines.append(f"… and {len(problems) - self.SHOWN} more")
        super().__init__("\n".join(lines))
        self.problems = problems

    @classmethod
    @contextmanager
    def at(cls, *path: str | int) -> Iterator[None]:
        """Blame the field at `path` for what goes wrong inside."""
        try:
            yield
        except Invalid as error:
            raise cls(*(Problem((*path, *problem.path), problem.cause) for problem in error.problems)) from None
        except PlatformError as error:
            raise cls(Problem(path, error.message)) from None
