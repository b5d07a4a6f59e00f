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
function summarise(table,    i, value) {
  least = 1e9; logs = 0
  for (i = 1; i <= counts[table, "sizes"]; i++) {
    value = best[table, items[table, "sizes", i]]
    logs += log(value)
    if (value < least) least = value
  }
  mean = exp(logs / counts[table, "sizes"])
}
function allreduce_table(    t, s, n, b, key, table, tables, bare, bytes, line, rule, leasts, means) {
  line = "| Size |"; rule = "|--:|"; leasts = "| At least |"; means = "| Geometric mean |"
  for (t = 1; t <= counts["tables"]; t++) {
    table = items["tables", t]; split(table, key, SUBSEP)
    if (key[3] != "allreduce" || key[1] == "preload") continue
    tables[++n] = table
    if (table in limited) bare[++b] = table
    line = line " " toupper(substr(names[key[1]], 1, 1)) substr(names[key[1]], 2) ", " key[2] " ranks |"; rule = rule "--:|"
    summarise(table)
    leasts = leasts sprintf(" %.2f× |", least); means = means sprintf(" %.2f× |", mean)
  }
  if (!n) return
  for (t = 1; t <= b; t++) {
    line = line " tutti / bare " (bare[t] ~ /^tcp/ ? "socket" : "copy") " |"; rule = rule "--:|"
    leasts = leasts " |"; means = means " |"
  }
  print "### float32 allreduce: tutti's µs, and the ratio of the best peer\n\n" line "\n" rule
  for (s = 1; s <= counts[tables[1], "sizes"]; s++) {
    bytes = items[tables[1], "sizes", s]
    line = "| " size_text(bytes) " |"
    for (t = 1; t <= n; t++) line = line sprintf(" %s, %.2f× |", micros(own[tables[t], bytes]), best[tables[t], bytes])
    for (t = 1; t <= b; t++) line = line sprintf(" %.2f |", 1 / limited_ratio[bare[t], bytes])
    print line
  }
  print leasts "\n" means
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
    print line sprintf(" %.2f× | %.2f× |", least, mean)
    line = ""
  }
}

BEGIN {
  FS = "\t"
  names["tcp"] = "TCP"; names["shm"] = "shared memory"
}
NF == 8 {
  table = $1 SUBSEP $2 SUBSEP $3 ($1 == "preload" ? SUBSEP $5 : "")
  if ($5 == "limit") { limited[table]; limited_ratio[table, $4] = $8; next }
  remember("tables", table); remember(table SUBSEP "sizes", $4)
  if ($3 != "allreduce" || $1 == "preload") remember("other sizes", $4)
  if (!((table, $4) in best) || $8 < best[table, $4]) { best[table, $4] = $8; own[table, $4] = $7 }
}
END {
  allreduce_table()
  row_table("Other collectives against the better of Open MPI and MPICH, 2 ranks", "Transport", 0)
  row_table("An MPI program with the preload library against the same MPI without it, 2 ranks", "MPI", 1)
}
