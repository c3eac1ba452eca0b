import sys

from django.contrib import admin
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import include, path
from django.views.generic import RedirectView

from agentplatform import signin
from builder.admin.site import site

admin.autodiscover()

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("sign-in/<int:user_id>/<str:token>/", signin.sign_in),
    path("admin/", include("builder.accounts.urls")),
    path("admin/", site.urls),
    path("", include("runtime.urls")),
    path("api/", include("builder.api.urls")),
]


def handler500(request: HttpRequest) -> HttpResponse:
    is_outage = isinstance(sys.exception(), OperationalError)
    return HttpResponse(render_to_string("500.html", {"is_outage": is_outage}), status=503 if is_outage else 500)
