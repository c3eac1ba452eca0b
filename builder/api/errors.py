"""Every failure of the API, in the one shape: {"error": {"code", "message"}}."""

import logging
from collections.abc import Iterator
from typing import Any

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.db import IntegrityError, OperationalError
from django.http import Http404, HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions
from rest_framework.response import Response
from rest_framework.settings import api_settings

from builder import limits
from builder.errors import (
    Conflict,
    Crash,
    Forbidden,
    Invalid,
    NotFound,
    PlatformError,
    Problem,
    TooLarge,
    Unauthenticated,
)

log = logging.getLogger(__name__)


def render(exception: Exception, context: dict[str, Any]) -> Response:
    error = translate(exception)
    return Response(error.body(), error.status, headers={"WWW-Authenticate": "Bearer"} if error.status == 401 else None)


def translate(exception: Exception) -> PlatformError:
    match exception:
        case PlatformError():
            return exception
        case exceptions.ValidationError():
            return Invalid(*problems_of(exception.detail))
        case exceptions.NotAuthenticated():
            return Unauthenticated("Send an API key as `Authorization: Bearer KEY`, or sign in.")
        case exceptions.PermissionDenied():
            return Forbidden(str(exception.detail))
        case exceptions.UnsupportedMediaType():
            message = "Send JSON, with the header `Content-Type: application/json`."
            return PlatformError(message, code=exception.default_code, status=exception.status_code)
        case exceptions.APIException():
            return PlatformError(str(exception.detail), code=exception.default_code, status=exception.status_code)
        case Http404():
            return NotFound(str(exception) or "There is nothing at this address.")
        case RequestDataTooBig():
            return TooLarge(f"A request may be at most {limits.REQUEST_BYTES // 10**6} MB.")
        case SuspiciousOperation():
            return PlatformError("The request is malformed, or has too many parameters.")
        case IntegrityError():
            return Conflict("Another request changed the same thing at the same moment. Try again.")
        case OperationalError():
            log.error("The database failed: %s", exception)
            return PlatformError("The database cannot be used right now. Try again.", code="unavailable", status=503)
    log.error("A request crashed", exc_info=exception)
    return Crash()


def problems_of(detail: Any, *path: str | int) -> Iterator[Problem]:
    """Flatten the nested errors of a serializer."""
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from problems_of(inner, *path, *([] if key == api_settings.NON_FIELD_ERRORS_KEY else [key]))
    elif isinstance(detail, list):
        for inner in detail:
            yield from problems_of(inner, *path)
    else:
        yield Problem(path, "is required" if getattr(detail, "code", "") == "required" else str(detail))


@csrf_exempt
def no_such_endpoint(request: HttpRequest) -> JsonResponse:
    """Also for a missing slash: clients follow a redirect with GET, and would take that for success."""
    hint = "/api/docs/ lists them." if request.path.endswith("/") else "Their paths end with a slash."
    return JsonResponse(NotFound(f"There is no such endpoint. {hint}").body(), status=404)
