#!lua flags=no-writes
-- Read some of a ladder's players, each with their leaderboard score at the same moment.
-- KEYS: head, players, board.
-- ARGV: the HSCAN cursor; how many bytes of each row to return.
-- Returns [next cursor, MessagePack [ids, the rows' starts joined, scores or false]].
local page = redis.call('HSCAN', KEYS[2], ARGV[1], 'COUNT', 1000)
local size, names, rows, scores = tonumber(ARGV[2]), {}, {}, {}
for i = 1, #page[2] / 2 do
  local row = page[2][2 * i]
  names[i], rows[i] = page[2][2 * i - 1], row:sub(1, size) .. string.rep('\0', size - #row)
end
if #names > 0 then scores = redis.call('ZMSCORE', KEYS[3], unpack(names)) end
return {page[1], cmsgpack.pack({names, table.concat(rows), scores})}
