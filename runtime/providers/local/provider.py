"""A Hugging Face model, run inside this process."""

import asyncio
import pkgutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from builder.registry import PROVIDERS
from runtime.engine.records import Stage
from runtime.providers.base import Endpoint, OnText, Reply, Request
from runtime.providers.failures import ModelFailure, silent
from runtime.providers.local.work import Work


class Local:
    """The libraries of the extra are imported only in threads, and only once they are known to be there."""

    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1, "local-model")
        """One answer at a time, since one takes every core."""
        self.folders: dict[str, Path] = {}
        self.loaded: dict[Path, tuple[Any, Any]] = {}
        """There is only ever one, to spare memory."""

    async def stream(self, endpoint: Endpoint, request: Request, on_text: OnText) -> Reply:
        check_installed(endpoint)
        loop, name = asyncio.get_running_loop(), request.model
        silence = asyncio.timeout(None)

        def hear(news: str | Stage) -> None:
            """Text, even an empty one, shows that the model is writing. Waiting, downloading and loading are free."""
            if work.stopped.is_set() or silence.expired():
                return
            if isinstance(news, Stage):
                request.on_progress(news)
            else:
                silence.reschedule(loop.time() + request.timeout)
                on_text(news)

        work = Work(lambda news: loop.call_soon_threadsafe(hear, news))
        try:
            async with silence:
                folder = await self.folder_of(name, endpoint, work)
                return await loop.run_in_executor(self.thread, self.answer, folder, request, work)
        except TimeoutError:
            raise silent(request.timeout) from None
        finally:
            work.stopped.set()

    def answer(self, folder: Path, request: Request, work: Work) -> Reply:
        if folder not in self.loaded:
            work.tell(Stage("load", "Loading the model", "running"))
            self.loaded.clear()
            self.loaded[folder] = run("generation:load", folder)
            work.tell(Stage("load", "Loaded the model", "done"))
        reply: Reply = run("generation:generate", *self.loaded[folder], request, work)
        return reply

    async def folder_of(self, name: str, endpoint: Endpoint, work: Work) -> Path:
        if name == endpoint.model and Path(name).is_absolute():  # Only the operator can give a connection a folder.
            return Path(name)
        if name not in self.folders:
            self.folders[name] = await asyncio.to_thread(run, "hub:fetch", name, work)
        return self.folders[name]

    async def models(self, endpoint: Endpoint, seconds: float) -> list[str]:
        check_installed(endpoint)
        if endpoint.model and not Path(endpoint.model).is_absolute():
            await asyncio.to_thread(run, "hub:check", endpoint.model)
        return list(dict.fromkeys([*PROVIDERS[endpoint.provider].suggested_models, *self.folders]))


def check_installed(endpoint: Endpoint) -> None:
    if missing := PROVIDERS[endpoint.provider].missing_extra():
        raise ModelFailure(missing, "model_missing")


def run(function: str, *arguments: object) -> Any:
    return pkgutil.resolve_name(f"runtime.providers.local.{function}")(*arguments)
