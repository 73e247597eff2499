"""An AI assistant with an email address."""


def __getattr__(name: str) -> object:
    # Built on demand, because an idle tick must not import yoker.
    if name == "__YOKER_MANIFEST__":
        from yokemail.plugin import MANIFEST

        return MANIFEST
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
