from django.contrib import admin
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
    path("api/v1/", include("runtime.knowledge.api")),
    path("api/", include("builder.api.urls")),
]
