#include "scenarios/cli/support/terminal.hpp"

#include <iconv.h>
#include <langinfo.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <clocale>
#include <memory>
#include <utility>

namespace tutti::scenarios {

std::string for_terminal(int file, std::string text) {
  static auto* const locale = newlocale(LC_CTYPE_MASK, "", nullptr);
  const std::string target = locale != nullptr ? nl_langinfo_l(CODESET, locale) : "ASCII";
  if (target == "UTF-8" || isatty(file) == 0) return text;
  // iconv would turn these into question marks.
  for (const auto& [sign, ascii] : {std::pair{"█", "#"}, {"░", "."}, {"±", "+/-"}}) {
    boost::replace_all(text, sign, ascii);
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter{
      iconv_open((target + "//TRANSLIT//IGNORE").c_str(), "UTF-8"), iconv_close};
  std::string plain(4 * text.size(), '\0');
  char* in = text.data();
  char* out = plain.data();
  std::size_t in_left = text.size();
  std::size_t out_left = plain.size();
  iconv(converter.get(), &in, &in_left, &out, &out_left);
  plain.resize(plain.size() - out_left);
  return plain;
}

}  // namespace tutti::scenarios
