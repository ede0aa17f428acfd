#include "pactline/core/text.hpp"

#include <gtest/gtest.h>

#include "pactline/core/secrets.hpp"
#include "types/regex.hpp"

namespace pactline::core {
namespace {

TEST(Text, SuggestsOnlyCloseNames) {
  const Names known{"email", "customer_id"};
  EXPECT_EQ(suggest("emial", known, "columns"), "did you mean `email`?");
  EXPECT_EQ(suggest("CustomerId", known, "columns"), "did you mean `customer_id`?");
  EXPECT_EQ(suggest("phone", known, "columns"), "the columns are: email, customer_id");
}

TEST(Text, EscapesWhatATerminalWouldObey) {
  EXPECT_EQ(printable("é\x1b[2J\xff\n"), "é\\x1b[2J\\xff\\n");
}

TEST(Text, CountsWithCommas) {
  EXPECT_EQ(counted(1, "row"), "1 row");
  EXPECT_EQ(counted(1'234'567, "row"), "1,234,567 rows");
  EXPECT_EQ(with_commas(-123), "-123");
}

TEST(Secrets, AreMaskedInPlace) {
  EXPECT_EQ(mask_passwords("url: postgresql://me:p@ss@host/db"),
            "url: postgresql://me:****@host/db");
  EXPECT_EQ(mask_passwords("  passwrod: 'a b"), "  passwrod: ****");
  EXPECT_EQ(mask_passwords("password: ${SECRET}"), "password: ${SECRET}");
  EXPECT_EQ(mask_passwords("passenger: string"), "passenger: string");
}

TEST(Regex, RefusesWhatEnginesReadDifferently) {
  for (const auto* pattern : {R"(\bx)", R"(\p{L})", "(?i)x", "(?=x)", R"((a)\1)", "a{256}", "a{1",
                              "[[.a.]]", R"([\w-x])", "(", "^*"}) {
    EXPECT_TRUE(regex_problem(pattern)) << pattern;
  }
  for (const auto* pattern : {R"(^[\w.+-]+@[^\s@]+\.[a-z]{2,}$)", "(?:a|b)*?", "[]a[:digit:]]",
                              "[A-Za-z0-9_-]", "[a-z-]"}) {
    EXPECT_FALSE(regex_problem(pattern)) << pattern;
  }
}

TEST(Regex, FollowsPostgreSQL) {
  EXPECT_TRUE(regex_matches("a\nb\v", R"(^a.b\s$)"));
  EXPECT_FALSE(regex_matches("a\n", "a$"));
}

}  // namespace
}  // namespace pactline::core
