from argparse import Namespace

from benchmarks.drills.crashes import crashes


def test_the_short_drill_finds_no_damage():
    report = crashes(Namespace(kills=3, seed=1, workers=1, database_url=""))
    assert report.damage == dict.fromkeys(report.damage, 0)
    for name in ("kills with a message open", "approvals decided", "side effects received"):
        assert report.activity[name]
