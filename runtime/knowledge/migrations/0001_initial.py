import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("builder", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Piece",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(db_index=True, default="", max_length=100)),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("holder", models.CharField(blank=True, editable=False, max_length=32)),
                ("held_until", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("interruptions", models.PositiveSmallIntegerField(default=0, editable=False)),
                ("error", models.TextField(blank=True, editable=False)),
                (
                    "key",
                    models.CharField(
                        help_text="The hash of its name, path or address. The same key replaces it.", max_length=64
                    ),
                ),
                ("title", models.CharField(max_length=500)),
                ("url", models.TextField(blank=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("reading", "Reading"),
                            ("embedding", "Embedding"),
                            ("ready", "Ready"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("progress", models.PositiveSmallIntegerField(default=0, help_text="From 0 to 100.")),
                ("note", models.TextField(blank=True, help_text="What may be missing or wrong in its text.")),
                (
                    "passage_count",
                    models.PositiveIntegerField(
                        default=0, help_text="Those that search finds.", verbose_name="passages"
                    ),
                ),
                (
                    "epoch",
                    models.PositiveIntegerField(
                        default=0, help_text="The one in which all its passages were embedded."
                    ),
                ),
                (
                    "end_user",
                    models.CharField(blank=True, help_text="The reference of the one whom it quotes.", max_length=12),
                ),
                ("indexed_at", models.DateTimeField(null=True, verbose_name="indexed")),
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
            name="Edition",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_live", models.BooleanField(default=False)),
                (
                    "kept_until",
                    models.DateTimeField(help_text="Set while it is being stored, and has no document yet.", null=True),
                ),
                ("name", models.TextField(help_text="Its ending, or else the content type, says how to read it.")),
                (
                    "file",
                    models.FileField(blank=True, default="", help_text="Kept until it has been read.", upload_to=""),
                ),
                ("content_type", models.TextField(blank=True)),
                ("digest", models.CharField(max_length=64)),
                (
                    "text_digest",
                    models.CharField(blank=True, help_text="Set once it is split into passages.", max_length=64),
                ),
                ("title", models.CharField(blank=True, max_length=500)),
                ("note", models.TextField(blank=True)),
                (
                    "document",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="editions",
                        to="knowledge.document",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="KnowledgeBase",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("name", models.SlugField(help_text="Agents name the base by this.", max_length=100)),
                (
                    "connection",
                    models.SlugField(
                        blank=True,
                        help_text="Whose embeddings to use. Empty: a local model, which needs no key.",
                        max_length=100,
                    ),
                ),
                (
                    "model",
                    models.CharField(
                        blank=True,
                        help_text='With a connection, such as text-embedding-3-small. Empty: the local default. "none": search by keywords alone. A change indexes everything again.',
                        max_length=200,
                        verbose_name="embedding model",
                    ),
                ),
                (
                    "served_at",
                    models.CharField(
                        blank=True, editable=False, help_text="Where its vectors came from.", max_length=500
                    ),
                ),
                ("dimensions", models.PositiveIntegerField(default=0, editable=False)),
                (
                    "epoch",
                    models.PositiveIntegerField(
                        default=1, editable=False, help_text="Only vectors of this epoch count."
                    ),
                ),
                (
                    "revision",
                    models.PositiveBigIntegerField(
                        default=0, editable=False, help_text="Rises when search must look again."
                    ),
                ),
                (
                    "notice",
                    models.TextField(
                        blank=True, editable=False, help_text="Why passages cannot be embedded, if they cannot."
                    ),
                ),
                (
                    "catch_up_at",
                    models.DateTimeField(editable=False, help_text="When to embed what lacks a vector.", null=True),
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
        migrations.AddField(
            model_name="document",
            name="base",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="documents", to="knowledge.knowledgebase"
            ),
        ),
        migrations.CreateModel(
            name="Passage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("epoch", models.PositiveIntegerField(default=0, help_text="The base's, when the vector was made.")),
                (
                    "repeated",
                    models.PositiveIntegerField(
                        help_text="How many characters at its start an earlier passage has too."
                    ),
                ),
                ("text", models.TextField()),
                ("terms", models.BinaryField()),
                ("vector", models.BinaryField(default=b"")),
                (
                    "edition",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="passages",
                        to="knowledge.edition",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("holder", models.CharField(blank=True, editable=False, max_length=32)),
                ("held_until", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("interruptions", models.PositiveSmallIntegerField(default=0, editable=False)),
                ("error", models.TextField(blank=True, editable=False)),
                (
                    "kind",
                    models.CharField(choices=[("page", "Page"), ("site", "Site"), ("folder", "Folder")], max_length=10),
                ),
                ("address", models.TextField()),
                (
                    "refresh_hours",
                    models.PositiveIntegerField(default=0, help_text="How often it is read again. 0: only on request."),
                ),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now, editable=False, null=True)),
                ("listed_at", models.DateTimeField(editable=False, null=True)),
                ("note", models.TextField(blank=True, editable=False)),
                (
                    "base",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sources",
                        to="knowledge.knowledgebase",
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
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="document",
            name="sources",
            field=models.ManyToManyField(
                help_text="Those that have it.", related_name="documents", to="knowledge.source"
            ),
        ),
        migrations.AddConstraint(
            model_name="knowledgebase",
            constraint=models.UniqueConstraint(fields=("workspace", "name"), name="one_knowledge_base_name"),
        ),
        migrations.AddIndex(
            model_name="passage",
            index=models.Index(fields=["edition", "epoch"], name="knowledge_p_edition_491826_idx"),
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=models.UniqueConstraint(fields=("base", "kind", "address"), name="one_source"),
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(fields=["status", "base", "held_until"], name="knowledge_d_status_91bd43_idx"),
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(fields=("base", "key"), name="one_document_key"),
        ),
    ]
