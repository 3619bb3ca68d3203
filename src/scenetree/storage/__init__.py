"""A folder's live scenes: one save path, versions, unsaved copies and classes."""
