"""The Markdown store: one file, or the memory files in a folder."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from memgc_core.errors import StoreError
from memgc_core.records import Problem
from memgc_core.settings import StoreConfig
from memgc_core.stores.files.markdown import folders, roles
from memgc_core.stores.files.markdown.contents import Contents
from memgc_core.stores.files.markdown.snapshot import MarkdownSnapshot
from memgc_core.stores.files.store import Files, FileStore
from memgc_core.stores.files.text import read_file
from memgc_core.stores.files.writing import exclusive


class MarkdownStore(FileStore):
    """A memory is a bullet, a paragraph, a Hermes entry or a whole topic file."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        config: StoreConfig = StoreConfig(),  # noqa: B008
    ) -> None:
        super().__init__(path, config)
        # What a person kept in one file must also hold when its whole folder is pruned.
        self.key, self.part = "markdown:", self.file_name

    @classmethod
    def detect(cls, location: str, config: StoreConfig) -> bool:
        path = Path(location)
        if os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises on a closed folder)
            # A folder that a prune has emptied is still the store that its journal is for.
            return bool(folders.memory_files(path.resolve())) or (
                (
                    folders.profile_of(path.resolve()) is not None
                    or folders.is_memory_folder(path.resolve())
                )
                and all(child.name.startswith(".") for child in path.iterdir())
            )
        return path.suffix.lower() in folders.SUFFIXES and os.path.isfile(path)  # noqa: PTH113

    def paths(self) -> dict[str, Path]:
        if not self._is_folder:
            return super().paths()
        # A link is either a second name for a file that is listed anyway, or leads outside.
        found = (path for path in self._listed() if path.resolve() == path)
        return {path.relative_to(self.folder).as_posix(): path for path in found}

    def path_of(self, name: str) -> Path:
        if not self._is_folder:
            return self.path
        path = self.folder / name
        if not path.resolve().is_relative_to(self.folder):
            raise StoreError(f"{path} lies outside {self.name}, so memgc will not write it.")
        return path

    def parse(self, files: Files) -> MarkdownSnapshot:
        contents = Contents(files, self.folder, is_folder=self._is_folder)
        snapshot = MarkdownSnapshot(contents, self.path_of)
        read = {file.path for file in files.values()}
        for path in self._listed() if self._is_folder else ():
            if path.resolve() not in read and path.resolve() != path:
                message = "it is a link to a file outside the store, and was not read"
                snapshot.page.problems.append(Problem(str(path), message))
        return snapshot

    @contextmanager
    def lock(self) -> Iterator[None]:
        with ExitStack() as locks:
            locks.enter_context(exclusive(self.folder))
            for path in self.paths().values():
                is_candidate = path.name.endswith((folders.INDEX, "USER.md"))
                if is_candidate and roles.is_hermes(path, read_file(path).data):
                    locks.enter_context(exclusive(roles.lock_file(path), create=True))
            yield

    @property
    def _is_folder(self) -> bool:
        return self.file_name == "."

    def _listed(self) -> list[Path]:
        try:
            return folders.memory_files(self.folder, or_any=True)
        except OSError as error:
            raise StoreError(f"Cannot read {self.name}: {error.strerror}.") from error
