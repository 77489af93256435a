"""Texts that mean something in one output or another."""

import re

AWKWARD = [
    "<script>alert(1)</script><img src=x onerror=alert(1)>",
    "\"'><svg onload=alert(1)> </title></textarea>",
    "]]> &amp; &#0; <!-- <?xml",
    "{{ 7*7 }} {name} {0} %s %(x)s ${x}",
    '=HYPERLINK("x")',
    "@SUM(1);=1+1\n-2+3",
    'a\\" "b\\',
    'NEAR(a b) OR "c* ^d :kind/x',
    "'); DROP TABLE x; -- :a ? %",
    "[/bold] [link=x]y :smile:",
    "$(id) `id`",
    "a\r\nSet-Cookie: b=c",
    "\x1b[2J\x1b]0;x\x07 \x9b31m \x0b\x7f\uffff",
    "\u202egpj.exe\u2066 \u2028.",
    "می\u200cخواهم 👩\u200d🔬 \U0001fa77 Kauppa\xadhalli 東京",
]
OBEYED = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def seen(text):
    """What no output may lose: all but spaces, controls and what is not a character."""
    return re.sub(r"[\s\uffff]", "", OBEYED.sub("", text))
