#include "scenarios/present/html/svg.hpp"

#include <fmt/core.h>

#include <array>

#include "scenarios/present/html/html.hpp"

namespace tutti::scenarios {

void Svg::text(Point at, std::string_view words, Anchor anchor, bool on_colour) {
  static constexpr std::array anchors{"start", "middle", "end"};
  body_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}"{}>{}</text>)", at.x,
                       at.y + 4, anchors[static_cast<std::size_t>(anchor)],
                       on_colour ? R"( class="on-colour")" : "", escaped(words));
}

void Svg::grid_line(Point from, Point to) {
  body_ += fmt::format(R"(<path class="grid" d="M{}L{}"/>)", coordinates(from), coordinates(to));
}

void Svg::path(std::string_view outline, std::string_view colour, double width,
               std::string_view tip, bool dashed) {
  body_ +=
      fmt::format(R"(<path d="{}" fill="none" stroke="{}" stroke-width="{:.1f}"{}>)"
                  "<title>{}</title></path>\n",
                  outline, colour, width, dashed ? R"( stroke-dasharray="5 4")" : "", escaped(tip));
}

void Svg::box(Point corner, Point size, std::string_view colour, std::string_view tip) {
  body_ += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}">)"
                       "<title>{}</title></rect>\n",
                       corner.x, corner.y, size.x, size.y, colour, escaped(tip));
}

void Svg::dot(Point centre, double radius, std::string_view colour, std::string_view tip) {
  body_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{:.1f}" fill="{}">)"
                       "<title>{}</title></circle>\n",
                       centre.x, centre.y, radius, colour, escaped(tip));
}

std::string Svg::finish(double width, double height) const {
  return fmt::format(R"(<svg viewBox="0 0 {0:.0f} {1:.0f}" style="max-width:{0:.0f}px" role="img">)"
                     "\n{2}</svg>\n",
                     width, height, body_);
}

std::string coordinates(Point point) { return fmt::format("{:.1f},{:.1f}", point.x, point.y); }

std::string shortened(std::string_view text, double width) {
  const auto letters = static_cast<std::size_t>(std::max(1.0, width / Svg::letter_width));
  if (width_of(text) <= letters) return std::string{text};
  // The shortest start with `letters` letters ends with the first byte of one.
  std::size_t bytes = 0;
  while (width_of(text.substr(0, bytes)) < letters) ++bytes;
  return fmt::format("{}…", text.substr(0, bytes - 1));
}

}  // namespace tutti::scenarios
