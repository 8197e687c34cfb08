"""Publishing matches and asking questions from Python. Neither client imports NumPy."""

from upsilon.client.asynchronous import AsyncClient
from upsilon.client.blocking import Client

__all__ = ["AsyncClient", "Client"]
