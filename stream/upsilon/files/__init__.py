"""Matches and ratings in the files that people have. Nothing here imports Numba, and only tables import polars."""

from upsilon.files.chunks import Chunk, Problem
from upsilon.files.matches import read_matches
from upsilon.files.opening import size_of
from upsilon.files.options import ReadOptions
from upsilon.files.ratings import read_ratings
from upsilon.files.writing import write_table

__all__ = ["Chunk", "Problem", "ReadOptions", "read_matches", "read_ratings", "size_of", "write_table"]
