#!lua flags=no-writes
-- Read a stretch of the leaderboard, best first, and the ladder's head, at one moment.
-- KEYS: head, players, board.
-- ARGV: where the stretch starts; its length; and "" for that to be an index from the top, else a player to count from.
-- Returns nil if there is no such ladder, else MessagePack [format, head, first index, count above it, ids, rows,
--         scores].
local state = redis.call('HMGET', KEYS[1], 'format', 'head')
if not state[2] then return nil end
local first, count, player = tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3]
if player ~= '' then
  local index = redis.call('ZREVRANK', KEYS[3], player)
  if not index then  -- off the board: count from where the published rating, or a newcomer's, would stand
    local row = redis.call('HGET', KEYS[2], player)
    index = redis.call('ZCOUNT', KEYS[3], row and (struct.unpack("<i8", row, 41)) or 0, '+inf')
  end
  first = math.max(0, math.min(index + first, redis.call('ZCARD', KEYS[3]) - count))
end
local names, rows, scores, above = redis.call('ZRANGE', KEYS[3], first, first + count - 1, 'REV'), {}, {}, 0
if #names > 0 then
  rows = redis.call('HMGET', KEYS[2], unpack(names))
  scores = redis.call('ZMSCORE', KEYS[3], unpack(names))
  above = redis.call('ZCOUNT', KEYS[3], '(' .. scores[1], '+inf')
end
return cmsgpack.pack({state[1], state[2], first, above, names, rows, scores})
