"""The benchmark's work inside one home: python -m benchmarks.breadth.inside fill|routes MODEL_URL ..."""

import json
import logging
import os
import sys

import django

lazy from benchmarks.breadth.fill import fill
lazy from benchmarks.breadth.routes import time_routes

os.environ["DJANGO_SETTINGS_MODULE"] = "agentplatform.settings"
django.setup()
match sys.argv[1:]:
    case ["fill", url, scale, conversations]:
        fill(int(scale), int(conversations), url)
    case ["routes", url, only]:
        logging.disable(logging.WARNING)  # Django notes each refusal.
        for result in time_routes(url, only):
            print(json.dumps(result), flush=True)
