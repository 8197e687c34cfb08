"""A ladder in memory: its players, tracks and ledger, and all that matches and operators do to them.

The worker, rebuilds and offline rating all run this code, which is why they agree.
"""
