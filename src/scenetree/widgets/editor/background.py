from scenetree.widgets.editor.workers import describe_failure, is_exiting

__all__ = ["describe_failure", "is_exiting"]
