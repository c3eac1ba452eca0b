from django.urls import include, path
from rest_framework.routers import SimpleRouter

from runtime import budgeting
from runtime.channels import actions, api, intents, page, widget
from runtime.notices.api import NoticeViewSet, RecipientViewSet

router = SimpleRouter()
router.register("conversations", api.ConversationViewSet)
router.register("approvals", actions.ApprovalViewSet)
router.register("side-effects", actions.SideEffectViewSet)
router.register("intents", intents.IntentViewSet)
router.register("recipients", RecipientViewSet)
router.register("notices", NoticeViewSet)

urlpatterns = [
    path("chat/<slug:slug>/", page.chat, name="chat"),
    path("chat/<slug:slug>/widget.js", widget.script),
    path("chat/<slug:slug>/widget/", widget.frame),
    path("chat/<slug:slug>/widget/pass/", widget.visitor_pass),
    path("api/v1/", include("runtime.staff.urls")),
    path("api/v1/managed/<str:intent>/<str:user>/", intents.ManagedConversationView.as_view()),
    path("", include("runtime.console.urls")),
    path("api/v1/", include(router.urls)),
    path("api/v1/", include("runtime.evaluation.api")),
    path("api/v1/budgets/", budgeting.BudgetsView.as_view()),
    path("", include("runtime.workbench.urls")),
]
