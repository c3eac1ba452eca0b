import threading

import pytest
from django.db import connection as database

from builder.caller import Caller
from builder.errors import NotFound, PlatformError
from runtime.knowledge import documents, search
from runtime.knowledge.index import SEGMENT
from runtime.knowledge.models import Edition, Passage
from tests.support.knowledge import indexed_base

LONG = "\n\n".join(
    f"Section {number} is about refunds. " + "Filler text goes here. " * 60 for number in range(4)
).strip()
LANGUAGES = {
    "Versandkosten": "Die Versandkostenpauschale beträgt vier Euro.",
    "退款需要多久": "我们会在七天内完成退款。",
    "パスワードを忘れた": "ﾊﾟｽﾜｰﾄﾞは設定画面で変更できます。",
    "배송은 언제": "배송이 사흘 걸립니다.",
    "คืนเงินได้ไหม": "ลูกค้าสามารถขอคืนเงินภายในเจ็ดวัน",
    "доставка заказа": "Мы занимаемся доставкой заказов.",
    "الاسترجاع": "يمكنك اِسْتِرْجَاع المبلغ.",
    "वापसी नीति": "हमारी वापसी की नीति सरल है।",
    "ISPARTA sube": "Isparta'daki şubemiz açıktır.",  # noqa: RUF001
    "echeance": "L'échéance est fixée au lundi.",
    "XK-4471": "Part XK-4471 replaces XK-4470.",
    "waranty": "The warranty lasts two years.",
}


def test_keywords_work_in_many_scripts(shelf):
    shelf.write(**{f"Note {number}": text for number, text in enumerate(LANGUAGES.values())})
    assert {query: shelf.contents(query, 1)[0] for query in LANGUAGES} == LANGUAGES


def test_k_and_returns_are_honoured_exactly(shelf):
    shelf.write(Long=LONG, Short="Refunds take a week.", Other="We open at nine.")
    assert [len(shelf.find("refunds", k)) for k in (1, 2, 7)] == [1, 2, 7]
    assert all(len(content) <= 1000 for content in shelf.contents("refunds"))
    whole = shelf.find("section about refunds", 2, "documents")
    tidy = LONG.replace(" \n", "\n")
    assert [(hit.title, hit.content) for hit in whole] == [("Long", tidy), ("Short", "Refunds take a week.")]
    assert 1 >= whole[0].score > whole[1].score > 0
    assert len(shelf.find("refunds", 50, "documents")) == 3


def test_a_title_counts(shelf):
    shelf.write(Parking="Behind the house.", Lunch="In the house.")
    assert shelf.find("parking")[0].title == "Parking"


@pytest.mark.parametrize("query", ["", "  ", "?!", "zzzz", '" OR * NEAR(', "\0\ud800", "zzzz " * 100_000], ids=len)
def test_a_query_that_matches_nothing_finds_nothing(shelf, query):
    assert shelf.find(query) == []
    shelf.write(Hours="We open at nine.", **{"?": "..."})
    assert shelf.find(query) == []


def test_bases_and_workspaces_share_nothing(shelf, operator, elsewhere):
    shelf.write(Ours="The code is blue.")
    before = shelf.find("code")
    indexed_base(operator, "other", {"Other": "The code is green."})
    indexed_base(Caller.terminal(elsewhere.pk), "handbook", {"Theirs": "The code is red."})
    assert shelf.find("code") == before and len(before) == 1
    with pytest.raises(NotFound, match='no knowledge base "other"'):
        search.search(elsewhere.pk, "other", "code", 3, "chunks")
    with pytest.raises(PlatformError, match="k must be from 1 to 50"):
        shelf.find("code", 0)


def test_a_base_that_spans_segments_is_searched_whole(embedded):
    embedded.write(First="Apples are red.")
    Passage.objects.create(pk=2 * SEGMENT - 1, edition=Edition.objects.create(), repeated=0)
    embedded.write(Second="Bananas are yellow.")
    assert [embedded.find(fruit)[0].title for fruit in ("apples", "bananas")] == ["First", "Second"]


def test_a_query_past_its_budget_keeps_its_rarest_terms(shelf, monkeypatch):
    monkeypatch.setattr("runtime.knowledge.index.POSTINGS_A_QUERY", 3)
    shelf.write(A="Common words.", B="Common words.", C="Common quokka.", D="Common words.")
    best, other = shelf.find("common words quokka", 2)
    assert (best.title, other.score) == ("C", 0)


def test_a_replaced_or_deleted_document_is_never_found_again(shelf, operator):
    shelf.write(Price="The price is ten.")
    documents.add_text(operator, shelf.base, "Price", "The price is twenty.")
    assert shelf.contents("price") == ["The price is ten."]
    shelf.index()
    assert shelf.contents("price ten") == ["The price is twenty."]
    documents.remove(shelf.base.documents.all())
    assert shelf.contents("price") == []
    shelf.index()
    assert not Passage.objects.exists() and not Edition.objects.exists()


def test_search_has_no_gap_while_a_document_is_replaced(transactional_db, embedded):
    embedded.write(Price="The price is 0.")
    seen, done = [], threading.Event()

    def keep_searching():
        try:
            while not done.is_set():
                seen.append(embedded.contents("price", returns="documents" if len(seen) % 2 else "chunks"))
        except Exception as error:
            seen.append([error, error])
        finally:
            database.close()

    (searcher := threading.Thread(target=keep_searching)).start()
    for price in range(1, 10):
        embedded.write(Price=f"The price is {price}.")
    done.set()
    searcher.join()
    assert {len(found) for found in seen} == {1}
    assert seen == sorted(seen) and seen[0] != seen[-1]
