import io

import pytest
from django.utils import timezone

from builder import limits
from builder.errors import TooLarge
from runtime.knowledge import documents, indexing, leases, stages
from runtime.knowledge.models import Passage
from tests.knowledge import samples

LONG = "\n\n".join(f"Paragraph {number}. " + "word " * 150 for number in range(100))


class PowerCut(BaseException):
    pass


def interrupted(shelf, monkeypatch, function, after):
    """Index until `function` has run so many times, and leave the lease as a killed process would."""
    real, calls = getattr(stages, function), iter(range(after))

    def failing(*arguments):
        if next(calls, None) is None:
            raise PowerCut
        return real(*arguments)

    with monkeypatch.context() as patch, pytest.raises(PowerCut):
        patch.setattr(stages, function, failing)
        patch.setattr(stages, "BATCH", 10)
        shelf.index()
    shelf.base.documents.update(holder="dead", held_until=timezone.now())


def embedding_inputs(model):
    return [text for entry in model.http.get("/_log").json() for text in entry["body"].get("input", ())]


def test_an_unchanged_document_is_skipped(embedded, operator, model):
    first = embedded.upload("hours.txt", b"We open at nine.\n")
    assert not documents.add_upload(
        operator, embedded.base, "hours.txt", "hours.txt", io.BytesIO(b"We open at nine.\n")
    )[1]
    saved_again = embedded.upload("hours.txt", b"\xef\xbb\xbfWe open at nine.\r\n")
    assert (saved_again.status, saved_again.indexed_at) == ("ready", first.indexed_at)
    assert embedding_inputs(model) == ["We open at nine."]


def test_the_last_of_several_quick_changes_wins(shelf, operator):
    shelf.write(Price="The price is ten.")
    for price in ("twenty", "thirty", "ten"):
        documents.add_text(operator, shelf.base, "Price", f"The price is {price}.")
    shelf.index()
    assert shelf.contents("price") == ["The price is ten."]
    assert Passage.objects.count() == 1


def test_a_replacement_that_fails_leaves_the_earlier_text(shelf):
    shelf.upload("terms.pdf", samples.pdf("Old terms."))
    assert shelf.upload("terms.pdf", samples.pdf("")).status == "failed"
    assert shelf.contents("terms") == ["Old terms."]
    assert shelf.upload("terms.pdf", samples.pdf("Old terms.")).status == "ready"


@pytest.mark.parametrize(("function", "after", "progress"), [("terms_of", 25, 0), ("embed_some", 1, 64)])
def test_interrupted_indexing_goes_on_and_repeats_nothing(
    embedded, operator, model, monkeypatch, function, after, progress
):
    documents.add_text(operator, embedded.base, "Long", LONG)
    interrupted(embedded, monkeypatch, function, after)
    assert embedded.base.documents.get().progress == progress
    assert embedded.find("paragraph") == []
    embedded.index()
    assert embedded.states() == {"Long": "ready"}
    assert Passage.objects.count() == len(embedding_inputs(model)) == 100


def test_a_document_that_keeps_killing_its_indexer_fails(shelf, operator):
    documents.add_text(operator, shelf.base, "Poison", "text")
    for _ in range(indexing.MOST_INTERRUPTIONS):
        assert leases.claim(shelf.base.documents.get())
        assert indexing.step(shelf.base.row) is None
        shelf.base.documents.update(held_until=timezone.now())
    shelf.index()
    assert "interrupted 3 times" in shelf.states()["Poison"]


@pytest.mark.parametrize("change", ["replace", "delete"])
def test_an_indexer_that_was_overtaken_publishes_nothing(shelf, operator, change):
    slow = documents.add_text(operator, shelf.base, "Price", "The price is ten.")
    assert leases.claim(slow)
    stages.read(slow, edition := slow.editions.get())
    shelf.write(Price="The price is twenty.") if change == "replace" else documents.remove([slow])
    with pytest.raises(leases.Lost):
        stages.embed_some(slow, edition)
    assert shelf.contents("price") == (["The price is twenty."] if change == "replace" else [])


def test_a_file_past_the_limit_is_refused(shelf, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 2_000_000)
    assert shelf.upload("fits.txt", b"Fits." + b" " * 1_999_995).status == "ready"
    with pytest.raises(TooLarge, match="at most 2 MB"):
        shelf.upload("large.txt", b" " * 2_000_001)
