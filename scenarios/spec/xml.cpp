#include "scenarios/spec/xml.hpp"

#include <expat.h>
#include <fmt/core.h>

#include <memory>

#include "algorithms/base/place.hpp"

namespace tutti::scenarios {
namespace {

struct XmlReading {
  XML_Parser parser;
  const std::function<void(const XmlElement&)>* visit;
  std::size_t depth = 0;
  std::exception_ptr failure{};  // it cannot pass through the parser
  std::size_t line = 0;
};

// Newer versions of Expat deprecate this for a function that older ones lack.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
std::size_t current_line(XML_Parser parser) { return XML_GetCurrentLineNumber(parser); }
#pragma GCC diagnostic pop

void start_element(void* data, const char* name, const char** attributes) {
  XmlReading& reading = *static_cast<XmlReading*>(data);
  reading.line = current_line(reading.parser);
  try {
    (*reading.visit)({name, reading.depth++, reading.line, attributes});
  } catch (...) {
    reading.failure = std::current_exception();
    XML_StopParser(reading.parser, XML_FALSE);
  }
}

void end_element(void* data, const char* /*name*/) { --static_cast<XmlReading*>(data)->depth; }

}  // namespace

const char* XmlElement::attribute(std::string_view key) const {
  for (const char** pair = attributes; *pair != nullptr; pair += 2) {
    if (key == pair[0]) return pair[1];
  }
  return nullptr;
}

void read_xml(std::string_view text, const std::string& file,
              const std::function<void(const XmlElement&)>& visit) {
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser{XML_ParserCreate("UTF-8"),
                                                                       XML_ParserFree};
  XmlReading reading{parser.get(), &visit};
  XML_SetUserData(parser.get(), &reading);
  XML_SetElementHandler(parser.get(), start_element, end_element);
  if (XML_Parse(parser.get(), text.data(), static_cast<int>(text.size()), 1) == XML_STATUS_OK)
    return;
  detail::at_place(
      detail::file_line(file, reading.failure ? reading.line : current_line(parser.get())), [&] {
        if (reading.failure) std::rethrow_exception(reading.failure);
        throw InputError(fmt::format("this is not valid XML: {}",
                                     XML_ErrorString(XML_GetErrorCode(parser.get()))));
      });
}

}  // namespace tutti::scenarios
