"""Writing a set of names briefly."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())
