from types import SimpleNamespace

import pytest

from rosenblatt.files.reading import ReadOptions, limits, open_data


@pytest.fixture
def file(tmp_path):
    """Write a file and give its path."""

    def write(content, name="data"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(file):
    """Read content, paths or a frame to the end, as plain lists."""

    def read(data, options=None, **choices):
        data = file(data) if isinstance(data, str | bytes) else data
        with open_data(data, ReadOptions(**options or {}), **choices) as source:
            batches = source.scan(list)
        rows = []
        for batch in batches:
            if source.layout.sparse:
                pairs = list(zip(batch.indices.tolist(), batch.data.tolist(), strict=True))
                rows += [pairs[batch.indptr[at] : batch.indptr[at + 1]] for at in range(len(batch))]
            else:
                rows += batch.frame.rows()
        return SimpleNamespace(
            layout=source.layout,
            notes=" ".join(source.notes),
            batches=batches,
            rows=rows,
            labels=[label for b in batches if b.labels is not None for label in b.labels],
            lines=[line for batch in batches for line in batch.lines.tolist()],
        )

    return read


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    """Run once as for a small file, and once as for a large one: compiled, in many blocks."""
    if request.param == "large":
        monkeypatch.setattr(limits, "SMALL_FILE_BYTES", 0)
        monkeypatch.setattr(limits, "BLOCK_BYTES", 32)
        monkeypatch.setattr(limits, "BLOCK_LINES", 3)
