"""Pictures: reading them, showing their channels, and recognising them again."""
