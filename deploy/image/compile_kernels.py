"""Fills Numba's cache with every kernel that a worker or a server calls, so that a container compiles none."""

import asyncio

from upsilon.analysis.tournaments.odds import tournament
from upsilon.analysis.tournaments.requests import TournamentRequest
from upsilon.models import MODEL_NAMES
from upsilon.pipeline.warming import compile_model
from upsilon.server.routes.matchmaking import rehearse, warm_up
from upsilon.server.services import Services
from upsilon.settings import Settings


async def compile_answers() -> None:
    services = Services(Settings(redis="unix:///never-opened"))
    await warm_up(services)
    entrants = list("abcdefghijklmnop")
    for request in (TournamentRequest(entrants, seeding="best"), TournamentRequest(entrants, "round-robin")):
        await rehearse(services, tournament, request)
    await services.close()


if __name__ == "__main__":
    for name in MODEL_NAMES:
        compile_model(name)
    asyncio.run(compile_answers())
