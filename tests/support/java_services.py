"""The services in fixtures/services/bank, and the jars that they need."""

import re

from support.command import ROOT
from support.jars import MOCKITO_5

BANK = ROOT / "fixtures/services/bank"
SPRING_6 = (
    MOCKITO_5,
    "org.springframework:spring-web:6.1.14",
    "org.springframework:spring-context:6.1.14",
    "org.springframework.data:spring-data-commons:3.3.5",
    "jakarta.inject:jakarta.inject-api:2.0.1",
    "jakarta.annotation:jakarta.annotation-api:2.1.1",
    "com.google.inject:guice:7.0.0",
)
SPRING_5 = MOCKITO_5, "org.springframework:spring-web:5.3.31"


def unwrapped(code):
    """On one line, as if no statement had been broken."""
    return " ".join(re.sub(r"(?<=\()\n +|\n +(?=\.)|\"\n +\+ \"", "", code).split())


def written_for(files, method):
    """The text of each test of `Class.method`, on one line."""
    tests = (each for text in files.values() for each in text.split("    @Test\n")[1:])
    wanted = (each for each in tests if re.search(rf'@DisplayName\("(\w+\.)*{method}: ', each))
    found = [unwrapped(each.partition("\n    }\n")[0]) for each in wanted]
    assert found
    return found
