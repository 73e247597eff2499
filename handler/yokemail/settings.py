"""Every setting, typed, once. docs/settings.md says what each one does."""

import hashlib
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, field, fields
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from yokemail.errors import SettingsError
from yokemail.mail.addresses import ADDRESS, DOMAIN, domain_of, untagged
from yokemail.providers import find_provider

BACKENDS = ("bedrock", "ollama", "openai")
SHORTEST_SECRET = 6  # anything shorter would match ordinary words


def _number(least: int, most: int = 10**12) -> Callable[[str], int]:
    def parse(text: str) -> int:
        text = text.removesuffix(".0")
        if not re.fullmatch(r"\d+|\d{1,3}([,_ ]\d{3})+", text):
            raise ValueError("write a whole number")
        if not least <= (value := int(re.sub(r"\D", "", text))) <= most:
            raise ValueError(f"write a number from {least:,} to {most:,}")
        return value

    return parse


def _one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if (value := re.sub(r"[- ]", "_", text.lower())) not in choices:
            raise ValueError(f"choose one of {', '.join(choices)}")
        return value

    return parse


def _items(text: str) -> tuple[str, ...]:
    return tuple(filter(None, (item.strip(" \t\r'\"[]") for item in re.split(r"[,;\n]", text))))


def _address(text: str) -> str:
    named = re.fullmatch(r"[^<>@]*<(.*)>", text)
    address = (named[1] if named else text).strip().removeprefix("mailto:")
    if "*" in address or not ADDRESS.fullmatch(address):
        raise ValueError(f"{text!r} is not one exact address, such as you@example.com")
    return address.lower()


def _addresses(text: str) -> tuple[str, ...]:
    return tuple(_address(item) for item in _items(text))


def _patterns(text: str) -> tuple[str, ...]:
    def pattern(item: str) -> str:
        if domain := re.fullmatch(rf"(?:\*?@)?({DOMAIN})", item):
            return f"*@{domain[1].lower()}"
        return item if item == "*" else _address(item)

    return tuple(pattern(item) for item in _items(text))


def _host(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+", text):
        raise ValueError("write the host name alone, with no scheme or port")
    return text.lower()


def _url(text: str) -> str:
    if urlsplit(text).scheme not in ("http", "https") or not urlsplit(text).hostname:
        raise ValueError("write a URL that starts with https://")
    return text.rstrip("/")


def _private_url(text: str) -> str:
    """A URL that we send a token to."""
    url = urlsplit(_url(text))
    if url.scheme != "https" and url.hostname not in ("localhost", "127.0.0.1"):
        raise ValueError("use https://, or the token would travel in the clear")
    if url.password or len(url.username or "") > 19:  # a name that long is a token
        raise ValueError("take the token out of the URL; it has a setting of its own")
    return text.rstrip("/")


def _git_url(text: str) -> str:
    if re.match(r"[\w.-]+@[\w.-]+:|(ssh|git)://", text):
        raise ValueError("use the repository's https:// URL, and set YOKEMAIL_GIT_TOKEN")
    if "://" in text and not text.startswith("file://"):
        return _private_url(text)
    return os.path.abspath(os.path.expanduser(text.removeprefix("file://")))


def _state(text: str) -> str:
    if text.lower().startswith("s3://") and text[5:].strip("/"):
        return "s3://" + text[5:].strip("/")
    if "://" in text:
        raise ValueError("write s3://bucket/prefix, or a folder")
    return os.path.abspath(os.path.expanduser(text))


def _model(text: str) -> str:
    backend, _, model = text.partition("/")
    if backend.lower() not in BACKENDS or not model:
        raise ValueError("write bedrock/<id>, ollama/<id> or openai/<id>")
    return f"{backend.lower()}/{model}"


def _timezone(text: str) -> str:
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(text).key
    except (KeyError, ValueError, OSError):
        for name in zoneinfo.available_timezones():
            if name.lower() == text.lower().replace(" ", "_"):
                return name
    raise ValueError("write an IANA time zone, such as Europe/Paris")


def _plus_tag(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9]{16,40}", text):
        raise ValueError("write 16 to 40 random letters and digits")
    return text.lower()


def _nameserver(text: str) -> str:
    if not re.fullmatch(r"\d+(\.\d+){3}(:\d+)?", text):
        raise ValueError("write an IPv4 address, with :port if it is not 53")
    return text


def _setting(default: Any, parse: Callable[[str], Any] = str, secret: bool = False) -> Any:
    return field(default=default, repr=not secret, metadata={"parse": parse, "secret": secret})


@dataclass(frozen=True)
class Settings:
    email_username: str = _setting("")
    email_password: str = _setting("", secret=True)
    email_imap_host: str = _setting("", _host)
    email_imap_port: int = _setting(993, _number(1, 65535))
    email_smtp_host: str = _setting("", _host)
    email_smtp_port: int = _setting(587, _number(1, 65535))
    email_recipient_whitelist_addresses: tuple[str, ...] = _setting((), _addresses)
    email_recipient_whitelist_domains: tuple[str, ...] = _setting((), _patterns)
    email_recipient_whitelist_json: str = _setting("")
    oauth_refresh_token: str = _setting("", secret=True)
    oauth_token_url: str = _setting("", _private_url)
    oauth_client_id: str = _setting("")
    oauth_client_secret: str = _setting("", secret=True)

    address: str = _setting("", _address)
    aliases: tuple[str, ...] = _setting((), _addresses)
    owners: tuple[str, ...] = _setting((), _addresses)
    owner_secret: str = _setting("", _plus_tag, secret=True)
    allow_from: tuple[str, ...] = _setting((), _patterns)
    deny_from: tuple[str, ...] = _setting((), _patterns)
    auto_send_from: tuple[str, ...] = _setting((), _patterns)
    peers: tuple[str, ...] = _setting((), _patterns)
    may_email: tuple[str, ...] = _setting((), _patterns)
    receiver: str = _setting("", _host)
    nameserver: str = _setting("", _nameserver)
    subject_prefix: str = _setting("")
    reply_mode: str = _setting("per_sender", _one_of("per_sender", "send", "draft"))
    max_agent_turns: int = _setting(6, _number(1))

    model: str = _setting("bedrock/global.anthropic.claude-sonnet-5-5", _model)
    model_url: str = _setting("", _url)
    model_key: str = _setting("", secret=True)
    conversation: str = _setting("person", _one_of("person", "thread", "oneshot"))
    context_tokens: int = _setting(24_000, _number(500))
    instructions: str = _setting("")
    timezone: str = _setting("UTC", _timezone)
    search_key: str = _setting("", secret=True)
    search_url: str = _setting("https://api.search.brave.com/res/v1/web/search", _private_url)
    plugins: tuple[str, ...] = _setting((), _items)

    state: str = _setting("", _state)
    secret_id: str = _setting("")
    alarm_email: str = _setting("", _address)
    event_bus: str = _setting("")
    git_url: str = _setting("", _git_url)
    git_token: str = _setting("", lambda text: "" if text.lower() == "none" else text, secret=True)
    git_branch: str = _setting("")

    max_emails: int = _setting(1, _number(1))
    timeout_seconds: int = _setting(300, _number(1))
    retry_seconds: int = _setting(60, _number(0))
    max_wakes_per_hour: int = _setting(30, _number(1))
    max_wakes_per_day: int = _setting(200, _number(1))
    max_tokens_per_day: int = _setting(2_000_000, _number(1))

    @property
    def own_addresses(self) -> tuple[str, ...]:
        return (self.address, *self.aliases)

    def is_own(self, address: str) -> bool:
        return untagged(address) in map(untagged, self.own_addresses)

    @cached_property
    def _whitelist(self) -> Any:
        from simple_email_gw import ServerConfig

        domains = map(domain_of, self.email_recipient_whitelist_domains)
        return ServerConfig.model_construct(
            recipient_whitelist_json=self.email_recipient_whitelist_json,
            recipient_whitelist_addresses=",".join(self.email_recipient_whitelist_addresses),
            recipient_whitelist_domains=",".join(domains),
        ).get_recipient_whitelist()

    def may_write_to(self, address: str) -> bool:
        return bool(self._whitelist.is_allowed(address))

    def retry_after(self, failures: int) -> float:
        return float(min(self.retry_seconds * 2 ** min(failures - 1, 12), 3600))

    @cached_property
    def _secrets(self) -> re.Pattern[str]:
        values = [getattr(self, f.name) for name, f in FIELDS.items() if is_secret(name)]
        # Google shows app passwords with spaces, and takes them with or without.
        forms = {form for value in values for form in (value, value.replace(" ", ""))}
        forms = {re.escape(form) for form in forms if len(form) >= SHORTEST_SECRET}
        return re.compile("|".join(sorted(forms, key=len, reverse=True)) or "(?!)", re.IGNORECASE)

    def redact(self, text: str) -> str:
        return self._secrets.sub("[secret]", text)

    def leaks(self, text: str) -> bool:
        return self._secrets.search(text) is not None

    @cached_property
    def mark(self) -> str:
        """Changes when a setting does. Too short to test guesses at a password against."""
        values = [getattr(self, f.name) for f in fields(self)]
        return hashlib.sha256(repr(values).encode()).hexdigest()[:4]


FIELDS: dict[str, Field[Any]] = {
    (f.name if f.name.startswith("email_") else f"yokemail_{f.name}").upper(): f
    for f in fields(Settings)
}


def is_secret(name: str) -> bool:
    return bool(FIELDS[name].metadata["secret"])


def parse_value(name: str, text: str) -> Any:
    if not is_secret(name) and (quoted := re.fullmatch(r"""["'“‘]([^"“”]*)["'”’]""", text)):
        text = quoted[1].strip()
    try:
        return FIELDS[name].metadata["parse"](text) if text else FIELDS[name].default
    except ValueError as error:
        raise SettingsError(f"{name}: {error}.") from None


def parse_settings(texts: Mapping[str, str]) -> Settings:
    """Settings from their texts, by name, with defaults filled in and the whole checked."""
    values = {FIELDS[name].name: parse_value(name, text) for name, text in texts.items()}
    username = values.get("email_username", "")
    if not values.get("address") and ADDRESS.fullmatch(username):
        values["address"] = username.lower()
    if provider := find_provider(domain_of(values.get("address", ""))):
        values["email_imap_host"] = values.get("email_imap_host") or provider.imap
        values["email_smtp_host"] = values.get("email_smtp_host") or provider.smtp
    settings = Settings(**values)
    _check(settings)
    return settings


def _check(s: Settings) -> None:
    for broken, message in (
        (not s.owners, "Set YOKEMAIL_OWNERS to your own address, or run `yokemail init`."),
        (not s.email_username, "Set EMAIL_USERNAME to the assistant's mailbox login."),
        (not s.address, "EMAIL_USERNAME is not an address, so set YOKEMAIL_ADDRESS."),
        (not s.email_imap_host, "Set EMAIL_IMAP_HOST to the mailbox's IMAP server."),
        (not s.email_smtp_host, "Set EMAIL_SMTP_HOST to the mailbox's SMTP server."),
        (
            not (s.email_password or s.oauth_refresh_token),
            "Set EMAIL_PASSWORD to the mailbox's app password.",
        ),
        (
            s.oauth_refresh_token and not (s.oauth_token_url and s.oauth_client_id),
            "A refresh token needs YOKEMAIL_OAUTH_TOKEN_URL and YOKEMAIL_OAUTH_CLIENT_ID too.",
        ),
        (
            any(map(s.is_own, s.owners)),
            "YOKEMAIL_OWNERS holds the assistant's own address. It needs a mailbox of its own.",
        ),
        ("*" in s.peers, "YOKEMAIL_PEERS takes addresses and domains, not a bare *."),
    ):
        if broken:
            raise SettingsError(message)
    if s.email_recipient_whitelist_json:
        try:
            s.may_write_to(s.address)
        except (ValueError, TypeError):
            raise SettingsError(
                'EMAIL_RECIPIENT_WHITELIST_JSON: write {"addresses": [...], "domains": [...]}.'
            ) from None
