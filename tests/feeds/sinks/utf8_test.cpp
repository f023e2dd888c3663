#include "feeds/io/bytes/utf8.hpp"

#include <string>
#include <string_view>

#include <gtest/gtest.h>

namespace tapeline::feeds {
namespace {

TEST(Utf8, AcceptsBothEndsOfEveryRange) {
  for (const char* text : {"", "\x7f", "\u0080", "\u07ff", "\u0800", "\ud7ff", "\ue000", "\uffff",
                           "\U00010000", "\U0010ffff"}) {
    EXPECT_TRUE(is_utf8(text)) << testing::PrintToString(text);
  }
}

void expect_ill_formed(std::initializer_list<std::string> sequences) {
  for (const std::string& bytes : sequences) {
    EXPECT_EQ(utf8_prefix("é" + bytes), 2U) << testing::PrintToString(bytes);
    EXPECT_EQ(utf8_prefix("é" + bytes + "more"), 2U) << testing::PrintToString(bytes);
  }
}

TEST(Utf8, RefusesOverlongForms) {
  expect_ill_formed({"\xc0\x80", "\xc1\xbf", "\xe0\x9f\xbf", "\xf0\x8f\xbf\xbf"});
}

TEST(Utf8, RefusesSurrogatesAndWhatLiesBeyondUnicode) {
  expect_ill_formed({"\xed\xa0\x80", "\xed\xbf\xbf", "\xf4\x90\x80\x80", "\xf5\x80\x80\x80",
                     "\xf8\x88\x80\x80\x80", "\xff"});
}

TEST(Utf8, RefusesPartsOfLetters) {
  expect_ill_formed({"\x80", "\xbf", "\xc3", "\xe2\x82", "\xf0\x9f\x98", "\xc3\xc3\xa9"});
}

TEST(Utf8, SpellsOutOnlyTheBadBytes) {
  EXPECT_EQ(as_utf8("Zürich €"), "Zürich €");
  EXPECT_EQ(as_utf8("Z\xfcrich €\xe2\x82"), R"(Z\xfcrich €\xe2\x82)");
  EXPECT_EQ(as_utf8("\xed\xa0\x80"), R"(\xed\xa0\x80)");
}

TEST(Utf8, AppendsWindows1252) {
  std::string text = "é";
  append_windows_1252(text, "z\x80\x83\x93\x94\x99\x9f\xa0\xe9\xff");
  EXPECT_EQ(text, "éz€ƒ“”™Ÿ\u00a0éÿ");
}

TEST(Utf8, TakesTheGapsInWindows1252AsLatin1) {
  std::string text;
  append_windows_1252(text, "\x81\x8d\x8f\x90\x9d");
  EXPECT_EQ(text, "\u0081\u008d\u008f\u0090\u009d");
}

}  // namespace
}  // namespace tapeline::feeds
