import django.db.models.deletion
from django.db import migrations, models

import runtime.models.actions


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
                ("managed", models.BooleanField(default=False)),
                (
                    "status",
                    models.CharField(choices=[("open", "Open"), ("ended", "Ended")], default="open", max_length=10),
                ),
                ("title", models.CharField(blank=True, help_text="The start of the first message.", max_length=100)),
                ("state", models.TextField(default="{}")),
                ("turns_taken", models.PositiveIntegerField(default=0)),
                (
                    "turns_finished",
                    models.PositiveIntegerField(default=0, help_text="So also the number of the turn that may run."),
                ),
                ("updated_at", models.DateTimeField(auto_now=True, verbose_name="last active")),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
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
            name="Approval",
            fields=[
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("turn_number", models.PositiveIntegerField()),
                ("key", models.CharField(max_length=50)),
                ("tool", models.CharField(max_length=200)),
                ("arguments", models.JSONField()),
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
                ("labels", models.JSONField(help_text="For each argument, its name in words.")),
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
                ("value", models.JSONField(null=True)),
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
            name="SideEffect",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("turn_number", models.PositiveIntegerField()),
                ("key", models.CharField(max_length=50)),
                ("tool", models.CharField(max_length=200)),
                ("arguments", models.JSONField()),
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
                ("exchange", models.TextField(help_text="What later turns show the model of it.", null=True)),
                ("expressions", models.TextField(default="[]")),
                (
                    "log",
                    models.TextField(blank=True, help_text="The model's requests and responses, if a task logs them."),
                ),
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
        migrations.CreateModel(
            name="VisitorUsage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                ("tokens", models.PositiveBigIntegerField(default=0)),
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
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["agent", "channel", "user"], name="runtime_con_agent_i_972e0c_idx"),
        ),
        migrations.AddConstraint(
            model_name="conversation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("managed", True), ("status", "open")),
                fields=("agent", "user"),
                name="one_managed_conversation",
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
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(
                condition=models.Q(("lease_until__isnull", False)), fields=["lease_until"], name="leases"
            ),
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
        migrations.AddConstraint(
            model_name="visitorusage",
            constraint=models.UniqueConstraint(fields=("agent", "day"), name="one_visitor_usage"),
        ),
    ]
