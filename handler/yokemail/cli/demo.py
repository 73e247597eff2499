"""`yokemail demo`: a short story, played through the real handler on local servers."""

from argparse import Namespace

from yokemail.errors import Problem


def main(args: Namespace) -> int:
    try:
        from yokemail.sandbox.story import play
    except ImportError as error:
        raise Problem(
            f'The demo needs {error.name}. In the checkout, run: pip install ".[demo]"'
        ) from None
    play()
    return 0
