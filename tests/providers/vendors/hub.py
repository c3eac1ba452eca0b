"""As much of the Hugging Face hub as a download needs."""

import hashlib
import re

from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse

COMMIT = "1" * 40
ROUTE = re.compile(r"(?:/api/models)?/([^/]+/[^/]+)/(revision|tree|resolve)/[^/]+/?(.*)")


def id_of(path):
    return hashlib.sha1(path.name.encode()).hexdigest()


class Hub:
    def __init__(self):
        self.folders = {}
        """By the model's id."""
        self.withheld = set()
        self.requests = []

    async def __call__(self, scope, receive, send):
        self.requests.append(request := Request(scope))
        await self.respond(ROUTE.fullmatch(request.url.path))(scope, receive, send)

    def respond(self, route):
        if not route or not (folder := self.folders.get(route[1])):
            return JSONResponse({"error": "Repository not found"}, 404, {"X-Error-Code": "RepoNotFound"})
        if route[2] == "revision":
            return JSONResponse({"id": route[1], "sha": COMMIT})
        if route[2] == "tree":
            files = [{"path": each.name, "size": each.stat().st_size, "oid": id_of(each)} for each in folder.iterdir()]
            return JSONResponse([{"type": "file", **each} for each in files])
        if route[3] in self.withheld and self.requests[-1].method == "GET":
            return JSONResponse({"error": "Withheld"}, 400)
        response = FileResponse(path := folder / route[3], headers={"ETag": id_of(path), "X-Repo-Commit": COMMIT})
        response.chunk_size = 4_000_000
        return response
