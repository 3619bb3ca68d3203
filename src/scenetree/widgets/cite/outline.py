"""A taxonomy as the rows of an outline."""

from collections.abc import Iterator

from scenetree.cite.taxonomy import Taxonomy


def outline(taxonomy: Taxonomy) -> Iterator[tuple[int, str, int]]:
    """(concept, its link to the row it hangs from, depth), each before what is below it.

    A shared concept is spelled out where it stands alone, or else where it first comes.
    """
    pending = [(root, "", 0) for root in taxonomy.roots()[::-1]]
    spelled = set()
    while pending:
        yield (row := pending.pop())
        concept, link, depth = row
        if concept not in spelled and not (link == "part-of" and taxonomy.stands_alone(concept)):
            spelled.add(concept)
            below = taxonomy.graph[concept].items()
            pending += [(child, edge["link"], depth + 1) for child, edge in below][::-1]
