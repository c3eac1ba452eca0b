from django.urls import include, path, re_path
from rest_framework.routers import SimpleRouter

from runtime.console import api, metrics

router = SimpleRouter()
router.register("feedback", api.FeedbackViewSet)

urlpatterns = [
    path("metrics", metrics.scrape),
    path("api/v1/", include(router.urls)),
    path("api/v1/", include("runtime.privacy.api")),
    path("api/v1/figures/", api.FiguresView.as_view()),
    re_path(r"^api/v1/conversations/export/(?P<kind>jsonl|csv)/$", api.ExportView.as_view()),
    re_path(
        r"^api/v1/conversations/(?P<id>[0-9a-f]+)/turns/(?P<number>[0-9]{1,9})/right-answer/$", api.TeachView.as_view()
    ),
]
