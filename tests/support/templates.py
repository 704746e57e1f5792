"""What the writers of random projects share.

In their templates, `$N` is a variable, `$v` a number, `$o` the object in hand, `$x` a fresh name
and `$body` the lines that go inside.
"""

import random
import re
import textwrap
from string import Template


def fill(template, **values):
    """Fills in the names that are given, and indents `$body` as its line is."""
    if body := values.pop("body", None):
        template = re.sub(r"(?m)^( *)\$body$", lambda m: textwrap.indent(body, m[1]), template)
    for _ in range(2):  # a value may be a template itself
        template = Template(template).safe_substitute(values)
    return template


class Writer:
    def __init__(self, seed):
        self.seed = seed
        self.random = random.Random(seed)
        self.count = 0

    def pick(self, options):
        return self.random.choice(options)

    def chance(self, share):
        return self.random.random() < share

    def fresh(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"
