"""Edits that someone with redis-cli might make."""

import struct

RATING_AT = 40  # bytes into a player's row


def edit_rating(installation, ladder, player, points):
    with installation.store() as store:
        key = installation.key(ladder, "players")
        row = bytearray(store.hget(key, player))
        (rating,) = struct.unpack_from("<q", row, RATING_AT)
        struct.pack_into("<q", row, RATING_AT, rating + round(points * 1e6))
        store.hset(key, player, bytes(row))


def edit_board(installation, ladder, player, points):
    with installation.store() as store:
        store.zincrby(installation.key(ladder, "board"), round(points * 1e6), player)
