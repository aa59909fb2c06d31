"""The callable for Ray Data's `map_batches`."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

import pyarrow as pa

from gpa_edge.advisor import Advisor
from gpa_edge.engines.base import Pipeline
from gpa_edge.errors import GpaError, UnreadableError
from gpa_edge.images.decode import check_readable
from gpa_edge.images.formats import SIGNATURE_BYTES, is_picture
from gpa_edge.library.layouts import OTHER_FIELDS, Record
from gpa_edge.library.names import model_name
from gpa_edge.results import Result

#: Fixed, so that a batch with nothing but errors, or with no objects, fits the same Parquet files.
SCHEMA = pa.schema(
    {
        "path": pa.string(),
        "label": pa.string(),
        "p_private": pa.float64(),
        "objects": pa.map_(pa.string(), pa.int32()),
        "scenes": pa.map_(pa.string(), pa.float64()),
        "gps": pa.bool_(),
        "frame": pa.int64(),
        "detector_skipped": pa.bool_(),
        "error": pa.string(),
        **dict.fromkeys(OTHER_FIELDS, pa.string()),
        "model": pa.string(),
    }
)


class ClassifyPhotos:
    """Turns a batch of files into a row of `SCHEMA` for each picture. The arguments are `Advisor`'s.

    A batch has `path` and `bytes` columns, as `read_binary_files(..., include_paths=True)` gives, and
    its sidecars are dropped. With `path` alone, each worker reads the files itself.
    """

    def __init__(self, *model: Any, **options: Any) -> None:
        self._advisor = Advisor(*model, **options)
        self._model = model_name(self._advisor)

    def __call__(self, batch: Mapping[str, Sequence[Any]] | pa.Table) -> pa.Table:
        columns = batch.to_pydict() if isinstance(batch, pa.Table) else batch
        if "path" not in columns:
            raise GpaError("A batch needs a path column. Pass include_paths=True to read_binary_files.")
        paths = [str(path) for path in columns["path"]]
        files = zip(paths, columns["bytes"] if "bytes" in columns else [None] * len(paths), strict=True)
        rows = self._advisor.runtime.map(self._row, files)
        return pa.Table.from_pylist([row for row in rows if row], SCHEMA)

    def _row(self, pipeline: Pipeline, file: tuple[str, bytes | None]) -> Record | None:
        path, content = file
        try:
            if content is not None:
                name, start = PurePath(path).name, content[:SIGNATURE_BYTES]
                if not is_picture(name, start):
                    return None
                check_readable(name, start)
            result = self._advisor.judge(pipeline, path if content is None else content)
        except UnreadableError as error:
            result = Result("error", error=str(error))
        record = result.record() | {"path": path, "model": self._model}
        return record | {name: str(record[name]) for name in OTHER_FIELDS if record.get(name) is not None}
