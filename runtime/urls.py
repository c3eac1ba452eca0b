"""What Django serves of the runtime. The endpoints that run turns are in `runtime.channels.http`."""

from django.urls import include, path, re_path
from rest_framework.routers import SimpleRouter

from builder.api.base import SLUG
from runtime import budgeting
from runtime.channels import actions, intents, page, staff, widget
from runtime.channels import api as conversations
from runtime.console import api as console
from runtime.console import metrics
from runtime.evaluation import api as evaluation
from runtime.knowledge import api as knowledge
from runtime.notices import api as notices
from runtime.privacy import api as privacy
from runtime.workbench import api as workbench

router = SimpleRouter()
router.register("conversations", conversations.ConversationViewSet)
router.register("conversations", staff.AnsweringViewSet, basename="answering")
router.register("approvals", actions.ApprovalViewSet)
router.register("side-effects", actions.SideEffectViewSet)
router.register("takeovers", staff.TakeoverViewSet)
router.register("follow-ups", staff.FollowUpViewSet)
router.register("feedback", console.FeedbackViewSet)
router.register("intents", intents.IntentViewSet)
router.register("recipients", notices.RecipientViewSet)
router.register("notices", notices.NoticeViewSet)
router.register("canaries", evaluation.CanaryViewSet)
router.register("knowledge-bases", knowledge.KnowledgeBaseViewSet)
router.register(f"knowledge-bases/(?P<name>{SLUG})/documents", knowledge.DocumentViewSet)
router.register(f"knowledge-bases/(?P<name>{SLUG})/sources", knowledge.SourceViewSet)

api = [
    *router.urls,
    path("managed/<str:intent>/<str:user>/", intents.ManagedConversationView.as_view()),
    path("agents/<slug:slug>/playground/", evaluation.PlaygroundView.as_view()),
    path("agents/<slug:slug>/tools/<str:name>/try/", workbench.TryView.as_view()),
    path("conversations/<slug:conversation>/turns/<int:number>/trace/", evaluation.TraceView.as_view()),
    path("conversations/<slug:conversation>/turns/<int:number>/test/", evaluation.NewTestView.as_view()),
    re_path(
        r"^conversations/(?P<id>[0-9a-f]+)/turns/(?P<number>[0-9]{1,9})/right-answer/$", console.TeachView.as_view()
    ),
    re_path(r"^conversations/export/(?P<kind>jsonl|csv)/$", console.ExportView.as_view()),
    path("figures/", console.FiguresView.as_view()),
    path("budgets/", budgeting.BudgetsView.as_view()),
    path("end-user/", privacy.EndUserView.as_view()),
    path("end-user/export/", privacy.EndUserExportView.as_view()),
    path("retention/", privacy.RetentionView.as_view()),
]

urlpatterns = [
    path("chat/<slug:slug>/", page.chat, name="chat"),
    path("chat/<slug:slug>/widget.js", widget.script),
    path("chat/<slug:slug>/widget/", widget.frame),
    path("chat/<slug:slug>/widget/pass/", widget.visitor_pass),
    path("metrics", metrics.scrape),
    path("api/v1/", include(api)),
]
