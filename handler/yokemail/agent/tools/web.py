"""The web. The model can follow a URL that it was given, and can never make one up."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urljoin

import urllib3

from yokemail.agent.request import MAIL
from yokemail.agent.web import SECONDS, canonical, fetch, is_public, urls_in
from yokemail.settings import Settings
from yokemail.workspace.scratch import Denied

MOST_PAGES = MOST_SEARCHES = 5
FIRST_PIECE = 12_000


@dataclass
class WebTools:
    settings: Settings
    given: set[str]
    receipt: list[str]
    texts: dict[str, str]  # where a long page goes, to be read in pieces
    allowed: Callable[[str], bool] = is_public
    pages: int = 0
    searches: int = 0

    def webfetch(self, url: str) -> str:
        """Fetch a page, by a URL exactly as your owner, a search or another page gave it."""
        from yokemail.mail.body import Attachment
        from yokemail.mail.documents import read_attachments

        if (url := canonical(url)) not in self.given:
            raise Denied("That URL is not in your owner's mail, a search result or a fetched page.")
        if self.pages >= MOST_PAGES:
            raise Denied(f"One turn may fetch {MOST_PAGES} pages at most.")
        self.pages += 1
        self.receipt.append(f"Tried to fetch {url}")  # a request that fails was still made
        page = fetch(url, self.allowed)
        self.receipt[-1] = f"Fetched {url}"
        attachment = Attachment("page", page.data, page.kind, page.charset)
        reading = read_attachments([attachment], time.time() + SECONDS)[0]
        if not reading.text:
            raise Denied(f"The page has no text. {reading.note}")
        text = re.sub(
            r"\]\(([^\s()]{1,2000})", lambda m: f"]({_absolute(page.url, m[1])}", reading.text
        )
        text += "\n[cut: the page is too large]" * page.cut
        self.given.update(urls_in(text))
        if len(text) <= FIRST_PIECE:
            return text
        self.texts[name := f"web-page-{self.pages}.md"] = text
        return f"{text[:FIRST_PIECE]}\n[The whole page is {MAIL}/{name}]"

    def websearch(self, query: str) -> str:
        """Search the web. Put nothing private in the query."""
        if self.searches >= MOST_SEARCHES:
            raise Denied(f"One turn may search {MOST_SEARCHES} times at most.")
        self.searches += 1
        query = " ".join(query.split()[:50])[:400]  # Brave's limits
        self.receipt.append(f"Searched the web for: {query}")
        response = urllib3.request(
            "GET",
            self.settings.search_url,
            fields={"q": query, "count": "8", "text_decorations": "false"},
            headers={
                "Accept": "application/json",
                "X-Subscription-Token": self.settings.search_key,
            },
            timeout=SECONDS,
            retries=False,
        )
        if response.status != 200:
            raise Denied(f"The search answered {response.status}. Check YOKEMAIL_SEARCH_KEY.")
        results = (response.json().get("web") or {}).get("results", [])
        self.given.update(canonical(result["url"]) for result in results)
        shown = (f"{r['title']}\n{r['url']}\n{r.get('description', '')}" for r in results)
        return "\n\n".join(shown) or "Nothing found."


def _absolute(base: str, link: str) -> str:
    try:
        return urljoin(base, link)
    except ValueError:
        return link
