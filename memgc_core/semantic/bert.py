"""The default encoder and judge: BERT or RoBERTa models, run on the CPU by CTranslate2."""

import json
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from filelock import FileLock

from memgc_core.errors import UsageError
from memgc_core.extras import install_command
from memgc_core.semantic.cache import cache_folder, key_of
from memgc_core.semantic.extra import is_installed
from memgc_core.semantic.models import Progress

# All that is read of a model. None of these can hold a pickle or code.
_CONFIG, _TOKENIZER, _WEIGHTS = _FILES = "config.json", "tokenizer.json", "model.safetensors"
_HEAD = "head.npy"
_MOST_TOKENS = 510
_RECIPE = 1
"""Raise this when a change here or in `conversion` changes the answers."""


class _Bert:
    def __init__(self, source: str, threads: int, progress: Progress) -> None:
        """`source` is a folder, or a name on the hub. Nothing is loaded before it is needed."""
        if not is_installed():
            raise UsageError(f"--semantic needs an extra: {install_command('semantic')}")
        self._is_folder = source.startswith((".", "~")) or Path(source).is_absolute()
        source = str(Path(source).expanduser().absolute()) if self._is_folder else source
        self._source, self._threads, self._progress = source, threads, progress
        try:
            files = [(Path(source) / name).stat() for name in _FILES] if self._is_folder else []
        except OSError as error:
            raise UsageError(f"A model's folder must have {', '.join(_FILES)}: {error}.") from None
        self.name = f"{source} {_RECIPE} {[(file.st_size, file.st_mtime_ns) for file in files]}"

    def _run(self, inputs: Sequence[str | tuple[str, str]]) -> Iterator[tuple[list[int], Any]]:
        """Some inputs' places with their output, a batch at a time.

        Padding would move the answers a little, so a batch has inputs of one length only.
        """
        by_length = defaultdict(list)
        encodings = [self._tokenizer.encode(text, encode_special_tokens=True) for text in inputs]
        for place, encoding in enumerate(encodings):
            by_length[len(encoding)].append(place)
        for places in by_length.values():
            ids = [encodings[place].ids for place in places]
            types = [encodings[place].type_ids for place in places]
            yield places, self._network.forward_batch(ids, token_type_ids=types)

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(self._folder / _TOKENIZER)
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MOST_TOKENS)
        return tokenizer.compile()

    @cached_property
    def _network(self) -> Any:
        import ctranslate2

        return ctranslate2.Encoder(str(self._folder), "cpu", intra_threads=self._threads)

    @cached_property
    def _folder(self) -> Path:
        """The model in CTranslate2's format, which is made once and appears whole or not at all."""
        folder = cache_folder() / "models" / key_of(self.name, None).hex()
        try:
            if not folder.exists():
                config, tokenizer, weights = map(self._file, _FILES)
                folder.parent.mkdir(parents=True, exist_ok=True)
                with FileLock(folder.with_suffix(".lock")):
                    if not folder.exists():
                        self._convert(config, tokenizer, weights, folder)
        except OSError as error:
            raise UsageError(
                f"Cannot keep the model {self._source} in {folder}: {error}."
            ) from error
        return folder

    def _file(self, name: str) -> Path:
        if self._is_folder:
            return Path(self._source) / name
        from memgc_core.semantic.download import download

        try:
            return download(self._source, name, self._progress)
        except Exception as error:  # The hub's client raises those of several libraries.
            self._progress("Downloading", 0.0)  # If it was cancelled, this says so again.
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise UsageError(
                f"Cannot download {name} of the model {self._source}: {cause}. Run this once while "
                f"online, or copy the model's {', '.join(_FILES)} to a folder and name that in "
                "semantic.encoder or semantic.judge. --no-semantic scans without the models."
            ) from error

    def _convert(self, config: Path, tokenizer: Path, weights: Path, folder: Path) -> None:
        from safetensors import SafetensorError

        from memgc_core.semantic.conversion import convert

        self._progress("Preparing a model", 0.0)
        with TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, "model")
            draft.mkdir()
            try:
                head = convert(weights, json.loads(config.read_bytes()), draft)
            except (KeyError, TypeError, ValueError, SafetensorError) as error:
                raise UsageError(
                    f"{self._source} is not a BERT or RoBERTa model that memgc can read: {error!r}."
                ) from error
            if head is not None:
                np.save(draft / _HEAD, head)
            shutil.copyfile(tokenizer, draft / _TOKENIZER)
            draft.rename(folder)


class BertEncoder(_Bert):
    def encode(self, texts: Sequence[str]) -> list[list[float]]:
        """The mean of each text's token vectors."""
        vectors: dict[int, list[float]] = {}
        for places, output in self._run(texts):
            vectors |= zip(
                places, np.asarray(output.last_hidden_state).mean(1).tolist(), strict=True
            )
        return [vectors[place] for place in range(len(texts))]


class BertJudge(_Bert):
    def entails(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        if not (self._folder / _HEAD).exists():
            raise UsageError(
                f"semantic.judge must have an 'entailment' label: {self._source} has none."
            )
        head, chances = np.load(self._folder / _HEAD).astype(float), np.zeros(len(pairs))
        for places, output in self._run(pairs):
            for place, pooled in zip(places, np.asarray(output.pooler_output), strict=True):
                odds = np.exp(head @ np.append(pooled, 1))
                chances[place] = odds[0] / odds.sum()
        return list(chances)
