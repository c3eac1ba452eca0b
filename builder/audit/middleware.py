from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from builder.audit.watch import watching
from builder.caller import Caller

View = Callable[[HttpRequest], HttpResponse]
# Other parts of an address may name an end user.
NAMING = ("slug", "name", "pk", "object_id")


def recording_changes(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.method in ("GET", "HEAD", "OPTIONS"):
            return get_response(request)
        with watching(lambda: staff_behind(request)) as watch:
            response = get_response(request)
        if response.status_code < 400 and (match := request.resolver_match):
            subject = " ".join(str(match.kwargs[part]) for part in NAMING if part in match.kwargs)
            watch.finish(subject, f"{request.method} {match.url_name or match.route}")
        return response

    return middleware


def staff_behind(request: HttpRequest) -> Caller | None:
    """The admin leaves its caller on the request, and so does DRF. What end users do is no matter for the log."""
    caller: Caller | None = vars(request).get("caller") or vars(request).get("auth")
    return caller if caller and caller.has("viewer") else None
