#include <gtest/gtest.h>

#include "engines/postgresql/wire.hpp"
#include "engines/sqlite/values.hpp"
#include "pactline/core/convert.hpp"

namespace pactline::core {
namespace {

/// One value as binary COPY sends it, in hex, without the row's and the field's sizes.
std::string on_the_wire(std::string_view text, Type type) {
  const auto value = parse_value(text, type).value();
  Batch batch(Fields{{"c", type}});
  batch.columns[0].append(view(value));
  ByteBuffer row;
  postgresql::encode_rows(batch, std::array{8}, row);
  const auto bytes = row.view().substr(6);
  std::string scratch;
  EXPECT_EQ(own(postgresql::decode(bytes, type, scratch)), value);
  return to_text(bytes, Kind::binary);
}

TEST(PostgresWire, Layout) {
  EXPECT_EQ(on_the_wire("-12345.678", Type::decimal(9, 3)), "0003000140000003000109291a7c");
  EXPECT_EQ(on_the_wire("0.00001", Type::decimal(9, 5)), "0001fffe0000000503e8");
  EXPECT_EQ(on_the_wire("1999-12-31", Kind::date), "ffffffff");
  EXPECT_EQ(on_the_wire("2000-01-01 01:00:01+01:00", Kind::timestamptz), "00000000000f4240");
  EXPECT_EQ(on_the_wire("-2", Kind::integer), "fffffffffffffffe");
}

TEST(PostgresWire, RefusesWhatNoContractHolds) {
  std::string scratch;
  const std::string_view nan{"\0\0\0\0\xC0\0\0\0", 8};
  EXPECT_THROW(postgresql::decode(nan, default_decimal, scratch), ValueError);
  EXPECT_THROW(postgresql::decode("\x7F\xFF\xFF\xFF", Kind::date, scratch), ValueError);
  EXPECT_THROW(postgresql::decode("1234", Kind::integer, scratch), ValueError);
}

TEST(SqliteValues, DecimalsSortAsTheirBytes) {
  std::string previous;
  for (const Int128 units : {1 - power_of_ten(38), Int128{-256}, Int128{-1}, Int128{0}, Int128{255},
                             Int128{256}, power_of_ten(37)}) {
    std::string bytes;
    const auto form = sqlite::to_query_form(Decimal{units, 2}, Kind::decimal, bytes);
    EXPECT_EQ(sqlite::from_query_form(form, Kind::decimal), Cell(Decimal{units, 2}));
    EXPECT_LT(previous, bytes);
    previous = bytes;
  }
}

}  // namespace
}  // namespace pactline::core
