"""A folder that learns: its lessons, the proposer and stored proposals."""
