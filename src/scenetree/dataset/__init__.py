"""A folder as a data set: tables, queries, renaming, checks, import and export."""
