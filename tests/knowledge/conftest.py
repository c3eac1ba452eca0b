import io

import pytest

from runtime.knowledge import documents, indexing, search
from tests.support.knowledge import indexed_base
from tests.tools.site import Site


class Shelf:
    """One base, used as the admin, the API and the command line all use it."""

    def __init__(self, caller, **fields):
        self.caller, self.base = caller, indexed_base(caller, "handbook", {}, **fields)

    def index(self):
        indexing.finish(self.base)
        self.base.refresh_from_db()

    def write(self, **texts):
        self.base = indexed_base(self.caller, "handbook", texts)

    def upload(self, name, content):
        added = documents.add_upload(self.caller, self.base, name, name, io.BytesIO(content))
        self.index()
        return self.base.documents.get(pk=added.document.pk)

    def change(self, **fields):
        vars(self.base).update(fields)
        self.base.prepare(self.caller)
        self.base.store()

    def find(self, query, k=3, returns="chunks"):
        return search.search(self.caller.workspace_id, "handbook", query, k, returns)

    def contents(self, query, k=50, returns="chunks"):
        return [hit.content for hit in self.find(query, k, returns)]

    def states(self):
        return {each.title: each.error or each.status for each in self.base.documents.all()}


@pytest.fixture
def shelf(operator):
    """Searched by keywords alone."""
    return Shelf(operator)


@pytest.fixture
def embedded(operator, connection):
    """Embedded by the scripted model."""
    return Shelf(operator, connection="main", model="scripted")


@pytest.fixture
def site():
    with Site() as site:
        yield site
