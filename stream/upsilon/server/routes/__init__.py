"""The API's routes, a module for each part of it."""

from upsilon.server.routes import history, ladders, matchmaking, operations, players, publishing, recovery

__all__ = ["history", "ladders", "matchmaking", "operations", "players", "publishing", "recovery"]
