// Rows and tables as CSV, JSON, text and HTML, without the command.
#include <gmock/gmock.h>

#include <limits>

#include "scenarios/present/format/results.hpp"
#include "scenarios/present/format/table.hpp"
#include "scenarios/present/html/html.hpp"

namespace tutti::scenarios {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(Output, CsvHasEveryFieldAndNoFormula) {
  const Results results{
      .rows = {{{"name", "=1+1"}, {"error", -0.5}}, {{"name", "a,\"b\""}, {"bytes", Bytes{1024}}}}};
  EXPECT_EQ(render(results, Format::csv),
            "name,error,bytes\n"
            "'=1+1,-0.5,\n"
            "\"a,\"\"b\"\"\",,1024\n");
}

TEST(Output, JsonIsInBytesAndSeconds) {
  const Row row{{"time", Seconds{1.5e-6}},
                {"rate", Bandwidth{std::numeric_limits<double>::infinity()}},
                {"list", List{1, "a\n"}}};
  EXPECT_EQ(to_json(row), R"({"time": 1.5e-06, "rate": null, "list": [1, "a\n"]})");
}

TEST(Output, TablesAlignNumbersToTheRight) {
  const std::vector<Row> rows{{{"host_name", "é"}, {"time", Seconds{1e-6}}},
                              {{"host_name", "b"}, {"time", Seconds{0.125}}}};
  EXPECT_EQ(to_text(table_of(rows, {"host_name", "absent", "time"})),
            "  host name    time\n"
            "  é            1 µs\n"
            "  b          125 ms\n");
}

TEST(Tables, GiveWideLettersTwoColumnsAndAccentsNone) {
  EXPECT_EQ(width_of("1 µs"), 4);
  EXPECT_EQ(width_of("東京"), 4);
  EXPECT_EQ(width_of("e\u0301"), 1);
}

TEST(Tables, LineUpQuantitiesErrorsAndRatios) {
  const Table table{{"size", "time", "remark"},
                    {{"8 B", "9 µs  1.00×", "±1% or so"},
                     {"1 MiB", "12.5 ms ±0.4%  12.5×", "none"},
                     {"1 GiB", "1 s ±10.9%", ""},
                     {"2 GiB", "-"},
                     {"4 GiB"}}};
  EXPECT_EQ(to_text(table),
            "   size                  time  remark\n"
            "    8 B     9 µs        1.00×  ±1% or so\n"
            "  1 MiB  12.5 ms  ±0.4% 12.5×  none\n"
            "  1 GiB      1 s ±10.9%\n"
            "  2 GiB        -\n"
            "  4 GiB\n");
  EXPECT_THAT(to_html(Page{.title = "", .sections = {{.title = "", .answer = table}}}),
              AllOf(HasSubstr("colspan=3>time<th>remark"),
                    HasSubstr("<td class=part>12.5 ms<td class=part>±0.4%<td class=number>12.5×")));
}

}  // namespace
}  // namespace tutti::scenarios
