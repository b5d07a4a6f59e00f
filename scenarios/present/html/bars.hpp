// Charts of named rows: rankings, timelines and maps.
#pragma once

#include "scenarios/present/html/scale.hpp"
#include "scenarios/present/html/svg.hpp"

namespace tutti::scenarios {

struct Bar {
  std::string name;
  double value = 0;
  std::string text;  ///< the value for people
  std::string_view colour = colours::faint;
  std::string heading{};  ///< if it starts a group
};

/// Horizontal bars on one scale.
Picture bar_chart(const std::vector<Bar>& bars, double width);

/// Named pieces along a time axis, in seconds.
struct Track {
  struct Piece {
    double start = 0;
    double end = 0;
    std::string name;
    std::string_view colour = colours::reference;
  };
  std::string name;
  std::string text;  ///< after its last piece
  std::vector<Piece> pieces{};
  bool thin = false;
};

/// Stacked bars or a timeline, on an axis that reaches `end` at least. Empty if no piece has a
/// length.
Picture track_chart(const std::vector<Track>& tracks, double end = 0);

/// A row of a map, in which a span of columns has one name.
struct Strip {
  struct Span {
    std::size_t first = 0;
    std::size_t last = 0;
    std::string name;
    std::string_view colour;
  };

  std::string name;
  std::vector<Span> spans{};
};
Picture map_chart(const std::vector<std::string>& columns, const std::vector<Strip>& strips,
                  std::string_view axis_title);

}  // namespace tutti::scenarios
