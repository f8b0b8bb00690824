"""Which deleted path or script a reference means, if any, and how it is written today."""

import posixpath
from typing import NamedTuple
from urllib.parse import quote

from memgc_core.repository.facts import Gone, Repository
from memgc_core.text.references import Reference


class Dead(NamedTuple):
    reference: Reference
    gone: Gone
    respelled: str | None
    """What to write in the reference's place, if it was renamed."""
    is_exact: bool
    """Whether the reference gives the whole path, and not only its end."""


def resolve(reference: Reference, file: str, repository: Repository) -> Dead | None:
    """`file` is the memory's own, relative to the store's folder.

    A path is dead if history deleted one that ends so, and none that ends so is there today.
    """
    if reference.runner:
        gone = repository.gone_scripts.get((reference.runner, reference.name))
        return Dead(reference, gone, gone.successor, True) if gone else None
    if not (candidates := repository.gone.get(reference.name)):
        return None
    here = posixpath.dirname(posixpath.join(repository.folder, file))
    lead, path = _split_lead(reference.target, repository.root)
    # Where a path may start: the root, the memory's own folder, and the store's.
    bases = (here, ".") if reference.form == "link" else (".", here, repository.folder)
    whole = {posixpath.normpath(posixpath.join(base, path)): base for base in reversed(bases)}
    exact = [gone for gone in candidates if gone.name in whole]
    present = repository.present.get(reference.name, ())
    if any(known in whole for known in present):
        return None
    tail = "/" + posixpath.normpath(path)
    # A link or a command fails unless the file is just where it says. A reader looks further.
    is_strict = exact and (reference.form != "path" or lead.startswith("/"))
    if not is_strict and any(f"/{known}".endswith(tail) for known in present):
        return None
    meant = exact or [gone for gone in candidates if gone.name.endswith(tail) and not lead]
    # What fits several unrelated paths, as "index.ts" does, names a kind of file.
    if len({gone.successor or gone.name for gone in meant}) != 1 and not exact:
        return None
    gone = max(meant, key=lambda gone: gone.day)
    respelled = _respelled(reference, lead, gone, whole.get(gone.name)) if gone.successor else None
    return Dead(reference, gone, respelled, bool(exact))


def _split_lead(target: str, root: str) -> tuple[str, str]:
    """Splits off "./", or the start of an absolute path as far as the repository's own name."""
    for lead in ("./", f"{root}/"):
        if target.startswith(lead):
            return lead, target.removeprefix(lead)
    if target.startswith(("/", "~/")):
        above, name, path = target.partition(f"/{posixpath.basename(root)}/")
        if name:
            return above + name, path
    return "", target


def _respelled(reference: Reference, lead: str, gone: Gone, base: str | None) -> str:
    """The new path in the manner of the old: from the same folder, and no longer than need be."""
    path = gone.successor or ""
    if base is not None:
        path = posixpath.relpath(f"/{path}", f"/{base}")
    elif posixpath.dirname(path) == posixpath.dirname(gone.name):
        path = posixpath.join(
            posixpath.dirname(reference.target.rstrip("/")), posixpath.basename(path)
        )
    path += "/" * reference.target.endswith("/")
    return lead + (quote(path) if reference.form == "link" else path)
