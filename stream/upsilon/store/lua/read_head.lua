#!lua flags=no-writes
-- Read a ladder's head, and the sizes of its keys, at one moment.
-- KEYS: head, players, board.
-- Returns MessagePack [the head's fields and values, players stored, players on the leaderboard].
return cmsgpack.pack({redis.call('HGETALL', KEYS[1]), redis.call('HLEN', KEYS[2]), redis.call('ZCARD', KEYS[3])})
