import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import CommandParser
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from agentplatform.management.base import PlatformCommand, add_workspace_option, operator_in
from builder.caller import Caller
from builder.errors import PlatformError
from runtime.knowledge import documents, search, sources
from runtime.knowledge.models import Document, KnowledgeBase, Source
lazy from runtime.knowledge import indexing


class Command(PlatformCommand):
    help = "Add documents to a knowledge base, or search it."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="index files, folders or URLs and wait; creates the base if needed")
        add.add_argument("base", metavar="BASE")
        add.add_argument("paths", metavar="PATH", nargs="+", help="a file, a folder, a web page or a sitemap")
        add.add_argument("--site", action="store_true", help="add all pages under each URL, from the site's sitemap")
        add.add_argument("--refresh", type=int, metavar="HOURS", help="read folders and URLs again this often; 0 never")
        add.add_argument("--connection", metavar="NAME", help='use its embeddings; "" for a local model')
        add.add_argument("--model", help='the embedding model; "none" for keywords alone')
        find = actions.add_parser("search", help="print what an agent would get")
        find.add_argument("base", metavar="BASE")
        find.add_argument("query", metavar="QUERY")
        find.add_argument("--k", type=int, default=3, help="how many results; default: %(default)s")
        find.add_argument("--returns", choices=["chunks", "documents"], default="chunks", help="default: %(default)s")
        find.add_argument("--json", action="store_true", help="print a list of titles, contents and scores")
        for each in (add, find):
            add_workspace_option(each)

    def run(self, **options: Any) -> None:
        self.add(**options) if options["action"] == "add" else self.search(**options)

    def search(self, base: str, query: str, k: int, returns: search.Returns, **options: Any) -> None:
        hits, notice = search.find(
            operator_in(options["workspace"], create=False).workspace_id, base, query, k, returns
        )
        self.warn(notice)
        if options["json"]:
            shown = [{"title": hit.title, "content": hit.content, "score": hit.score} for hit in hits]
            self.stdout.write(json.dumps(shown))
        else:
            shown_as_text = (f"{hit.title} ({hit.score:.2f}) {hit.url}".rstrip() + f"\n{hit.content}" for hit in hits)
            self.stdout.write("\n\n".join(shown_as_text) or "Nothing was found.")

    def add(self, paths: list[str], **options: Any) -> None:
        started, hours = timezone.now(), options["refresh"]
        files = [path for path in map(existing, paths) if path and not path.is_dir()]
        if hours and files:
            raise PlatformError("--refresh is for folders and URLs. Add the file's folder instead.")
        with transaction.atomic():  # Bad input must not leave a new base or workspace behind.
            caller = operator_in(options["workspace"], create=True)
            base = open_base(caller, options["base"], options["connection"], options["model"])
        faults, keys, listed = [], [], []
        for given in paths:
            try:
                if (path := existing(given)) in files:
                    keys.append(documents.add_path(base, path, path.name).document.pk)
                else:
                    listed.append(sources.add(caller, base, str(path or given), site=options["site"], hours=hours).pk)
            except PlatformError as error:
                faults.append(f"{given}: {error.message}")
        indexing.finish(base, lambda: self.show_progress(base))
        self.show_progress(None)

        added = list(base.documents.filter(Q(pk__in=keys) | Q(sources__in=listed)).distinct().order_by("id"))
        rows: list[Source | Document] = [*base.sources.filter(pk__in=listed), *added]
        for row in rows:
            self.warn(row.note and f"{row}: {row.note}")
        self.warn(base.row.get().notice)
        counts = Counter(each.outcome_since(started) for each in added)
        self.stdout.write(
            f'"{base}": {", ".join(f"{n:,} {outcome}" for outcome, n in counts.items()) or "no documents"}.'
        )
        if faults := faults + [f"{row}: {row.error}" for row in rows if row.error]:
            sys.exit("\n".join(f"Error: {fault}" for fault in faults))

    def warn(self, text: str) -> None:
        if text:
            self.stderr.write(f"Warning: {text}")

    def show_progress(self, base: KnowledgeBase | None) -> None:
        """One line of the terminal, written over and over."""
        if sys.stderr.isatty():
            busy = Document.objects.filter(base=base, status__in=Document.BUSY)
            line = (
                f"{busy.count():,} to go. {ahead.title[:40]}: {ahead.progress}%"
                if (ahead := busy.order_by("-progress").first())
                else ""
            )
            print(f"\r\033[K{line}", end="", file=sys.stderr, flush=True)


def existing(given: str) -> Path | None:
    """The file or folder, or None for a URL."""
    if sources.is_address(given):
        return None
    try:
        return Path(given or "\0").resolve(strict=True)
    except OSError, ValueError, RuntimeError:
        raise PlatformError(f'There is no file or folder "{given}". A URL starts with https://.') from None


def open_base(caller: Caller, name: str, connection: str | None, model: str | None) -> KnowledgeBase:
    try:
        KnowledgeBase._meta.get_field("name").clean(name, None)
    except ValidationError:
        raise PlatformError("A base's name may hold up to 100 letters, digits, - and _.") from None
    base = KnowledgeBase.objects.within(caller.workspace_id).filter(name=name).first() or KnowledgeBase(name=name)
    base.choose(connection, model)
    base.prepare(caller)
    base.store()
    if base.notice:
        base.try_again()
    return base
