"""Does harm to real servers on loopback while users chat, and counts the damage. Exits with 1 if there is any."""

import argparse
import sys
import time

from benchmarks.drills import crashes, deploys, flood, nodes, outages, readers, soak

DRILLS = {
    "crashes": crashes.crashes,
    "node": nodes.kill_node,
    "freeze": nodes.freeze_node,
    "worker": deploys.kill_worker,
    "redis": outages.restart_redis,
    "postgres": outages.restart_postgres,
    "disk": outages.fill_disk,
    "provider": outages.fail_provider,
    "readers": readers.stop_reading,
    "flood": flood.flood,
    "soak": soak.soak,
}


def main() -> None:
    listed = "\n".join(f"  {name:<12}{drill.__doc__}" for name, drill in DRILLS.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=listed, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", choices=DRILLS, metavar="DRILL", help="default: all")
    parser.add_argument("--seed", type=int, default=1, help="fixes the messages and the decisions")
    parser.add_argument("--minutes", type=float, default=20, help="for soak; default: %(default)s")
    parser.add_argument("--kills", type=int, default=20, help="for crashes; default: %(default)s")
    parser.add_argument("--workers", type=int, default=1, help="for crashes")
    parser.add_argument("--database-url", default="", help="for crashes: an empty database; default: SQLite")
    options, damaged = parser.parse_args(), []
    for name in options.names or DRILLS:
        print(f"{name}: {DRILLS[name].__doc__}", flush=True)
        began = time.monotonic()
        report = DRILLS[name](options)
        report.activity["seconds in all"] = round(time.monotonic() - began)
        print(report, flush=True)
        damaged += [f"{name}: {what}" for what, count in report.damage.items() if count]
    if damaged:
        sys.exit("\n".join(["There is damage.", *damaged]))
    print("There is no damage.")


if __name__ == "__main__":
    main()
