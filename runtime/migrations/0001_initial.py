import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import builder.fields
import runtime.models.actions
import runtime.models.conversations


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("builder", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Conversation",
            fields=[
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("id", models.CharField(editable=False, max_length=32, primary_key=True, serialize=False)),
                (
                    "environment",
                    models.CharField(choices=[("production", "Production"), ("test", "Test")], max_length=20),
                ),
                (
                    "channel",
                    models.CharField(
                        choices=[
                            ("member", "Member"),
                            ("visitor", "Visitor"),
                            ("key", "API"),
                            ("terminal", "Terminal"),
                        ],
                        max_length=10,
                    ),
                ),
                ("user", models.CharField(blank=True, help_text="Unique within the channel.", max_length=200)),
                ("intent", models.CharField(help_text="Set if the managed API keeps it.", max_length=100, null=True)),
                (
                    "status",
                    models.CharField(choices=[("open", "Open"), ("ended", "Ended")], default="open", max_length=10),
                ),
                (
                    "takeover",
                    models.CharField(blank=True, default="", help_text="Its open takeover's status.", max_length=10),
                ),
                ("title", models.CharField(blank=True, help_text="The start of the first message.", max_length=100)),
                ("state", models.TextField(default="{}")),
                (
                    "findings",
                    models.TextField(
                        db_default="", help_text="For the model: what staff found out about unknown outcomes."
                    ),
                ),
                ("turns_taken", models.PositiveIntegerField(default=0)),
                (
                    "turns_finished",
                    models.PositiveIntegerField(default=0, help_text="So also the number of the turn that may run."),
                ),
                (
                    "turns_indexed",
                    models.PositiveIntegerField(db_default=0, help_text="How many of them search knows."),
                ),
                ("updated_at", models.DateTimeField(auto_now=True, verbose_name="last active")),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=runtime.models.conversations.restrict_unless_trial,
                        related_name="conversations",
                        to="builder.agent",
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="builder.workspace",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Completion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField(help_text="The turn's.")),
                (
                    "digest",
                    models.CharField(help_text="Of the caller, the messages and any Idempotency-Key.", max_length=64),
                ),
                (
                    "head",
                    models.CharField(
                        help_text="Finds it from the next request. Null once the conversation has gone on.",
                        max_length=64,
                        null=True,
                    ),
                ),
                (
                    "trail",
                    models.TextField(help_text="If it names a user: a short hash of each message, newest first."),
                ),
                (
                    "inherited",
                    models.PositiveIntegerField(
                        help_text="How many of the client's exchanges precede the conversation."
                    ),
                ),
                ("lead", models.TextField(help_text="What the reply says first: the unseen end of the turn before.")),
                (
                    "skip",
                    models.PositiveIntegerField(help_text="How much of the turn's text the client had already got."),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="runtime.conversation"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Approval",
            fields=[
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("turn_number", models.PositiveIntegerField()),
                ("key", models.CharField(max_length=50)),
                ("tool", models.CharField(max_length=200)),
                ("arguments", builder.fields.JsonText()),
                (
                    "id",
                    models.CharField(
                        default=runtime.models.actions.new_id,
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("labels", builder.fields.JsonText(help_text="For each argument, its name in words.")),
                (
                    "kind",
                    models.CharField(
                        choices=[("user", "User"), ("staff", "Staff")], max_length=10, verbose_name="decided by"
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("expired", "Expired"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("expires_at", models.DateTimeField(verbose_name="expires")),
                ("decided_by", models.CharField(blank=True, max_length=250)),
                ("decided_at", models.DateTimeField(null=True)),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="builder.workspace",
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="runtime.conversation",
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
        migrations.CreateModel(
            name="Feedback",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("turn_number", models.PositiveIntegerField()),
                ("rating", models.CharField(choices=[("up", "Good answer"), ("down", "Bad answer")], max_length=4)),
                ("comment", models.TextField(blank=True)),
                ("handled_by", models.CharField(blank=True, help_text="Who dealt with a bad answer.", max_length=250)),
                ("handled_at", models.DateTimeField(null=True)),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="feedback",
                        to="runtime.conversation",
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="builder.workspace",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "feedback",
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="FollowUp",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("turn_number", models.PositiveIntegerField()),
                (
                    "status",
                    models.CharField(choices=[("open", "Open"), ("done", "Done")], default="open", max_length=10),
                ),
                ("name", models.TextField(blank=True)),
                (
                    "contact",
                    models.TextField(blank=True, help_text="An email address or a phone number, as the user gave it."),
                ),
                ("summary", models.TextField(blank=True)),
                ("note", models.TextField(blank=True, help_text="What staff did about it.")),
                ("closed_by", models.CharField(blank=True, max_length=250)),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="follow_ups",
                        to="runtime.conversation",
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="builder.workspace",
                    ),
                ),
            ],
            options={
                "verbose_name": "follow-up",
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Intent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                (
                    "name",
                    models.SlugField(
                        db_index=False, help_text="What your software asks for, such as order-status.", max_length=100
                    ),
                ),
                (
                    "environment",
                    models.CharField(
                        choices=[("production", "Production"), ("test", "Test")], default="production", max_length=20
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="intents", to="builder.agent"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="builder.workspace",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Recipient",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("address", models.CharField(help_text="An email address, or the URL of a webhook.", max_length=1000)),
                ("events", models.JSONField(default=list)),
                ("sealed_secret", models.TextField(blank=True, editable=False)),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="builder.workspace",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "recipients of notices",
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                (
                    "id",
                    models.CharField(
                        default=runtime.models.actions.new_id,
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("event", models.CharField(max_length=50)),
                ("once", models.CharField(max_length=200, null=True)),
                ("subject", models.CharField(max_length=300)),
                ("text", models.TextField(blank=True)),
                ("data", builder.fields.JsonText(default=dict)),
                (
                    "status",
                    models.CharField(
                        choices=[("waiting", "Waiting"), ("delivered", "Delivered"), ("failed", "Failed")],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "due_at",
                    models.DateTimeField(default=django.utils.timezone.now, null=True, verbose_name="next attempt"),
                ),
                ("error", models.TextField(blank=True, help_text="Why the last attempt failed.")),
                (
                    "conversation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="runtime.conversation",
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="builder.workspace",
                    ),
                ),
                (
                    "recipient",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notices",
                        to="runtime.recipient",
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
        migrations.CreateModel(
            name="Remembered",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "environment",
                    models.CharField(choices=[("production", "Production"), ("test", "Test")], max_length=20),
                ),
                (
                    "channel",
                    models.CharField(
                        choices=[
                            ("member", "Member"),
                            ("visitor", "Visitor"),
                            ("key", "API"),
                            ("terminal", "Terminal"),
                        ],
                        max_length=10,
                    ),
                ),
                ("user", models.CharField(max_length=200)),
                ("name", models.CharField(max_length=200)),
                ("value", builder.fields.JsonText(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="builder.agent",
                    ),
                ),
            ],
            options={
                "verbose_name": "memory",
                "verbose_name_plural": "memories",
            },
        ),
        migrations.CreateModel(
            name="RequestCount",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("who", models.CharField(max_length=250)),
                ("slot", models.BigIntegerField(help_text="When those seconds began, in Unix time.")),
                ("writer", models.IntegerField(default=0)),
                ("requests", models.BigIntegerField(db_default=0)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("who", "slot", "writer"), name="one_request_count")],
            },
        ),
        migrations.CreateModel(
            name="SideEffect",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("turn_number", models.PositiveIntegerField()),
                ("key", models.CharField(max_length=50)),
                ("tool", models.CharField(max_length=200)),
                ("arguments", builder.fields.JsonText()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("started", "Started"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("unknown", "Unknown"),
                        ],
                        default="started",
                        max_length=10,
                    ),
                ),
                ("idempotency_key", models.CharField(max_length=120)),
                ("result", models.TextField(blank=True)),
                (
                    "checked_by",
                    models.CharField(blank=True, help_text="Who found out an unknown outcome.", max_length=250),
                ),
                ("checked_at", models.DateTimeField(null=True)),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="runtime.conversation",
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="builder.workspace",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Spending",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("agent", models.BigIntegerField(help_text="Its id. What it spent stays spent when it is deleted.")),
                ("channel", models.CharField(max_length=10)),
                ("user", models.CharField(max_length=200)),
                ("day", models.DateField()),
                ("writer", models.IntegerField(default=0)),
                ("tokens", models.BigIntegerField(db_default=0)),
                ("dollars", models.FloatField(db_default=0)),
                (
                    "workspace",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="builder.workspace",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Stretch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("first_turn", models.PositiveIntegerField()),
                ("words", models.TextField(help_text="A line for each turn.")),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="stretches", to="runtime.conversation"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Takeover",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("turn_number", models.PositiveIntegerField(help_text="The turn with which it began.")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("active", "Active"),
                            ("ended", "Ended"),
                            ("unanswered", "Unanswered"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("taken_by", models.CharField(blank=True, max_length=250)),
                (
                    "expires_at",
                    models.DateTimeField(help_text="Null once it has ended.", null=True, verbose_name="expires"),
                ),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="takeovers", to="runtime.conversation"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="builder.workspace",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("environment", models.CharField(max_length=20)),
                ("hour", models.DateTimeField()),
                (
                    "canary",
                    models.BigIntegerField(
                        default=0, help_text="The id of the canary that ran at the time, on either side."
                    ),
                ),
                ("writer", models.IntegerField(default=0)),
                ("conversations", models.BigIntegerField(db_default=0)),
                ("turns", models.BigIntegerField(db_default=0)),
                ("failures", models.BigIntegerField(db_default=0)),
                ("tokens", models.BigIntegerField(db_default=0)),
                (
                    "cost",
                    models.FloatField(db_default=0, help_text="In US dollars, of the calls whose price is known."),
                ),
                ("unpriced_tokens", models.BigIntegerField(db_default=0)),
                ("milliseconds", models.BigIntegerField(db_default=0)),
                ("within_1s", models.BigIntegerField(db_default=0)),
                ("within_2s", models.BigIntegerField(db_default=0)),
                ("within_5s", models.BigIntegerField(db_default=0)),
                ("within_10s", models.BigIntegerField(db_default=0)),
                ("within_20s", models.BigIntegerField(db_default=0)),
                ("within_60s", models.BigIntegerField(db_default=0)),
                ("thumbs_up", models.BigIntegerField(db_default=0)),
                ("thumbs_down", models.BigIntegerField(db_default=0)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="builder.agent",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="builder.version",
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="builder.workspace",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Turn",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("status", models.CharField(max_length=20)),
                ("data", models.TextField(help_text="A TurnRecord.")),
                ("idempotency_key", models.CharField(help_text="Its hash.", max_length=64, null=True)),
                (
                    "request_digest",
                    models.CharField(blank=True, help_text="Tells a repeat from a reuse of the key.", max_length=64),
                ),
                (
                    "request",
                    models.TextField(
                        blank=True, help_text="What was sent, sealed if it may be secret. Kept while it runs."
                    ),
                ),
                ("journal", models.TextField(blank=True, help_text="What it has done so far. Kept while it runs.")),
                (
                    "epoch",
                    models.PositiveIntegerField(
                        default=0, help_text="Raised by each claim. Every write depends on it."
                    ),
                ),
                ("crashes", models.PositiveIntegerField(db_default=0, help_text="How often its lease lapsed.")),
                (
                    "lease_until",
                    models.FloatField(
                        help_text="Unix time. Null while it waits for approval, and once it has finished.", null=True
                    ),
                ),
                ("stop_requested", models.BooleanField(default=False)),
                ("relay", models.TextField(help_text="Its events, while another process follows it.", null=True)),
                (
                    "restored",
                    models.BooleanField(
                        db_default=False, help_text="It was unfinished in a backup, and may have gone on."
                    ),
                ),
                ("exchange", models.TextField(help_text="What later turns show the model of it.", null=True)),
                ("expressions", models.TextField(default="[]")),
                ("trace", models.BinaryField(default=b"", help_text="See `runtime.engine.traces`.")),
                ("tokens", models.PositiveBigIntegerField(default=0)),
                ("created_at", models.DateTimeField()),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="turns",
                        to="runtime.conversation",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="builder.version",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["agent", "channel", "user"], name="runtime_con_agent_i_972e0c_idx"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("intent__isnull", False)),
                fields=["workspace", "intent", "user", "id"],
                name="managed",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                fields=["workspace", "updated_at", "id", "agent", "channel", "environment"], name="by_activity"
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["workspace", "id", "agent", "channel", "environment"], name="by_start"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["workspace", "user", "id"], name="by_user"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("turns_indexed__lt", models.F("turns_finished"))), fields=["id"], name="to_index"
            ),
        ),
        migrations.AddConstraint(
            model_name="conversation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("intent__isnull", False), models.Q(("status", "ended"), _negated=True)),
                fields=("workspace", "intent", "user"),
                name="one_managed_conversation",
            ),
        ),
        migrations.AddIndex(
            model_name="completion",
            index=models.Index(fields=["digest", "id"], name="completion_digests"),
        ),
        migrations.AddIndex(
            model_name="completion",
            index=models.Index(
                condition=models.Q(("head__isnull", False)), fields=["head", "id"], name="completion_heads"
            ),
        ),
        migrations.AddIndex(
            model_name="approval",
            index=models.Index(
                condition=models.Q(("status", "pending")), fields=["expires_at"], name="pending_approvals"
            ),
        ),
        migrations.AddConstraint(
            model_name="approval",
            constraint=models.UniqueConstraint(fields=("conversation", "turn_number", "key"), name="one_approval"),
        ),
        migrations.AddIndex(
            model_name="feedback",
            index=models.Index(fields=["workspace", "rating", "handled_at"], name="feedback_to_handle"),
        ),
        migrations.AddConstraint(
            model_name="feedback",
            constraint=models.UniqueConstraint(fields=("conversation", "turn_number"), name="one_feedback"),
        ),
        migrations.AddConstraint(
            model_name="followup",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "open")), fields=("conversation",), name="one_follow_up"
            ),
        ),
        migrations.AddConstraint(
            model_name="intent",
            constraint=models.UniqueConstraint(fields=("workspace", "name"), name="one_intent_name"),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="due_notices"),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(fields=["recipient", "due_at"], name="notices_by_recipient"),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(condition=models.Q(("error__gt", "")), fields=["workspace"], name="undelivered_notices"),
        ),
        migrations.AddConstraint(
            model_name="notice",
            constraint=models.UniqueConstraint(fields=("recipient", "event", "once"), name="one_notice"),
        ),
        migrations.AddConstraint(
            model_name="remembered",
            constraint=models.UniqueConstraint(
                fields=("agent", "environment", "channel", "user", "name"), name="one_remembered"
            ),
        ),
        migrations.AddIndex(
            model_name="sideeffect",
            index=models.Index(
                condition=models.Q(("status", "unknown")), fields=["workspace"], name="unknown_outcomes"
            ),
        ),
        migrations.AddConstraint(
            model_name="sideeffect",
            constraint=models.UniqueConstraint(fields=("conversation", "turn_number", "key"), name="one_side_effect"),
        ),
        migrations.AddConstraint(
            model_name="spending",
            constraint=models.UniqueConstraint(
                fields=("workspace", "channel", "user", "agent", "day", "writer"), name="one_spending"
            ),
        ),
        migrations.AddIndex(
            model_name="takeover",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False)), fields=["expires_at"], name="open_takeovers"
            ),
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(fields=["workspace", "hour"], name="runtime_tal_workspa_2f1368_idx"),
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(fields=["agent", "hour"], name="runtime_tal_agent_i_7b4639_idx"),
        ),
        migrations.AddConstraint(
            model_name="tally",
            constraint=models.UniqueConstraint(
                fields=("version", "environment", "hour", "canary", "writer"), name="one_tally"
            ),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(
                condition=models.Q(("lease_until__isnull", False)), fields=["lease_until"], name="leases"
            ),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(condition=models.Q(("status", "failed")), fields=["conversation"], name="failed_turns"),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(fields=["version", "conversation"], name="turns_by_version"),
        ),
        migrations.AddConstraint(
            model_name="turn",
            constraint=models.UniqueConstraint(fields=("conversation", "number"), name="one_turn_number"),
        ),
        migrations.AddConstraint(
            model_name="turn",
            constraint=models.UniqueConstraint(
                condition=models.Q(("idempotency_key__isnull", False)),
                fields=("conversation", "idempotency_key"),
                name="one_idempotency_key",
            ),
        ),
    ]
