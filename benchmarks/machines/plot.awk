# Lines of "panel series measured predicted" to an SVG of predicted over measured time.
function x(panel, seconds) { return 60 + 400 * panel + 56 * (log(seconds) / log(10) + 5) }
function y(ratio) { return 140 - 34 * log(ratio) / log(2) }
function text(at_x, at_y, anchor, words) {
  printf "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"%s\">%s</text>\n", at_x, at_y, anchor, words
}
function dot(at_x, at_y, series) {
  printf "<circle cx=\"%.0f\" cy=\"%.0f\" r=\"3\" fill=\"%s\" opacity=\"0.7\"/>\n", at_x, at_y, colours[series + 1]
}

BEGIN {
  split("#009e73 #0072b2 #d55e00 #cc79a7", colours)
  split("Ten machines (NCCL),MareNostrum 5 (NCCL),MareNostrum 5 (MPI),Leonardo (MPI)", names, ",")
  split("10 µs,1 ms,100 ms", times, ",")
  print "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 820 340\" font-family=\"sans-serif\" font-size=\"12\">"
  print "<rect width=\"820\" height=\"340\" fill=\"white\"/>"
  for (panel = 0; panel < 2; panel++) {
    text(x(panel, 1e-2), 20, "middle", "Predicted over measured time, " (panel ? "fitted on smaller jobs" : "unfitted"))
    for (ratio = 1 / 8; ratio <= 8; ratio *= 2) {
      printf "<path d=\"M%d %.0fh336\" stroke=\"%s\"/>\n", x(panel, 1e-5), y(ratio), ratio == 1 ? "#333" : "#ddd"
      text(x(panel, 1e-5) - 6, y(ratio) + 4, "end", ratio < 1 ? "1/" 1 / ratio : ratio)
    }
    for (i = 1; i <= 3; i++) text(x(panel, 1e-7 * 100 ^ i), 272, "middle", times[i])
    text(x(panel, 1e-2), 292, "middle", "measured time")
  }
  for (series = 0; series < 4; series++) {
    dot(90 + 175 * series, 320, series)
    text(100 + 175 * series, 324, "start", names[series + 1])
  }
}
{ dot(x($1, $3), y($4 / $3), $2) }
END { print "</svg>" }
