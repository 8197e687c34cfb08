#!lua flags=no-writes
-- Read players, and the ladder's head, at one moment.
-- KEYS: head, players, board.
-- ARGV: "1" to count who is above each player; a MessagePack array of player ids.
-- Returns nil if there is no such ladder, else MessagePack [format, head, rows, counts above]; false for each unknown.
local state = redis.call('HMGET', KEYS[1], 'format', 'head')
if not state[2] then return nil end
local names, rows, above = cmsgpack.unpack(ARGV[2]), {}, {}
for i, name in ipairs(names) do
  rows[i] = redis.call('HGET', KEYS[2], name)
  local score = ARGV[1] == '1' and rows[i] and redis.call('ZSCORE', KEYS[3], name)
  above[i] = score and redis.call('ZCOUNT', KEYS[3], '(' .. score, '+inf')
end
return cmsgpack.pack({state[1], state[2], rows, above})
