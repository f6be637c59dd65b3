"""Bytes of GPU code, summed."""

import pandas as pd


def sizes_by(code_objects: pd.DataFrame, column: str, most: int) -> pd.DataFrame:
    """Return stored and unpacked bytes for each value of a column, largest first, with the smallest in one last row."""
    keys = code_objects[column].astype(object).where(code_objects[column].notna(), "unknown")
    sums = code_objects[["stored_bytes", "size_bytes"]].astype("int64").groupby(keys).sum()
    sums = sums.sort_values("stored_bytes", ascending=False, kind="stable")
    if len(sums) <= most:
        return sums
    rest = sums.iloc[most - 1 :]
    return pd.concat([sums.iloc[: most - 1], rest.sum().to_frame(f"{len(rest):,} more {column}s").T])
