"""CSV, workbooks, data frames and flat JSON records.

A table is read whole, because it is rated in date order. polars cuts it into cells; each distinct cell is then parsed
once in Python, and the rows are put together in NumPy.
"""
