from builder.registry import ToolInfo
from builder.services import SERVICES, KeyNeed, ServiceInfo
from builder.spec.staff import FILE_FOLLOW_UP, REQUEST_HUMAN


def tool(name: str, label: str, summary: str, path: str) -> ToolInfo:
    return ToolInfo(name, label, summary, f"runtime.tools.builtin.{path}")


def staff_tool(name: str, label: str, summary: str) -> ToolInfo:
    return ToolInfo(name, label, summary, f"runtime.tools.builtin.staff:{name}", by_name_only=True)


def add_service(name: str, label: str, purpose: str, url: str, key: KeyNeed) -> None:
    probe = f"runtime.tools.builtin.probes:{name.replace('-', '_')}"
    SERVICES[name] = ServiceInfo(name, label, purpose, url, key, probe)


TOOLS = [
    tool("calculator", "Calculator", "Arithmetic and unit conversion.", "calculator.tool:calculator"),
    tool("datetime", "Date and time", "The current time, time zones and date arithmetic.", "clock.tool:clock"),
    tool("websearch", "Web search", "Searches the web, the news and Wikipedia.", "search.tool:websearch"),
    tool("dataformatter", "Data formatter", "Checks and converts JSON, XML and CSV.", "data.tool:dataformatter"),
    tool("webscraper", "Web scraper", "Reads a web page's text, links and metadata.", "scraper.tool:webscraper"),
    tool("textsummarizer", "Text summarizer", "Summaries, keywords and word counts.", "text.tool:textsummarizer"),
    tool("pdfreader", "PDF reader", "Reads a PDF at a web address.", "pdf.tool:pdfreader"),
    tool("weather", "Weather", "The current weather and a forecast for a city.", "weather.tool:weather"),
    staff_tool(REQUEST_HUMAN, "Call a person", "Hands the conversation to staff, who answer from the inbox."),
    staff_tool(FILE_FOLLOW_UP, "File a follow-up", "Leaves the user's contact details in the inbox."),
]

add_service("brave", "Brave Search", "web and news", "https://api.search.brave.com", "needed")
add_service("tavily", "Tavily", "web and news", "https://api.tavily.com", "needed")
add_service("searxng", "SearXNG", "web and news", "", "none")
add_service("wikipedia", "Wikipedia", "articles", "https://en.wikipedia.org", "none")
add_service("gdelt", "GDELT", "news headlines", "https://api.gdeltproject.org", "none")
add_service("openweathermap", "OpenWeatherMap", "weather", "https://api.openweathermap.org", "needed")
add_service("open-meteo", "Open-Meteo", "weather", "https://api.open-meteo.com", "optional")
add_service(
    "open-meteo-geocoding", "Open-Meteo Geocoding", "cities", "https://geocoding-api.open-meteo.com", "optional"
)
