# Turns the lines of bench-transports into Markdown. At each size the best peer is the one with the
# lowest ratio to tutti, each ratio being taken within one run.
function size_text(bytes) {
  if (bytes >= 1048576) return bytes / 1048576 " MiB"
  return bytes >= 1024 ? bytes / 1024 " KiB" : bytes " B"
}
function micros(seconds) { return sprintf(seconds < 1e-5 ? "%.2f" : seconds < 1e-3 ? "%.1f" : "%.0f", seconds * 1e6) }
function remember(list, item) {
  if (!((list, item) in seen)) { seen[list, item]; items[list, ++counts[list]] = item }
}
function verdict(value, target) {
  return target ? sprintf("%.2f× (target %s×: %s)", value, target, value >= target ? "met" : "MISSED") : sprintf("%.2f×", value)
}
function summarise(table,    i, value) {
  least = 1e9; logs = 0
  for (i = 1; i <= counts[table, "sizes"]; i++) {
    value = best[table, items[table, "sizes", i]]
    logs += log(value)
    if (value < least) least = value
  }
  mean = exp(logs / counts[table, "sizes"])
}
function allreduce_table(table, transport, ranks,    i, j, bytes, peer, line, rule) {
  printf "### float32 allreduce over %s, %d ranks\n\n", names[transport], ranks
  line = "| Size | tutti, µs |"; rule = "|--:|--:|"
  for (j = 1; j <= counts[table, "peers"]; j++) { line = line " " items[table, "peers", j] " |"; rule = rule "--:|" }
  print line " Best peer |" (table in limited ? " tutti / bare " (transport == "tcp" ? "socket" : "copy") " |" : "")
  print rule "--:|" (table in limited ? "--:|" : "")
  for (i = 1; i <= counts[table, "sizes"]; i++) {
    bytes = items[table, "sizes", i]
    line = "| " size_text(bytes) " | " micros(own[table, bytes]) " |"
    for (j = 1; j <= counts[table, "peers"]; j++) {
      peer = items[table, "peers", j]
      line = line sprintf(" %.2f× |", ratio[table, bytes, peer])
    }
    print line sprintf(" **%.2f×** |", best[table, bytes]) (table in limited ? sprintf(" %.2f |", 1 / ratio[table, bytes, "limit"]) : "")
  }
  summarise(table)
  printf "\nAgainst the best peer: at least %s, geometric mean %s.\n\n", verdict(least, ranks == 2 ? floor[transport] : 0), verdict(mean, ranks == 2 ? goal[transport] : 1)
}

function row_table(title, heading, preloaded,    t, s, table, key, bytes, line, rule) {
  line = "\n### " title "\n\n| Collective | " heading " |"; rule = "|---|---|"
  for (s = 1; s <= counts["other sizes"]; s++) { line = line " " size_text(items["other sizes", s]) " |"; rule = rule "--:|" }
  line = line " At least | Geometric mean |\n" rule "--:|--:|\n"
  for (t = 1; t <= counts["tables"]; t++) {
    table = items["tables", t]; split(table, key, SUBSEP)
    if (preloaded ? key[1] != "preload" : key[1] == "preload" || key[3] == "allreduce") continue
    line = line "| " key[3] " | " (preloaded ? key[4] : names[key[1]]) " |"
    for (s = 1; s <= counts["other sizes"]; s++) {
      bytes = items["other sizes", s]
      line = line ((table, bytes) in best ? sprintf(" %.2f× |", best[table, bytes]) : " |")
    }
    summarise(table)
    print line " " verdict(least, other_floor[key[1]]) " | " verdict(mean, other_goal[key[1]]) " |"
    line = ""
  }
}

BEGIN {
  FS = "\t"
  names["tcp"] = "TCP"; floor["tcp"] = 1.15; goal["tcp"] = 1.35
  names["shm"] = "shared memory"; floor["shm"] = 1.2; goal["shm"] = 1.8
  other_floor["shm"] = 0.95; other_goal["shm"] = 1.3; other_floor["preload"] = 0.9; other_goal["preload"] = 1.2
}
NF == 8 {
  table = $1 SUBSEP $2 SUBSEP $3 ($1 == "preload" ? SUBSEP $5 : "")
  ratio[table, $4, $5] = $8
  if ($5 == "limit") { limited[table]; next }
  remember("tables", table); remember(table SUBSEP "sizes", $4); remember(table SUBSEP "peers", $5)
  if ($3 != "allreduce" || $1 == "preload") remember("other sizes", $4)
  if (!((table, $4) in best) || $8 < best[table, $4]) { best[table, $4] = $8; own[table, $4] = $7 }
}
END {
  print "A ratio is the peer's time over tutti's, so above 1 tutti is faster."
  print "Gloo's threads wait for the scheduler on a small machine, so its ratios below 1 MiB say little.\n"
  for (t = 1; t <= counts["tables"]; t++) {
    split(items["tables", t], key, SUBSEP)
    if (key[3] == "allreduce" && key[1] != "preload") allreduce_table(items["tables", t], key[1], key[2])
  }
  row_table("Other collectives against the better of Open MPI and MPICH, 2 ranks", "Transport", 0)
  row_table("An MPI program with the preload library against the same MPI without it, 2 ranks", "MPI", 1)
}
