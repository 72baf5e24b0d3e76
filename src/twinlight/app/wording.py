"""The library's messages, whose advice is for a terminal, as the page shows them."""

import re

_ADVICE = (
    (
        r"Name the right one with --column (\w+)=NAME, or the setting \S+",
        r"Choose \1 under Columns.",
    ),
    (r"(?:give|with) --column (\w+)=(?:NAME|UNIT)", r"by choosing \1 under Columns"),
    (r"(give|with) --column (\w+)=([^\s,;]*[^\s,;.])", r"\1 \2: \3 under Columns"),
    (r"--column (\w+)=([^\s,;]*[^\s,;.])", r"\1: \2"),
    (r"Check the settings archives\..*", "Try again later."),
)


def for_the_page(message: str) -> str:
    for pattern, words in _ADVICE:
        message = re.sub(pattern, words, message)
    return message
