"""What the Test button asks of each service."""

from collections.abc import Awaitable, Callable

from builder.services import Access
from runtime import outbound
from runtime.tools.builtin.search import engines
from runtime.tools.builtin.weather import open_meteo as meteo
from runtime.tools.builtin.weather import openweathermap as owm
from runtime.tools.builtin.weather.report import Place

GREENWICH = Place("Greenwich", 51.48, 0)


def probe(question: Callable[[Access], Awaitable[object]]) -> Callable[[Access], object]:
    return lambda access: outbound.run(question(access))


brave = probe(lambda access: engines.brave(access, "weather", 1, False))
tavily = probe(lambda access: engines.tavily(access, "weather", 1, False))
searxng = probe(lambda access: engines.searxng(access, "weather", 1, False))
wikipedia = probe(lambda access: engines.wikipedia(access, "weather", 1))
gdelt = probe(lambda access: engines.gdelt(access, "weather", 1))
openweathermap = probe(lambda access: owm.current(access, GREENWICH, "metric"))
open_meteo = probe(lambda access: meteo.current(access, GREENWICH, "metric"))
open_meteo_geocoding = probe(lambda access: meteo.places(access, GREENWICH.name))
