import httpx
import pytest

from tests.support.trains import train_service

DAY_OUT = {
    "origin": "London",
    "destination": "St. Albans",
    "outbound_time": "2030-04-06 10:00",
    "return_time": "2030-04-06T23:45:00Z",
}


@pytest.fixture(scope="module")
def service():
    with train_service() as port, httpx.Client(base_url=f"http://127.0.0.1:{port}/api", trust_env=False) as client:
        yield client


def test_trains_that_were_found_are_booked_at_their_fares_once_for_each_key(service, today):
    found = service.get("/search", params=DAY_OUT).json()
    assert [each["departs"][8:] for each in found["return"]] == ["06 23:15", "06 23:45", "07 00:15"]
    chosen = [found["outbound"][0], found["return"][2]]
    body = {"train_ids": [each["id"] for each in chosen]}
    first, again, other = (service.post("/book", json=body, headers={"Idempotency-Key": key}).json() for key in "aab")
    assert first["total"] == sum(each["price"] for each in chosen) and "invented" in first["sample"]
    assert first == again and first["reference"] != other["reference"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"origin": "?"}, "origin"),
        ({"outbound_time": "soon"}, "soon"),
        ({"outbound_time": "2030-03-14 10:00"}, "on sale"),
        ({"return_time": "9999-12-31 23:59"}, "on sale"),
        ({"return_time": "2030-04-06 09:00"}, "must be after"),
    ],
)
def test_a_bad_search_is_refused_with_the_cause(service, today, change, cause):
    answer = service.get("/search", params=DAY_OUT | change)
    assert answer.status_code == 400 and cause in answer.json()["error"]


def test_a_bad_booking_is_refused_with_the_cause(service):
    assert "train_ids" in service.post("/book", json={"train_ids": ["T1"]}).json()["error"]
    assert "Idempotency-Key" in service.post("/book", json={"train_ids": ["A-B-20300406-1000"]}).json()["error"]
    assert service.get("/book").status_code == 404
