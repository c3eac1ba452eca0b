from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse

from builder import workers
from builder.errors import PlatformError


def healthz(request: HttpRequest) -> JsonResponse:
    try:
        if workers.is_alive():
            return JsonResponse({"status": "ok"})
        cause = "The worker is not running."
    except DatabaseError:
        cause = "The database cannot be reached."
    return JsonResponse(PlatformError(cause, code="not_ready").body(), status=503)
