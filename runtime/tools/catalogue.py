from builder.registry import ToolInfo
from builder.services import SERVICES, ServiceInfo


def tool(name: str, label: str, summary: str, path: str) -> ToolInfo:
    return ToolInfo(name, label, summary, f"runtime.tools.builtin.{path}")


TOOLS = [
    tool("calculator", "Calculator", "Arithmetic and unit conversion.", "calculator.tool:calculator"),
    tool("datetime", "Date and time", "The current time, time zones and date arithmetic.", "clock.tool:clock"),
    tool("websearch", "Web search", "Searches the web, the news and Wikipedia.", "search.tool:websearch"),
    tool("dataformatter", "Data formatter", "Checks and converts JSON, XML and CSV.", "data.tool:dataformatter"),
    tool("webscraper", "Web scraper", "Reads a web page's text, links and metadata.", "scraper.tool:webscraper"),
    tool("textsummarizer", "Text summarizer", "Summaries, keywords and word counts.", "text.tool:textsummarizer"),
    tool("pdfreader", "PDF reader", "Reads a PDF at a web address.", "pdf.tool:pdfreader"),
    tool("weather", "Weather", "The current weather and a forecast for a city.", "weather.tool:weather"),
]

SERVICES.update(
    (name, ServiceInfo(name, label, purpose, url, key, f"runtime.tools.builtin.probes:{name.replace('-', '_')}"))
    for name, label, purpose, url, key in (
        ("brave", "Brave Search", "web and news", "https://api.search.brave.com", "needed"),
        ("tavily", "Tavily", "web and news", "https://api.tavily.com", "needed"),
        ("searxng", "SearXNG", "web and news", "", "none"),
        ("wikipedia", "Wikipedia", "articles", "https://en.wikipedia.org", "none"),
        ("gdelt", "GDELT", "news headlines", "https://api.gdeltproject.org", "none"),
        ("openweathermap", "OpenWeatherMap", "weather", "https://api.openweathermap.org", "needed"),
        ("open-meteo", "Open-Meteo", "weather", "https://api.open-meteo.com", "optional"),
        ("open-meteo-geocoding", "Open-Meteo Geocoding", "cities", "https://geocoding-api.open-meteo.com", "optional"),
    )
)
