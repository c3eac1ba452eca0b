from django.urls import path

from runtime.workbench.api import TryView

urlpatterns = [path("api/v1/agents/<slug:slug>/tools/<str:name>/try/", TryView.as_view())]
