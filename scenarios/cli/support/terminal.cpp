#include "scenarios/cli/support/terminal.hpp"

#include <iconv.h>
#include <langinfo.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <clocale>
#include <memory>
#include <utility>

namespace tutti::scenarios {
namespace {

std::string character_set() {
  const std::unique_ptr<std::remove_pointer_t<locale_t>, void (*)(locale_t)> locale{
      newlocale(LC_CTYPE_MASK, "", nullptr), freelocale};
  return locale ? nl_langinfo_l(CODESET, locale.get()) : "ASCII";
}

}  // namespace

std::string for_terminal(int file, std::string text) {
  static const std::string target = character_set();
  if (target == "UTF-8" || isatty(file) == 0) return text;
  // The C library would make question marks of these.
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
