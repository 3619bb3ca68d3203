"""Ctrl+C in the middle of a job."""


def interrupt_once(monkeypatch, module, name, at_call):
    """Make one call of a function raise. Returns a list of the names that it is called on."""
    function, seen = getattr(module, name), []

    def interrupted(item, **options):
        seen.append(item.name)
        if len(seen) == at_call:
            raise KeyboardInterrupt
        return function(item, **options)

    monkeypatch.setattr(module, name, interrupted)
    return seen
