-- Sends the bytes of the file $BATCH, and ends with one line of JSON for the driver.
local connections, depth = tonumber(os.getenv("CONNECTIONS")), tonumber(os.getenv("DEPTH"))
local batch = assert(io.open(os.getenv("BATCH"), "rb")):read("*a")

-- wrk calls this once. A request() function would be called for every request.
wrk.format = function() return batch end

-- A batch with this placeholder gets another number in each request.
local before, after = batch:match("^(GET [^ ]*)NNNNNNNNNNNN(.*)$")
if before then
  local serial = os.time() % 1000 * 1e9
  function request()
    serial = serial + 1
    return string.format("%s%012.0f%s", before, serial, after)
  end
end

-- Before it reports, wrk pads its histogram: for each latency it adds one at every step below,
-- a step being the mean time between responses. Pipelining makes the step far too small, and with
-- TLS the padding for the time of the handshakes outweighs the rest. This takes it out again.
-- It reads the histogram in place, since wrk's accessor takes quadratic time.
local function unpadded_percentile(summary, latency, percent)
  local stats = require("ffi").cast("uint64_t **", latency)[0] -- count, limit, min, max, buckets
  local min, max, buckets = tonumber(stats[2]), tonumber(stats[3]), stats + 4
  assert(min == latency.min and max == latency.max, "this wrk lays out its histogram in an unknown way")
  local step = math.floor(summary.duration / math.floor(summary.requests / connections))
  local function count(us)
    local padding = us > step and us + step <= max and buckets[us + step] or 0
    return tonumber(buckets[us] - padding)
  end
  local total, seen = 0, 0
  for us = min, max do total = total + count(us) end
  assert(math.abs(total - summary.requests / depth) <= connections, "this wrk pads its histogram in an unknown way")
  for us = min, max do
    seen = seen + count(us)
    if seen >= total * percent / 100 then return us end
  end
end

function done(summary, latency)
  local function percentile(percent)
    if (depth > 1 or wrk.scheme == "https") and summary.requests >= connections * depth then
      return unpadded_percentile(summary, latency, percent)
    end
    return latency:percentile(percent)
  end
  local e = summary.errors
  print(string.format(
    '{"Requests":%.0f,"Bytes":%.0f,"Connect":%d,"Read":%d,"Write":%d,"Timeout":%d,"Status":%d,"P50":%d,"P99":%d}',
    summary.requests, summary.bytes, e.connect, e.read, e.write, e.timeout, e.status, percentile(50), percentile(99)))
end
