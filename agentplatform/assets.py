"""The apps' static files. They pass Django by, whose middleware would take several threads for each."""

from pathlib import Path
from wsgiref.headers import Headers

from django.apps import apps
from django.conf import settings
from servestatic import ServeStaticASGI


def forbid_sniffing(headers: Headers, path: str, url: str) -> None:
    headers["X-Content-Type-Options"] = "nosniff"


def static_files() -> ServeStaticASGI:
    """As in Django, an earlier app's file hides a later one's. Some installers link each file to their cache."""
    files = ServeStaticASGI(None, add_headers_function=forbid_sniffing, allow_unsafe_symlinks=True)
    for app in reversed(list(apps.get_app_configs())):
        if (folder := Path(app.path, "static")).is_dir():
            files.add_files(folder, settings.STATIC_URL)
    return files
