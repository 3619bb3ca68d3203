from scenetree._support.batch import run_batch
from scenetree._support.checkpoint import Checkpoint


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


def test_a_checkpoint_counts_while_inputs_and_outputs_are_unchanged(tmp_path):
    for name in "abc":
        (tmp_path / name).write_text(name)

    def run():
        return run_batch(
            lambda name: (tmp_path / f"{name}.out").write_text(name),
            "abc",
            checkpoint=Checkpoint(tmp_path.name, {name: [tmp_path / name] for name in "abc"}, int),
            outputs=lambda name: [tmp_path / f"{name}.out"],
            threads=True,
        )

    run()
    (tmp_path / "a").write_text("changed")
    (tmp_path / "b.out").write_text("changed")
    assert run().skipped == ["c"]
    assert run().skipped == ["a", "b", "c"]
