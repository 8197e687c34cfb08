"""A plain FastAPI and redis-py server that reads the rows which Upsilon reads, and forecasts by Elo alone."""

import os
import struct

import redis.asyncio as redis
import uvicorn
from fastapi import FastAPI, HTTPException
from pydantic import BaseModel

ROW = struct.Struct("<qdIIIIIHHq")
ROOT = f"{os.environ['UPSILON_PREFIX']}upsilon"
app, store = FastAPI(), redis.from_url(os.environ["UPSILON_REDIS"])


class Match(BaseModel):
    teams: list[list[str]]


@app.get("/readyz")
async def ready():
    return await store.ping()


@app.get("/v1/ladders/{ladder}/players/{player}")
async def player(ladder: str, player: str):
    async with store.pipeline(transaction=False) as both:
        both.hget(f"{ROOT}:{{{ladder}}}:players", player).zrevrank(f"{ROOT}:{{{ladder}}}:board", player)
        row, above = await both.execute()
    if not row:
        raise HTTPException(404)
    fields = ROW.unpack_from(row)
    return {"player": player, "rating": 1500 + fields[-1] / 1e6, "rank": above + 1, "matches": fields[3]}


@app.post("/v1/ladders/{ladder}/predict")
async def predict(ladder: str, match: Match):
    rows = iter(await store.hmget(f"{ROOT}:{{{ladder}}}:players", [name for team in match.teams for name in team]))
    first, second = (
        sum(ROW.unpack_from(row)[-1] for _ in team if (row := next(rows))) / 1e6 / len(team) for team in match.teams
    )
    chance = 1 / (1 + 10 ** ((second - first) / 400))
    return {"win": [chance, 1 - chance], "draw": 0}


if __name__ == "__main__":
    host, port = os.environ["UPSILON_HTTP"].split(":")
    uvicorn.run(app, host=host, port=int(port), access_log=False, log_level="warning")
