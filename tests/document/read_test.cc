#include "document/read.h"

#include "tests/support/testing.h"

namespace rayberth {
namespace {

TEST(Read, AFileReadsTheSameHoweverItWasSaved) {
  const Json clean = must(parse_json(R"({"a": {"x": 1, "z": "t\nu\n"}, "b": {"x": 2, "z": "t\nu\n"}})"));
  const std::string plain = "a:\n  x: 1\n  z: |\n    t\n    u\nb:\n  x: 2\n  z: \"t\\nu\\n\"\n";
  std::string crlf;
  std::string utf16 = "\xFF\xFE";
  for (const char c : plain) {
    crlf += c == '\n' ? "\r\n" : std::string(1, c);
    utf16 += {c, '\0'};
  }
  for (const std::string& text :
       {plain, crlf, utf16, "\xEF\xBB\xBF" + plain, "---\n# note\n---\n" + plain + "...\n---\n",
        std::string("a: &base {x: 1, z: \"t\\nu\\n\"}  # note\nb: {x: 2, <<: *base}"),
        "\xEF\xBB\xBF" + to_pretty_json(clean), to_json(clean) + "\n# note", to_json(clean) + "\n---\n"}) {
    EXPECT_EQ(yaml(text), clean) << text;
  }
}

TEST(Read, PlainScalarsAreTypedAsKubectlTypesThem) {
  EXPECT_EQ(
      to_json(yaml("[yes, Off, 0777, 0x1f, 1_000, 1e3, .5, ~, 8Gi, 1.2.3, '1', !!str 2, 089, -3, nan]")),
      R"([true,false,511,31,1000,1000,0.5,null,"8Gi","1.2.3","1","2",89,-3,"nan"])");
}

TEST(Read, StringsStayStringsOnTheWayOut) {
  const Strings texts = {"true",  "007",     "1e3",  "yes",    "n",          "null",   "~",
                         "",      " a",      "a: b", "a #b",   "-",          "- a",    "0x1F",
                         "1_0",   ".inf",    "1:30", "*a",     "a\nb",       "a\n",    "\na",
                         "a\n\n", "é",       "\x7f", "a \nb",  "2024-01-02", "<<",     "=",
                         "{a}",   "a\n b\n", "\t",   "a\n\nb", "a\u00A0",    "\u3000", "a:\u00A0b"};
  for (const std::string& text : texts) {
    const Json document = Json::Object{{"key", text}, {"list", Json::Array{text, Json::Object{{"k", text}}}}};
    EXPECT_EQ(yaml(to_yaml(document)), document) << to_yaml(document);
    EXPECT_EQ(must(parse_json(to_json(document))), document);
  }
  EXPECT_EQ(to_yaml(yaml(R"({b: "true", a: ["007", "1e3", 8Gi, "2024-01-02"], c: {}})")),
            "b: \"true\"\na:\n- \"007\"\n- \"1e3\"\n- 8Gi\n- \"2024-01-02\"\nc: {}\n");
}

TEST(Read, YamlsEscapesGiveUtf8) {
  EXPECT_EQ(yaml(R"(a: "é€\u0085\xA0\L")")["a"].str(), "é€\u0085\u00A0\u2028");
}

TEST(Read, NumbersInJsonKeepEveryDigit) {
  for (const std::string number :
       {"18446744073709551615", "18446744073709551616", "1.10", "-0.5", "1e+21", "-1E-7",
        "-9223372036854775808", "-9223372036854775809", "0.12345678901234567890123"}) {
    for (const std::string& text :
         {number, "[" + number + "]", R"({"a":)" + number + R"(,"b":"some more text, to follow it"})"}) {
      EXPECT_EQ(to_json(must(parse_json(text))), text);
      EXPECT_EQ(to_json(must(parse_json_stream(text)).at(0)), text);
    }
  }
}

TEST(Read, EscapesInKeysAndStringsAreReadWhole) {
  const std::string longer = std::string(9000, 'x') + "\n\"é" + std::string(9000, '\t');
  const Json document =
      Json::Object{{"\na", "b\n"}, {"plain", "\n"}, {longer, longer}, {"", ""}, {"c\td", "e"}};
  EXPECT_EQ(must(parse_json(to_json(document))), document);
  EXPECT_EQ(must(parse_json(R"("\ud83d\ude00\u0041")")), Json("\U0001F600A"));
}

TEST(Read, AnErrorInAProgramsJsonGivesTheByteAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "ends early, after 0 bytes"},
      {R"({"a": [1)", "ends early, after 8 bytes"},
      {R"({"a": 1 "b": 2})", "syntax error at byte 9"},
      {"{} {}", "more follows the value, at byte 4"},
      {"[\"\xff\"]", "at byte 3"},
      {R"(["\ud83d"])", "invalid JSON"},
      {'"' + std::string(4 << 20, 'a'), "a string longer than 3 MiB"},
      {std::string(4 << 20, '1'), "a number longer than 3 MiB"},
  };
  for (const auto& [text, cause] : cases) EXPECT_THAT(error_of(parse_json(text)), HasSubstr(cause));
}

TEST(Read, EachItemOfAListIsHandedOverOnce) {
  for (const std::string items : {R"([{"a":"x"},{"a":2.50},{"a":"y"}])", R"([{"items":[1]},[2],3])"}) {
    Json::Array taken;
    const Json rest =
        must(parse_json_list(R"({"kind":"List","items":)" + items + R"(,"metadata":{}})", {},
                             [&](const Json& item) { taken.push_back(must(parse_json(to_json(item)))); }));
    EXPECT_EQ(to_json(taken), items);
    EXPECT_EQ(to_json(rest), R"({"kind":"List","metadata":{}})");
  }
  const ItemSink none = [](const Json& item) { ADD_FAILURE() << to_json(item); };
  EXPECT_EQ(to_json(must(parse_json_list(R"({"items":null})", {}, none))), "{}");
  EXPECT_THAT(error_of(parse_json_list(R"({"items":5})", {}, none)), HasSubstr("items: expected a list"));
  EXPECT_THAT(error_of(parse_json_list(R"({"items":[{)", {}, none)), HasSubstr("invalid JSON"));
}

TEST(Read, AnErrorGivesTheLineAndTheCause) {
  const std::vector<std::tuple<std::string, int, std::string>> cases = {
      {"a: 1\nb: 2\na: 3\n", 3, "\"a\" is given twice"},
      {"a: 1\nb: \"open\n", 2, "never closed"},
      {"a:\n  b: 1\n c: 2\n", 3, "invalid YAML"},
      {"a: *missing\n", 1, "anchor"},
      {"a: &a [*a]\n", 1, "inside its own anchor"},
      {"a: {{ .Values.a }}\n", 1, "template"},
      {"```yaml\na: 1\n```\n", 1, "nothing can start with \"`\""},
      {"a: 1\nb: \"\\_\"\n", 2, "as \\u00A0"},
      {"{\"a\": 1,\n\"b\": 2,}", 2, "invalid JSON"},
      {"// note\n{\n\"a\": 1}", 3, "a comment starts with #"},
      {",", 1, "invalid YAML"},
      {"{\n\"a\": 1\n\"b\": 2}", 3, "invalid JSON"},
      {"a: 1\nb: caf\xE9\n", 2, "not UTF-8"},
  };
  for (const auto& [text, line, cause] : cases) {
    const auto documents = parse_documents(text);
    ASSERT_FALSE(documents) << text;
    EXPECT_EQ(documents.error().line, line) << text;
    EXPECT_THAT(documents.error().message, HasSubstr(cause));
  }
}

TEST(Read, ASpaceThatIsNoneIsNamedWhereTheSyntaxWantsOne) {
  for (const char* text :
       {"x: 1\na:\u00A0b\n", "x: 1\na:\u00A0b\nc: d\n", "x: 1\na:\u00A0\n  b: c\n", "x: 1\na\u00A0: b\n",
        "x:\n\u00A0\u00A0a: b\n", "x:\n  a:\u00A0b c\n", "x:\n  -\u00A0a: b\n", "x:\n- a:\u00A0b\n",
        "x: 1\ny: {a:\u00A0b}\n", "x: 1\na: spot\u00A0\n", "x: 1\na: \u00A0b\n", "{\n\"a\":\u00A01}"}) {
    const auto documents = parse_documents(text);
    ASSERT_FALSE(documents) << text;
    const auto& [message, line] = documents.error();
    EXPECT_THAT(message, HasSubstr("a no-break space (U+00A0)")) << text;
    EXPECT_TRUE(line == 2 || message.contains("line 2 has")) << text << message;
  }
  EXPECT_THAT(error_of(parse_documents("a\u200B: b")), HasSubstr(R"("a\u200B" has a zero-width space)"));
  EXPECT_THAT(
      yaml("# a:\u00A0b\n- 10\u00A0GB\n- '\u00A0'\n- |-\n  a:\u00A0b\n- see also:\u00A0this").strings(),
      ElementsAre("10\u00A0GB", "\u00A0", "a:\u00A0b", "see also:\u00A0this"));
}

TEST(Read, AWrongTypeIsReportedWithItsKeyAndLine) {
  for (const char* text : {"a:\n- k: x\n- k.io/b: 5\n", "{\"a\": [\n{\"k\": \"x\"},\n{\"k.io/b\": 5\n}]}"}) {
    const auto result = decode(yaml(text), [](const Json& root) { return root["a"].at(1).string_map(); });
    EXPECT_EQ(error_of(result), R"(a[1]["k.io/b"]: expected a string, found 5; put it in quotes)");
    EXPECT_EQ(result.error().line, 3);
  }
}

TEST(Read, NestingAndSizeAreLimited) {
  const std::string deep(100'000, '[');
  EXPECT_THAT(error_of(parse_json(deep)), HasSubstr("nested more than 128"));
  EXPECT_THAT(error_of(parse_documents("a: " + std::string(1000, '[') + std::string(1000, ']'))),
              HasSubstr("nested more than 128"));
  EXPECT_THAT(error_of(parse_json("[1,2,3,4]", {.max_values = 4})), HasSubstr("more than 4 values"));
}

TEST(Read, SkippedFieldsAreLeftOutButNotLabelsOfThatName) {
  const std::array<std::string_view, 1> skipped = {"volumes"};
  EXPECT_EQ(must(parse_json(R"({"volumes":[{"a":[1]}],"labels":{"volumes":"x"}})", {.skipped = skipped})),
            yaml("labels: {volumes: x}"));
}

TEST(Read, LimitsAreExact) {
  const auto nested = [](size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_EQ(to_json(must(parse_json(nested(kMaxDepth)))), nested(kMaxDepth));
  EXPECT_EQ(to_json(must(parse_document(nested(kMaxDepth)))), nested(kMaxDepth));
  EXPECT_THAT(error_of(parse_json(nested(kMaxDepth + 1))), HasSubstr("nested"));
  EXPECT_THAT(error_of(parse_document(nested(kMaxDepth + 1))), HasSubstr("nested"));
  EXPECT_TRUE(parse_json("[0,0,0]", {.max_values = 4}));
  EXPECT_THAT(error_of(parse_json("[0,0,0,0]", {.max_values = 4})), HasSubstr("more than 4 values"));
}

}  // namespace
}  // namespace rayberth
