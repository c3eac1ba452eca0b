from rest_framework.routers import SimpleRouter

from runtime.staff import api

router = SimpleRouter()
router.register("takeovers", api.TakeoverViewSet)
router.register("follow-ups", api.FollowUpViewSet)
router.register("conversations", api.AnsweringViewSet, basename="answering")

urlpatterns = router.urls
