#!lua flags=no-writes
-- Read all that an audit needs of a small ladder, at one moment.
-- KEYS: head, players, board.
-- ARGV: the most players that count as small; how many bytes of each row to return.
-- Returns false for a larger ladder, or else
-- MessagePack [the head's fields and values, players on the leaderboard, the rows' starts joined, scores or false].
if redis.call('HLEN', KEYS[2]) > tonumber(ARGV[1]) then return false end
local all, size, names, rows, scores = redis.call('HGETALL', KEYS[2]), tonumber(ARGV[2]), {}, {}, {}
for i = 1, #all / 2 do
  local row = all[2 * i]
  names[i], rows[i] = all[2 * i - 1], row:sub(1, size) .. string.rep('\0', size - #row)
end
if #names > 0 then scores = redis.call('ZMSCORE', KEYS[3], unpack(names)) end
return cmsgpack.pack({redis.call('HGETALL', KEYS[1]), redis.call('ZCARD', KEYS[3]), table.concat(rows), scores})
