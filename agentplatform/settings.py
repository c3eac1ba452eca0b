"""Django's settings. Operators set the environment variables in docs/operations.md, not this file."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
from django.core.exceptions import ImproperlyConfigured

from agentplatform import databases, logs, storages
from agentplatform.admin_menu import UNFOLD as UNFOLD
from agentplatform.home import open_home, secret_keys
from agentplatform.mail import mailers
from agentplatform.signin_settings import *  # noqa: F403
from builder import limits

django_stubs_ext.monkeypatch()

PACKAGE = Path(__file__).parent
HOME = open_home()
SECRET_KEY, *SECRET_KEY_FALLBACKS = secret_keys(HOME)
DEBUG = False

# Addresses. Without AGENTPLATFORM_URL, links point to where `serve` last listened.
ADDRESS_FILE = HOME / "address"
CONFIGURED_URL = os.environ.get("AGENTPLATFORM_URL", "").strip().rstrip("/")
PUBLIC_URL = CONFIGURED_URL or (ADDRESS_FILE.read_text() if ADDRESS_FILE.exists() else "http://127.0.0.1:8000")
public = urlsplit(PUBLIC_URL)
if public.scheme not in ("http", "https") or not public.hostname:
    raise ImproperlyConfigured(f"AGENTPLATFORM_URL must look like https://agents.example.com, not {PUBLIC_URL}.")
PREFIX = public.path
FORCE_SCRIPT_NAME = PREFIX or None
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    public.hostname,
    *os.environ.get("AGENTPLATFORM_HOSTS", "").split(","),
]
CSRF_TRUSTED_ORIGINS = [f"{public.scheme}://{public.netloc}"]
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "agentplatform_session", "agentplatform_csrf"
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = f"{PREFIX}/"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = public.scheme == "https"
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.REQUEST_BYTES
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"

INSTALLED_APPS = [
    "agentplatform",
    "runtime",
    "runtime.knowledge",
    "builder",
    "unfold",
    "django.contrib.admin.apps.SimpleAdminConfig",  # The URLs load the admin, so commands and the worker never do.
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "agentplatform.middleware.known_host",
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "builder.audit.middleware.recording_changes",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "agentplatform.middleware.content_security_policy",
]
ROOT_URLCONF = "agentplatform.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE / "templates" if (PACKAGE / "templates").is_dir() else PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = f"{PREFIX}/static/"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
TIME_ZONE = "UTC"
USE_I18N = False

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES = {"default": databases.configured(HOME)}
STORAGES = {
    "default": storages.configured(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

WORKER_APP = "agentplatform.celery.app"  # Loaded on first use: most commands send no task.
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
CELERY_BROKER_URL = os.environ.get("REDIS_URL") or "filesystem://localhost"
if not os.environ.get("REDIS_URL"):
    CELERY_BROKER_TRANSPORT = "agentplatform.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"folder": str(HOME / "broker")}
elif not CELERY_BROKER_URL.startswith(("redis://", "rediss://")):
    raise ImproperlyConfigured("REDIS_URL must look like redis://host:6379/0.")
else:
    CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2, "socket_timeout": 5, "max_retries": 0}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    CELERY_DB_REUSE_MAX = 10_000  # Each new connection reads the whole schema, which costs more than most tasks do.
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None

MAILERS = mailers(os.environ.get("EMAIL_URL", ""))
SILENCED_SYSTEM_CHECKS = ["mail.W001"]  # Having no mail server is fine.
DEFAULT_FROM_EMAIL = os.environ.get("EMAIL_FROM") or f"agentplatform@{public.hostname}"

EMBEDDING_MODEL = os.environ.get("AGENTPLATFORM_EMBEDDING_MODEL") or "ibm-granite/granite-embedding-107m-multilingual"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["builder.api.authentication.CallerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["builder.api.authentication.HasRole"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["builder.api.parsers.JsonParser"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "builder.api.parsers.AnyAccept",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_PAGINATION_CLASS": "builder.api.pages.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "builder.api.errors.render",
    "PAGE_SIZE": 50,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "agentplatform",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "DESCRIPTION": "Build agents and talk to them. `agentplatform key create` prints a key for the Authorize button.",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVERS": [{"url": PREFIX or "/"}],
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "POSTPROCESSING_HOOKS": [
        "runtime.channels.schema.add_turn_endpoints",
        "builder.api.schema.add_errors",
        "builder.api.schema.allow_overlap",
    ],
    "APPEND_COMPONENTS": {"securitySchemes": {"apiKey": {"type": "http", "scheme": "bearer"}}},
    "TAGS": [{"name": "managed"}, {"name": "conversations"}, {"name": "agents"}],
}

LOGGING = logs.configured()
METRICS_TOKEN = os.environ.get("AGENTPLATFORM_METRICS_TOKEN", "").strip()
