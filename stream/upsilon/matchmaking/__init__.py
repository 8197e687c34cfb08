"""A matchmaker's questions, answered from a ladder's forecasts: `predict`, `opponents`, `balance` and `pairings`.

Each is in the module of its name. Nothing is imported here, so that a client can use `requests` without NumPy.
"""
