"""Writes the workbooks and Parquet files in this folder. Needs pandas, pyarrow and openpyxl."""

import datetime as dt
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

when = dt.datetime(2024, 3, 12, 9, 30, 0, 125000)
types = pa.table(
    {
        "double": [0.1 + 0.2, None],
        "single": pa.array([191.2, -1e-7], pa.float32()),
        "decimal": pa.array([Decimal("-12.345"), Decimal("0.001")], pa.decimal128(20, 3)),
        "unsigned": pa.array([2**32 - 1, 0], pa.uint32()),
        "list": [[1, 2], []],
        "truth": [True, False],
        "local": pa.array([when, dt.datetime(1960, 1, 2)], pa.timestamp("us")),
        "instant": pa.array([when, None], pa.timestamp("ns", "UTC")),
        "day": [when.date(), dt.date(1969, 12, 31)],
        "clock": pa.array([when.time(), dt.time(16)], pa.time32("ms")),
        "text": pa.array(["a,b", "c"]).dictionary_encode(),
    }
)
pq.write_table(types, "types.parquet", row_group_size=1, store_schema=False, write_statistics=False)
pq.write_table(types.select(["local"]), "int96.parquet", use_deprecated_int96_timestamps=True)

# Files beyond the limit, by the number of their values and by the size of one.
zeros = pa.table({"a": pa.repeat(0, 40_000_000)})
many = {"row_group_size": 2**26, "max_rows_per_page": 2**26}
pq.write_table(zeros, "zeros.parquet", write_statistics=False, **many)
pq.write_table(pa.table({"a": ["1" * 70_000_000]}), "long.parquet", compression="zstd", write_statistics=False)

times = pd.date_range("2024-03-12 09:30", periods=2, freq="min", name="Date")
levels = pd.MultiIndex.from_product([["Close"], ["IBM", "KO"]], names=["Price", "Ticker"])
frame = pd.DataFrame([[1.5, 2.5], [3.5, 4.5]], times, levels)
frame.to_excel("levels.xlsx")
frame.tz_localize("America/New_York").to_parquet("levels.parquet", compression="zstd")
pd.DataFrame([[2, 0.5], [0.5, 3]], ["a", "b"], ["a", "b"]).to_parquet("covariance.parquet")
waits = pd.to_timedelta(["09:30:00", "25:00:01"])
pd.DataFrame({"wait": waits}, pd.RangeIndex(10, 20, 5, name="t")).to_parquet("range.parquet")

for name, epoch in {"1900.xlsx": CALENDAR_WINDOWS_1900, "1904.xlsx": CALENDAR_MAC_1904}.items():
    book = openpyxl.Workbook()
    book.epoch = epoch
    book.active.append(["Notes on", "a"])
    sheet = book.create_sheet("Data")
    sheet.append([])
    sheet.append(["time", "day", "clock", "a", "b", "truth"])
    sheet.append([when, when.date(), when.time(), 0.1234567890123456, "#N/A", True])
    sheet.append([None, None, None, 45363])
    sheet["D3"].number_format = "0.00"
    sheet["D4"].number_format = '[Red]#,##0 "days"'
    book.save(name)
