from django.urls import include, path
from rest_framework.routers import SimpleRouter

from runtime.channels import actions, api, page

router = SimpleRouter()
router.register("conversations", api.ConversationViewSet)
router.register("approvals", actions.ApprovalViewSet)
router.register("side-effects", actions.SideEffectViewSet)

urlpatterns = [
    path("chat/<slug:slug>/", page.chat, name="chat"),
    path("api/v1/", include(router.urls)),
    path("", include("runtime.workbench.urls")),
]
