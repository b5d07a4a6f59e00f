#include "scenarios/present/html/svg.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "algorithms/base/xml_escape.hpp"

namespace tutti::scenarios {
namespace {

// As a fraction of the font's size. Bold letters are a tenth wider.
constexpr double letter_width = 0.62;

constexpr std::string_view font = R"(font-family="system-ui, sans-serif")";

std::string coordinates(Point point) { return fmt::format("{:.1f},{:.1f}", point.x, point.y); }

}  // namespace

double Lettering::width_of(std::string_view text) const {
  return letter_width * size * (bold ? 1.1 : 1) * static_cast<double>(scenarios::width_of(text));
}

std::string Lettering::shortened(std::string_view text, double width) const {
  if (width_of(text) <= width + 1e-6) return std::string{text};
  std::size_t fits = 0;
  for (std::size_t end = 1; end < text.size(); ++end) {
    if (continues_letter(text[end])) continue;
    if (width_of(text.substr(0, end)) + width_of("…") > width) break;
    fits = end;
  }
  return fmt::format("{}…", text.substr(0, fits));
}

void Svg::add(std::string_view tag, std::string_view attributes, std::string_view tip) {
  shapes_ += tip.empty() ? fmt::format("<{} {}/>\n", tag, attributes)
                         : fmt::format("<{0} {1}><title>{2}</title></{0}>\n", tag, attributes,
                                       detail::xml_escaped(tip));
}

void Svg::text(Point at, std::string_view words, const Lettering& lettering) {
  static constexpr std::array anchors{"start", "middle", "end"};
  if (words.empty()) return;
  shapes_ += fmt::format(
      R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" fill="{}" font-size="{:.0f}"{}{}>{}</text>)"
      "\n",
      at.x, at.y + (lettering.size / 3), anchors[static_cast<std::size_t>(lettering.anchor)],
      lettering.colour, lettering.size, lettering.bold ? R"( font-weight="600")" : "",
      lettering.angle == 0 ? ""
                           : fmt::format(R"svg( transform="rotate({:.0f} {})")svg", lettering.angle,
                                         coordinates(at)),
      detail::xml_escaped(words));
}

void Svg::path(std::string_view outline, const Pen& pen, std::string_view tip) {
  add("path",
      fmt::format(R"(d="{}" stroke="{}" stroke-width="{:.1f}"{})", outline, pen.colour, pen.width,
                  pen.dashes.empty() ? "" : fmt::format(R"( stroke-dasharray="{}")", pen.dashes)),
      tip);
}

void Svg::box(Point corner, Point size, std::string_view colour, std::string_view tip) {
  add("rect",
      fmt::format(R"(x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}")", corner.x,
                  corner.y, size.x, size.y, colour),
      tip);
}

void Svg::dot(Point centre, double radius, std::string_view colour, std::string_view tip) {
  add("circle",
      fmt::format(R"(cx="{:.1f}" cy="{:.1f}" r="{:.1f}" fill="{}")", centre.x, centre.y, radius,
                  colour),
      tip);
}

std::string line(Point from, Point to) { return polyline({from, to}); }

std::string curve(Point from, Point bend, Point to) {
  return fmt::format("M{}Q{} {}", coordinates(from), coordinates(bend), coordinates(to));
}

std::string polyline(const std::vector<Point>& points) {
  std::string outline;
  for (const Point point : points) outline += (outline.empty() ? "M" : "L") + coordinates(point);
  return outline;
}

double draw_legend(Svg& svg, Point corner, double right, const std::vector<LegendEntry>& entries) {
  constexpr double line_pitch = 18;
  constexpr double sample_width = 20;
  constexpr double gap = 5;
  constexpr Lettering lettering{Anchor::start};
  if (entries.empty()) return corner.y;
  Point at{corner.x, corner.y + (line_pitch / 2)};
  for (const LegendEntry& entry : entries) {
    const std::string name = lettering.shortened(entry.name, right - corner.x - sample_width - gap);
    const double width = sample_width + gap + lettering.width_of(name);
    if (at.x > corner.x && at.x + width > right) at = {corner.x, at.y + line_pitch};
    svg.path(line(at, {at.x + sample_width, at.y}), entry.pen);
    svg.text({at.x + sample_width + gap, at.y}, name, lettering);
    at.x += width + (2 * gap);
  }
  return at.y + (line_pitch / 2);
}

std::string to_svg_element(const Figure& figure) {
  const Picture& picture = figure.picture;
  return fmt::format(R"(<svg viewBox="0 0 {0:.0f} {1:.0f}" style="max-width:{0:.0f}px" role="img")"
                     " fill=\"none\" aria-label=\"{2}\">\n{3}</svg>\n",
                     picture.width, picture.height, detail::xml_escaped(figure.caption),
                     picture.shapes);
}

std::string to_svg_file(const Figure& figure) {
  constexpr double margin = 12;
  constexpr double room_for_caption = 26;
  constexpr Lettering caption{Anchor::start, colours::ink, 14, true};
  const Point corner{-margin, -margin - room_for_caption};
  const Point size{std::max(figure.picture.width, caption.width_of(figure.caption)) + (2 * margin),
                   figure.picture.height + room_for_caption + (2 * margin)};
  Svg frame;
  frame.box(corner, size, colours::paper);
  frame.text({0, 8 - room_for_caption}, figure.caption, caption);
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="{0:.0f} {1:.0f} {2:.0f} {3:.0f}")"
      R"( width="{2:.0f}" height="{3:.0f}" fill="none" {4}>)"
      "\n{5}{6}</svg>\n",
      corner.x, corner.y, size.x, size.y, font, frame.finish(size.x, size.y).shapes,
      figure.picture.shapes);
}

}  // namespace tutti::scenarios
