"""Checkpoints that all ranks write together, and that load on any mesh. docs/sharding.md gives the format."""

import os

import weft
import weft.distributed.checkpoint.state_dict
from weft._lacking import missing_names, refuse
from weft.distributed.checkpoint import _loading, _saving, stateful
from weft.distributed.checkpoint._team import CheckpointException, Team


class _Folder:
    def __init__(self, path: str) -> None:
        self.path = path


class FileSystemReader(_Folder):
    """Another way to name the folder that `load` reads."""


class FileSystemWriter(_Folder):
    """Another way to name the folder that `save` writes. The counts and `sync_files` only tune PyTorch's speed."""

    def __init__(
        self,
        path: str,
        single_file_per_rank: bool = True,
        sync_files: bool = True,
        thread_count: int = 1,
        per_thread_copy_ahead: int = 10_000_000,
        overwrite: bool = True,
    ) -> None:
        refuse("FileSystemWriter", single_file_per_rank=not single_file_per_rank, overwrite=not overwrite)
        super().__init__(path)


def _folder_of(checkpoint_id: str | None, storage: _Folder | None) -> str:
    if checkpoint_id is None and storage is None:
        raise RuntimeError("a checkpoint needs a folder: pass it as checkpoint_id")
    return os.fspath(storage.path if checkpoint_id is None else checkpoint_id)


@weft.disable
def save(
    state_dict: dict,
    *,
    checkpoint_id: str | None = None,
    storage_writer: FileSystemWriter | None = None,
    planner: None = None,
    process_group: ProcessGroup | None = None,
    no_dist: bool = False,
) -> None:
    """Stores what all ranks hold. Until it is all on disk, the folder still holds its previous checkpoint."""
    refuse("checkpoint.save", planner=planner is not None)
    with weft.no_grad():
        _saving.save(state_dict, _folder_of(checkpoint_id, storage_writer), Team(process_group, no_dist))


@weft.disable
def load(
    state_dict: dict,
    *,
    checkpoint_id: str | None = None,
    storage_reader: FileSystemReader | None = None,
    planner: None = None,
    process_group: ProcessGroup | None = None,
    no_dist: bool = False,
) -> None:
    """Fills the tensors of `state_dict` in place, and replaces its plain values. A rank reads only the parts it holds."""
    refuse("checkpoint.load", planner=planner is not None)
    with weft.no_grad():
        _loading.load(state_dict, _folder_of(checkpoint_id, storage_reader), Team(process_group, no_dist))


__getattr__ = missing_names("weft.distributed.checkpoint")
