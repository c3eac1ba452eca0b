from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse

from builder import access
from builder.errors import PlatformError

STRICT = "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; frame-ancestors 'none'"
# The admin's theme evaluates its attributes and styles inline, and so do the API docs.
FOR_BUILDERS = f"{STRICT}; script-src 'self' 'unsafe-eval'; style-src 'self' 'unsafe-inline'"

View = Callable[[HttpRequest], HttpResponse]


def known_host(get_response: View) -> View:
    """Django's own refusal does not say what to do."""

    def middleware(request: HttpRequest) -> HttpResponse:
        try:
            access.check_host(request)
        except PlatformError as error:
            return JsonResponse(error.body(), status=error.status)
        return get_response(request)

    return middleware


def content_security_policy(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        for_builders = request.path_info.startswith(("/admin/", "/api/docs/"))
        response.headers.setdefault("Content-Security-Policy", FOR_BUILDERS if for_builders else STRICT)
        return response

    return middleware
