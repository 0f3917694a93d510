"""Data frames of pandas and polars, and Parquet files."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from msbnlang import files, limits
from msbnlang.diagnostics import refuse
from msbnlang.records.columns import Cells, RowBatch, as_texts
from msbnlang.records.sheet import THREE_DECIMALS, Sheet, cell_text, typed_text

if TYPE_CHECKING:
    import polars as pl

_BATCH_CELLS = 2**22


def read_frame(frame: Any) -> Sheet:
    # By module name, since importing either library to ask costs more than reading a small frame.
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(frame).__mro__}
    if ("pandas", "DataFrame") in kinds:
        return _from_pandas(frame)
    if kinds & {("polars", "DataFrame"), ("polars", "LazyFrame")}:
        return _from_polars(frame.lazy().collect().lazy(), None)
    raise refuse(
        f"expected records, but found {type(frame).__name__}",
        "give the path of a file, or a pandas or polars data frame",
    )


def read_parquet(path: Path) -> Sheet:
    import polars as pl

    try:
        return _from_polars(pl.scan_parquet(files.read_bytes(path, limits.RECORD_BYTES)), path)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise refuse(f"cannot read this as a Parquet file: {reason}", at=path) from None


def polars_cells(frame: pl.DataFrame) -> list[Cells]:
    import polars as pl

    columns = frame.select(pl.all().fill_null(""))
    distinct = columns.select(pl.all().unique(maintain_order=True).implode()).row(0)
    indexes = columns.select(
        pl.nth(at).cast(pl.Enum(texts)).to_physical() for at, texts in enumerate(distinct)
    )
    return [
        Cells(as_texts(texts), index.to_numpy())
        for texts, index in zip(distinct, indexes, strict=True)
    ]


def _from_polars(frame: pl.LazyFrame, path: Path | None) -> Sheet:
    import polars as pl

    schema = frame.collect_schema()
    categories = {
        at: kind.categories.to_list() if isinstance(kind, pl.Enum) else []
        for at, kind in enumerate(schema.dtypes())
        if isinstance(kind, pl.Enum | pl.Categorical)
    }
    sheet = Sheet(path, schema.names(), categories=categories, is_frame=True)
    height = frame.select(pl.len()).collect().item()
    sheet.check_size(height)
    texts = frame.select(_text(at, kind).alias(str(at)) for at, kind in enumerate(schema.dtypes()))
    step = _BATCH_CELLS // max(len(schema), 1)
    parts = ((start, texts.slice(start, step).collect()) for start in range(0, height, step))
    return sheet.filled(
        RowBatch(np.arange(part.height) + start + 1, polars_cells(part)) for start, part in parts
    )


def _text(position: int, kind: pl.DataType) -> pl.Expr:
    import polars as pl

    column = pl.nth(position)
    if kind.is_nested() or kind in (pl.Object, pl.Binary):
        return pl.when(column.is_not_null()).then(pl.lit(f"<{kind.base_type()}>"))
    if kind == pl.Duration:
        return column.dt.to_string("iso")
    if not kind.is_numeric() or kind.is_integer():
        return column.cast(pl.String)
    text = (column.fill_nan(None) if kind.is_float() else column).cast(pl.String)
    return text.str.replace(THREE_DECIMALS.pattern, "${0}0")  # As `cell_text` does.


def _from_pandas(frame: Any) -> Sheet:
    """Through `factorize`, which needs no pyarrow and takes columns of mixed objects."""
    named = [level for level in frame.index.names if level and level not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    categories = {
        at: [_encodable(typed_text(value)) for value in kind.categories.array]
        for at, kind in enumerate(frame.dtypes)
        if kind.name == "category"
    }
    sheet = Sheet(
        None, [typed_text(header) for header in frame.columns], categories=categories, is_frame=True
    )
    sheet.check_size(len(frame))
    columns = [_pandas_cells(column) for _, column in frame.items()]
    return sheet.filled([RowBatch(np.arange(len(frame)) + 1, columns)])


def _pandas_cells(column: Any) -> Cells:
    if column.dtype == object:
        # As objects, True equals 1, and a list cannot be hashed.
        column = column.map(cell_text, na_action="ignore")
    index, values = column.factorize()
    texts = [cell_text(value) for value in values.array]
    if (index < 0).any():
        index, texts = index + 1, ["", *texts]
    return Cells(as_texts(map(_encodable, texts)), index)


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
