"""The knowledge base: its concepts, its lessons and its file."""
