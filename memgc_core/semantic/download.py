"""Fetches one of a model's files from the Hugging Face hub."""

import io
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from tqdm import tqdm

from memgc_core.semantic.models import Progress


def download(name: str, file: str, progress: Progress) -> Path:
    """`name` is `owner/model`, or `owner/model@revision`."""
    repository, _, revision = name.partition("@")

    class Bar(tqdm):  # type: ignore[misc]
        """Draws nothing itself, since the terminal may be the app's."""

        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"file": io.StringIO()})

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            size = max(self.total or 0, self.n, 1)
            progress(f"Downloading {repository} ({size / 1e6:,.0f} MB)", self.n / size)

    return Path(hf_hub_download(repository, file, revision=revision or None, tqdm_class=Bar))
