// GitHub's Markdown. Text is escaped.
#pragma once

#include "scenarios/present/format/page.hpp"

namespace tutti::scenarios {

std::string to_markdown(const Table& table);

/// All but the figures.
std::string to_markdown(const Page& page);

}  // namespace tutti::scenarios
