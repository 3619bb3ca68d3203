"""Concepts, lessons and proposals follow the renaming of a folder's classes, and its undoing."""

from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING

from msgspec import structs

from scenetree._support.jobs import failure_lines
from scenetree.cite.knowledge.names import (
    folded,
    is_nameless,
    parse,
    respelled,
    same,
    spelled,
    terms,
)
from scenetree.learning.knowledge_file import KnowledgeFile
from scenetree.learning.learner import Learner
from scenetree.learning.proposals import (
    LiveProposals,
    Stored,
    proposals_path,
    read_proposals,
    write_proposals,
)
from scenetree.scene import SceneError
from scenetree.storage import store
from scenetree.storage.folder import Folder

if TYPE_CHECKING:
    from scenetree.cite.knowledge.contents import KnowledgeContents
    from scenetree.cite.knowledge.lessons import Lesson
    from scenetree.cite.knowledge.taxonomy import Taxonomy

Changes = Mapping[str, str]
Moved = Mapping[str, Collection[int]]


def follow_renaming(folder: Folder, changes: Changes, token: str) -> None:
    """The folder's regions have new names. A second call with the same token changes nothing."""

    def rename(stored: Stored) -> Stored:
        before = {each.id: each.name for each in stored.proposals if each.name in changes}
        if token in stored.renamed or not before:
            return stored
        renamed = _with_names(stored, {id: changes[name] for id, name in before.items()})
        return structs.replace(renamed, renamed=stored.renamed | {token: before})

    _change_proposals(folder, rename)
    action = "renaming " + ", ".join(map(repr, changes))
    for file in KnowledgeFile.of(folder):
        with file.exclusive():
            is_repeat = token in file.renamings()
            with file.current().changing(None if is_repeat else action, renaming=token) as contents:
                _follow(contents, [*file.images_of(folder, contents).values()], changes)
    teach_again(folder, _images_with(folder, changes))


def reverse_renaming(folder: Folder, changes: Changes, token: str, *, merged: bool) -> None:
    """The regions have their names back. ``merged`` says that several classes had become one."""
    back = {} if merged else {new: old for old, new in changes.items()}

    def restore(stored: Stored) -> Stored:
        names = {each.id: back[each.name] for each in stored.proposals if each.name in back}
        restored = _with_names(stored, names | stored.renamed.get(token, {}))
        others = {other: was for other, was in stored.renamed.items() if other != token}
        return structs.replace(restored, renamed=others)

    _change_proposals(folder, restore)
    for file in KnowledgeFile.of(folder):
        with file.exclusive():
            knowledge = file.current()
            if file.renamings()[-1:] == [token]:
                knowledge.contents = file.take_back(knowledge.contents)
            # Lessons that were taught since, or all if concepts were edited since, go by name.
            with knowledge.changing(None) as contents:
                _follow(contents, [*file.images_of(folder, contents).values()], back)
            file.drop_renaming(token)
    teach_again(folder, _images_with(folder, changes.values()))


def teach_again(folder: Folder, images: list[str]) -> None:
    """Bring lessons up to date where the photos are at hand. ``learn`` sees to the others."""
    for file in KnowledgeFile.of(folder) if images else ():
        Learner(folder, knowledge=file.path).follow_renaming(images)


def _images_with(folder: Folder, names: Collection[str]) -> list[str]:
    """The taught images that have one of the names, and those whose lessons a merge has spoilt.

    Those that are open count too, since their lessons waited for the renaming.
    """
    images = []
    for file in KnowledgeFile.of(folder):
        contents = file.current().contents
        for image, key in file.images_of(folder, contents).items():
            lesson = contents.lessons[key]
            is_spoilt = lesson.source and not (lesson.source.digest or lesson.withdrawn)
            is_open = store.live_annotation(folder.annotation_path(image)) is not None
            if is_spoilt or is_open or any(each.name in names for each in lesson.meanings):
                images.append(image)
    return images


def _with_names(stored: Stored, names: Mapping[int, str]) -> Stored:
    renamed = (structs.replace(p, name=names.get(p.id, p.name)) for p in stored.proposals)
    return structs.replace(stored, proposals=tuple(renamed))


def _change_proposals(folder: Folder, change: Callable[[Stored], Stored]) -> None:
    for image in folder.names:
        annotation_path = folder.annotation_path(image)
        if not (path := proposals_path(annotation_path)).exists():
            continue
        live = (annotation := store.live_annotation(annotation_path)) and LiveProposals.of(
            annotation
        )
        if live and live.all:
            live.update(change)
        elif (changed := change(stored := read_proposals(path))) != stored:
            write_proposals(path, changed)


def _follow(contents: "KnowledgeContents", keys: list[str], changes: Changes) -> None:
    """Rename or merge the concepts that no region calls by their names any more."""
    taxonomy, lessons = contents.taxonomy, contents.lessons
    labels = {changes.get(m.name, m.name) for key in keys for m in lessons[key].meanings}
    in_use = {term for label in labels | {*changes.values()} for term in terms(label)}
    merged_before, moved = set(taxonomy.merged), _moved_concepts(contents, keys, changes)
    for old, new in _name_by_name(changes):
        old_name, new_name = parse(old)[-1][1], parse(new)[-1][1]
        if is_nameless(new) or (folded(old_name) in in_use and not same(old_name, new_name)):
            continue
        for concept in [*taxonomy.described(old), *moved.get(old, ())]:
            if concept in taxonomy.graph and taxonomy.name(concept) != new_name:
                _rename_or_merge(contents, concept, new_name, taxonomy.described(new))
                contents.edits += 1
    joined = {taxonomy.current(each) for each in taxonomy.merged.keys() - merged_before}
    for key in keys:
        lessons[key] = _relabelled(lessons[key], taxonomy, changes, joined, moved)


def _moved_concepts(contents: "KnowledgeContents", keys: list[str], changes: Changes) -> Moved:
    """For each old name, its concepts that have been moved from the types that it gives."""
    taxonomy, moved = contents.taxonomy, dict[str, set[int]]()
    meanings = (each for key in keys for each in contents.lessons[key].meanings)
    for name, concept in {(each.name, each.concept) for each in meanings if each.name in changes}:
        if concept in taxonomy.called(parse(name)[-1][1]) and concept not in taxonomy.described(
            name
        ):
            moved.setdefault(name, set()).add(int(concept))
    return moved


def _name_by_name(changes: Changes) -> list[tuple[str, str]]:
    """Each change, then those that it makes to the types and the object of a description."""
    pairs = list(changes.items())
    for old, new in changes.items():
        before, after = parse(old), parse(new)
        if [sign for sign, _ in before] == [sign for sign, _ in after]:
            ends = range(len(before) - 1, 0, -1)
            pairs += [(spelled(before[:end]), spelled(after[:end])) for end in ends]
    return pairs


def _rename_or_merge(
    contents: "KnowledgeContents", concept: int, name: str, named: list[int]
) -> None:
    taxonomy = contents.taxonomy
    for other in (each for each in (*named, *taxonomy.called(name)) if each != concept):
        both_alone = other in named and all(map(taxonomy.stands_alone, (concept, other)))
        if (both_alone or taxonomy.beside(concept, other)) and contents.can_merge(concept, other):
            return contents.merge(concept, other)
    taxonomy.rename(concept, name)


def _relabelled(
    lesson: "Lesson", taxonomy: "Taxonomy", changes: Changes, joined: set[int | None], moved: Moved
) -> "Lesson":
    """A lesson with its regions' new names, as far as those still describe their concepts."""

    def fits(old: str, concept: int | str) -> bool:
        if old not in changes or isinstance(concept, str):
            return old in changes and (concept == "" or same(str(concept), old))
        new = parse(changes[old])[-1][1] if concept in moved.get(old, ()) else changes[old]
        return taxonomy.current(concept) in taxonomy.described(new)

    if any(fits(each.description, each.concept) for each in lesson.examples):
        examples = [
            structs.replace(each, description=changes[each.description])
            if fits(each.description, each.concept)
            else each
            for each in lesson.examples
        ]
        lesson = structs.replace(lesson, examples=examples)
    # What was a wrong name may be the right one after a merge.
    wrong = {taxonomy.current(each.concept) for each in lesson.examples if not each.positive}
    if lesson.source and wrong & joined:
        lesson = structs.replace(lesson, source=structs.replace(lesson.source, digest=""))
    return lesson.with_meanings(
        structs.replace(
            each,
            name=changes[each.name],
            concept=changes[each.name] if each.concept == each.name else each.concept,
        )
        if fits(each.name, each.concept)
        else each
        for each in lesson.meanings
    )


def rename_concept(
    folder: Folder, taxonomy: "Taxonomy", concept: int, name: str, into: int | None
) -> None:
    """Rename the classes that have a concept's name. With ``into``, it is merged into that."""
    from scenetree.learning.class_renaming import names_in_use, rename_classes

    if concept not in taxonomy.graph:
        return
    labels, old = sorted(names_in_use(folder)), taxonomy.name(concept)
    changes = {label: respelled(label, old, name) for label in labels}
    if into is not None:
        if same(old, name):
            return
        # Its own regions join the other's class, however that is spelled.
        theirs = (label for label in labels if into in taxonomy.described(label))
        label = next(theirs, taxonomy.label(into))
        changes |= {own: label for own in labels if concept in taxonomy.described(own)}
    changes = {old: new for old, new in changes.items() if old != new}
    if changes and (failures := rename_classes(folder, changes).failures):
        raise SceneError("\n".join(["Not everything was renamed:", *failure_lines(failures)]))


def undo_if_latest(folder: Folder, token: str) -> bool:
    """Take back the folder's latest renaming, if it is that of a token."""
    from scenetree.learning.class_renaming import undo_renaming
    from scenetree.learning.renaming_notes import notes

    tokens = (path.stem for path, note in notes(folder.annotations) if note.state != "undone")
    if token != next(tokens, None):
        return False
    if failures := undo_renaming(folder).failures:
        raise SceneError("\n".join(["Not everything was renamed back:", *failure_lines(failures)]))
    return True
