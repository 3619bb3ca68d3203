from scenetree._support.batch import run_batch


def test_a_second_run_does_only_what_is_missing(tmp_path):
    sources = [tmp_path / f"{name}.in" for name in "abc"]
    for source, text in zip(sources, ["1", "two", "3"], strict=True):
        source.write_text(text)

    def run():
        return run_batch(
            lambda source: source.with_suffix(".out").write_text(str(int(source.read_text()))),
            sources,
            is_finished=lambda source: source.with_suffix(".out").exists(),
            name=lambda source: source.name,
            threads=True,
        )

    first = run()
    assert list(first.results) == ["a.in", "c.in"]
    assert repr(first).startswith("2 done, 1 failed\nb.in: ValueError")

    sources[1].write_text("2")
    (tmp_path / "c.out").unlink()
    second = run()
    assert (list(second.results), second.skipped) == (["b.in", "c.in"], ["a.in"])
    assert second.summary() == "2 done, 1 up to date"
