"""What libraries do, loaded from the tables in `rules/libraries/` and the user's own."""

from leakcheck.knowledge.entries import Entry, TableError
from leakcheck.knowledge.lookup import Knowledge, load

__all__ = ["Entry", "Knowledge", "TableError", "load"]
