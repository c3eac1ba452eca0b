import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import builder.fields
import builder.models.credentials
import builder.models.services


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Agent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("name", models.CharField(max_length=200)),
                ("slug", models.SlugField(max_length=70)),
                ("config", builder.fields.JsonText(default=dict, help_text="The rest of its profile.")),
                ("shipped", models.BooleanField(default=False, editable=False)),
                ("archived_at", models.DateTimeField(editable=False, null=True, verbose_name="archived")),
            ],
            options={
                "ordering": ["name", "id"],
            },
        ),
        migrations.CreateModel(
            name="CacheEntry",
            fields=[
                ("cache_key", models.CharField(max_length=255, primary_key=True, serialize=False)),
                ("value", models.TextField()),
                ("expires", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Setting",
            fields=[
                ("name", models.CharField(max_length=50, primary_key=True, serialize=False)),
                ("value", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Workspace",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                (
                    "slug",
                    models.SlugField(
                        help_text="Its name in links and for the command line's --workspace.", unique=True
                    ),
                ),
                (
                    "budgets",
                    models.TextField(default="{}", editable=False, help_text="A Budgets spec, which every turn reads."),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                (
                    "request_id",
                    models.CharField(help_text="The same request never makes two jobs.", max_length=100, unique=True),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("running", "Running"), ("done", "Done"), ("failed", "Failed")],
                        default="running",
                        max_length=10,
                    ),
                ),
                ("stages", models.JSONField(default=list)),
                ("stages_done", models.PositiveSmallIntegerField(default=0)),
                ("caller", models.JSONField()),
                (
                    "environment",
                    models.CharField(choices=[("production", "Production"), ("test", "Test")], max_length=20),
                ),
                (
                    "spec",
                    builder.fields.JsonText(
                        help_text="What to build, test or deploy. Kept if a test stopped it.", null=True
                    ),
                ),
                (
                    "connection",
                    models.JSONField(help_text="A connection to make for it, with the key sealed.", null=True),
                ),
                ("sealed_secrets", models.JSONField(default=dict, help_text="Secrets that an import found, by name.")),
                ("always_new", models.BooleanField(default=False, help_text="If the slug is taken, take another.")),
                ("terms", models.JSONField(default=dict, help_text="See `releasing.Terms`.")),
                (
                    "claimed_at",
                    models.DateTimeField(help_text="Renewed by the process that runs its tests.", null=True),
                ),
                ("results", models.TextField(default="[]", help_text="Of its tests. See `testing.Result`.")),
                ("warnings", models.JSONField(default=list)),
                ("error", models.TextField(blank=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "agent",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="builder.agent"
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.AddField(
            model_name="agent",
            name="staged_by",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="builder.job",
            ),
        ),
        migrations.CreateModel(
            name="Evaluation",
            fields=[],
            options={
                "verbose_name": "test run",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("builder.job",),
        ),
        migrations.CreateModel(
            name="Package",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                (
                    "position",
                    models.PositiveIntegerField(default=0, help_text="Packages run from the lowest to the highest."),
                ),
                (
                    "name",
                    models.CharField(blank=True, help_text="Only for you, to tell packages apart.", max_length=200),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="packages",
                        to="builder.agent",
                    ),
                ),
                (
                    "staged_by",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="builder.job",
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
                "ordering": ["position", "id"],
            },
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                (
                    "position",
                    models.PositiveIntegerField(default=0, help_text="Steps run from the lowest to the highest."),
                ),
                ("type", models.CharField(editable=False, max_length=20)),
                ("name", models.CharField(blank=True, max_length=200)),
                ("config", builder.fields.JsonText(default=dict, help_text="The rest of its spec.")),
                (
                    "package",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="builder.package",
                    ),
                ),
                (
                    "staged_by",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="builder.job",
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
                "ordering": ["position", "id"],
            },
        ),
        migrations.CreateModel(
            name="Flow",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("builder.step",),
        ),
        migrations.CreateModel(
            name="HttpCallSet",
            fields=[],
            options={
                "verbose_name": "HTTP call set",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("builder.step",),
        ),
        migrations.CreateModel(
            name="LangChainTask",
            fields=[],
            options={
                "verbose_name": "LangChain task",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("builder.step",),
        ),
        migrations.CreateModel(
            name="OutputSet",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("builder.step",),
        ),
        migrations.CreateModel(
            name="Parser",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("builder.step",),
        ),
        migrations.CreateModel(
            name="PropertySet",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("builder.step",),
        ),
        migrations.CreateModel(
            name="RuleSet",
            fields=[],
            options={
                "verbose_name": "behavior rule set",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("builder.step",),
        ),
        migrations.CreateModel(
            name="Version",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("number", models.PositiveIntegerField(help_text="0 for a draft that the playground runs.")),
                ("data", builder.fields.JsonText()),
                (
                    "connections",
                    models.JSONField(default=list, help_text="The names it uses; an empty one means the default."),
                ),
                ("author", models.CharField(max_length=200)),
                ("note", models.CharField(blank=True, default="", max_length=500)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="versions", to="builder.agent"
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
        migrations.AddField(
            model_name="job",
            name="version",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="builder.version"
            ),
        ),
        migrations.CreateModel(
            name="Deployment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                (
                    "environment",
                    models.CharField(
                        choices=[("production", "Production"), ("test", "Test")], default="production", max_length=20
                    ),
                ),
                ("deployed_at", models.DateTimeField(auto_now=True, verbose_name="deployed")),
                (
                    "earlier",
                    models.JSONField(
                        default=list, help_text="The ids of the versions that it served before, oldest first."
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="deployments", to="builder.agent"
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="deployments", to="builder.version"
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
                "ordering": ["-deployed_at"],
            },
        ),
        migrations.CreateModel(
            name="ToolService",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("sealed_key", models.TextField(blank=True, editable=False)),
                (
                    "origin",
                    models.CharField(editable=False, help_text="The only origin that gets the key.", max_length=500),
                ),
                (
                    "name",
                    models.CharField(
                        choices=builder.models.services.service_choices, max_length=50, verbose_name="service"
                    ),
                ),
                (
                    "base_url",
                    models.CharField(
                        blank=True,
                        help_text="SearXNG needs one, such as https://search.example.com. Leave it empty for a service's own address.",
                        max_length=500,
                        verbose_name="address",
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
                "verbose_name": "search or weather service",
                "verbose_name_plural": "search and weather services",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Secret",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("name", models.SlugField(help_text="Agents name the secret by this.", max_length=100)),
                ("sealed_value", models.TextField(editable=False)),
                ("updated_at", models.DateTimeField(auto_now=True, verbose_name="changed")),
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
            name="PrivateOrigin",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("origin", models.CharField(max_length=500)),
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
                "verbose_name": "private address",
                "verbose_name_plural": "private addresses",
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("viewer", "Viewer"),
                            ("operator", "Operator"),
                            ("builder", "Builder"),
                            ("owner", "Owner"),
                        ],
                        default="builder",
                        max_length=10,
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="memberships", to="builder.workspace"
                    ),
                ),
            ],
            options={
                "verbose_name": "member",
            },
        ),
        migrations.AddField(
            model_name="job",
            name="workspace",
            field=models.ForeignKey(
                editable=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="builder.workspace"
            ),
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                (
                    "name",
                    models.CharField(
                        blank=True,
                        help_text="Who it is for, to recognise it later.",
                        max_length=200,
                        verbose_name="for",
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("viewer", "Viewer"),
                            ("operator", "Operator"),
                            ("builder", "Builder"),
                            ("owner", "Owner"),
                        ],
                        default="viewer",
                        max_length=10,
                    ),
                ),
                ("expires_at", models.DateTimeField(editable=False, verbose_name="expires")),
                (
                    "created_by",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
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
            name="Connection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("sealed_key", models.TextField(blank=True, editable=False)),
                (
                    "origin",
                    models.CharField(editable=False, help_text="The only origin that gets the key.", max_length=500),
                ),
                ("name", models.SlugField(help_text="Agents name the connection by this.", max_length=100)),
                ("provider", models.CharField(choices=builder.models.credentials.provider_choices, max_length=50)),
                (
                    "base_url",
                    models.CharField(
                        blank=True,
                        help_text="Such as http://localhost:8080/v1. Leave it empty for a provider's own service.",
                        max_length=500,
                        verbose_name="address",
                    ),
                ),
                (
                    "model",
                    models.CharField(
                        blank=True,
                        help_text="For agents that name no model.",
                        max_length=200,
                        verbose_name="default model",
                    ),
                ),
                (
                    "options",
                    models.JSONField(blank=True, default=dict, help_text="The settings that only this provider has."),
                ),
                (
                    "is_default",
                    models.BooleanField(
                        default=False, help_text="For agents that name no connection.", verbose_name="default"
                    ),
                ),
                (
                    "input_price",
                    models.FloatField(
                        blank=True,
                        help_text="In US dollars for a million tokens. Empty: the list price, if the model has a known one.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100000),
                        ],
                    ),
                ),
                (
                    "output_price",
                    models.FloatField(
                        blank=True,
                        help_text="Likewise. Give both, or neither.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100000),
                        ],
                    ),
                ),
                (
                    "staged_by",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="builder.job",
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
            name="Canary",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("percent", models.PositiveSmallIntegerField()),
                ("ended_at", models.DateTimeField(null=True)),
                ("outcome", models.CharField(blank=True, help_text="How it ended.", max_length=500)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="canaries", to="builder.agent"
                    ),
                ),
                (
                    "deployment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="builder.deployment"
                    ),
                ),
                (
                    "against",
                    models.ForeignKey(
                        help_text="The live version.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="builder.version",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="builder.version"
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
                "verbose_name_plural": "canaries",
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("actor", models.CharField(max_length=250, verbose_name="who")),
                (
                    "actor_id",
                    models.CharField(
                        help_text="Such as member:3 or key:12. Names can change; this stays.", max_length=100
                    ),
                ),
                (
                    "interface",
                    models.CharField(
                        choices=[
                            ("admin", "Admin"),
                            ("api", "API"),
                            ("command", "Command line"),
                            ("wizard", "Wizard"),
                            ("system", "System"),
                        ],
                        max_length=10,
                        verbose_name="through",
                    ),
                ),
                ("address", models.CharField(blank=True, max_length=45, verbose_name="IP address")),
                ("action", models.CharField(max_length=100)),
                ("kind", models.CharField(blank=True, help_text="What the subject is, such as agent.", max_length=100)),
                ("subject", models.CharField(max_length=250)),
                ("detail", models.CharField(blank=True, max_length=2000)),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="builder.workspace",
                    ),
                ),
            ],
            options={
                "verbose_name": "audit entry",
                "verbose_name_plural": "audit log entries",
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                (
                    "name",
                    models.CharField(blank=True, help_text="What it is for, to recognise it later.", max_length=200),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("chat", "Chat"),
                            ("viewer", "Viewer"),
                            ("operator", "Operator"),
                            ("builder", "Builder"),
                            ("owner", "Owner"),
                        ],
                        default="builder",
                        max_length=10,
                    ),
                ),
                ("prefix", models.CharField(editable=False, max_length=12, verbose_name="starts with")),
                (
                    "expires_at",
                    models.DateTimeField(blank=True, help_text="Empty: never.", null=True, verbose_name="expires"),
                ),
                (
                    "requests_per_minute",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Past this, the key's requests get the status 429. Empty: no limit.",
                        null=True,
                    ),
                ),
                ("last_used_at", models.DateTimeField(editable=False, null=True, verbose_name="last used")),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        help_text="If set, the key can only chat, and only with this agent.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="builder.agent",
                    ),
                ),
                (
                    "created_by",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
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
                "verbose_name": "API key",
                "ordering": ["-id"],
            },
        ),
        migrations.AddField(
            model_name="agent",
            name="workspace",
            field=models.ForeignKey(
                editable=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="builder.workspace"
            ),
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(
                condition=models.Q(("number__gt", 0)), fields=("agent", "number"), name="one_version_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="toolservice",
            constraint=models.UniqueConstraint(fields=("workspace", "name"), name="one_tool_service"),
        ),
        migrations.AddConstraint(
            model_name="secret",
            constraint=models.UniqueConstraint(fields=("workspace", "name"), name="one_secret_name"),
        ),
        migrations.AddConstraint(
            model_name="privateorigin",
            constraint=models.UniqueConstraint(fields=("workspace", "origin"), name="one_private_origin"),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("workspace", "user"), name="one_membership"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(condition=models.Q(("status", "running")), fields=["updated_at"], name="running_jobs"),
        ),
        migrations.AddConstraint(
            model_name="deployment",
            constraint=models.UniqueConstraint(fields=("agent", "environment"), name="one_deployment"),
        ),
        migrations.AddConstraint(
            model_name="connection",
            constraint=models.UniqueConstraint(fields=("workspace", "name"), name="one_connection_name"),
        ),
        migrations.AddConstraint(
            model_name="canary",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)), fields=("agent",), name="one_canary"
            ),
        ),
        migrations.AddIndex(
            model_name="agent",
            index=models.Index(fields=["workspace", "name"], name="builder_age_workspa_96f265_idx"),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.UniqueConstraint(fields=("workspace", "slug"), name="one_agent_slug"),
        ),
    ]
