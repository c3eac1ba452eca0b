from benchmarks.drill import drill


def test_the_short_drill_finds_no_damage():
    activity, damage = drill(kills=3, seed=1)
    assert damage == dict.fromkeys(damage, 0)
    assert activity["kills with a message open"] and activity["approvals decided"] and activity["side effects received"]
