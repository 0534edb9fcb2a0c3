"""How exports write that an article has no date."""

NO_DATE = frozenset({"", "-", "na", "n/a", "#n/a", "<na>", "nan", "nat", "none", "null", "\\n", "unknown", "undated"})
