"""From a path or a data frame to a sheet."""

from __future__ import annotations

import os
from pathlib import Path

from msbnlang.diagnostics import refuse
from msbnlang.files import extension
from msbnlang.records.options import Options
from msbnlang.records.readers.delimited import read_delimited
from msbnlang.records.readers.frames import read_frame, read_parquet
from msbnlang.records.sheet import Sheet


def open_sheet(source: object, options: Options) -> Sheet:
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    kind = extension(path) if path else ""
    if path and kind in ("xlsx", "xlsm", "xls", "ods"):
        from msbnlang.records.readers.workbook import read_workbook

        return read_workbook(path, options)
    if kind in ("xlsb", "numbers"):
        raise refuse(f"cannot read a `.{kind}` workbook", "save it as .xlsx or as CSV UTF-8", path)
    if options.sheet is not None:
        raise refuse("only a workbook has sheets", "remove `sheet`")
    if path and kind not in ("parquet", "pq"):
        return read_delimited(path, options)
    if options.header:
        raise refuse("the columns of a data frame or a Parquet file have names", "remove `header`")
    return read_parquet(path) if path else read_frame(source)
