#include "kube/cel/evaluate.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

std::optional<bool> selects_card(const std::string& expression) {
  static const DeviceSlice slice = decode_device_slice(yaml(R"(spec: {driver: d, devices: [{name: x,
      attributes: {name: {string: NVIDIA H100}, id: {int: 3}, fast: {bool: true}, v: {version: 1.10.0},
                   beta: {version: 1.0.0-rc1}, other/numa: {int: 0}, many: {strings: [a]}},
      capacity: {memory: {value: 80Gi}}}]})"));
  const auto syntax = cel::parse("cel.bind(a, device.attributes['d'], " + expression + "\n)");
  return syntax ? cel::evaluate(*syntax, slice.driver, slice.devices[0]) : std::nullopt;
}

TEST(Cel, SelectorsAreJudgedByWhatTheyMeanHoweverTheyAreWritten) {
  for (const std::string expression :
       {"'d' == device.driver",
        R"(a["name"] == r'NVIDIA H100')",
        R"(a.name == """NVIDIA H100""" // || false)",
        "!!a.fast",
        "a.id + 2 * 3 == 9 && -a.id < 0 && a.id / 2 == 1",
        "a.id >= 2.5",
        "a.id != '3'",
        "a.id in [1, 3,]",
        "false || true && !false",
        "a.id == 3 ? a.fast : a.missing",
        "a.missing || true",
        "!(a.missing && false)",
        "!has(a.missing) && 'id' in a",
        "a.?missing.orValue(1) == 1 && a[?'id'].hasValue()",
        "!has(device.attributes['none'].id)",
        "device.attributes['other'].numa == 0",
        R"(a.name.matches('H\\d+$') && a.name.upperAscii().startsWith('NV') && size(a.name) == 11)",
        "a.v.isGreaterThan(semver('1.9.0')) && a.v.minor() == 10 && a.v == semver('1.10.0')",
        "device.capacity['d'].memory == quantity('81920Mi')",
        "device.capacity['d'].memory.compareTo(quantity('90G')) < 0",
        "[1, 2].all(n, n < a.id) && !['x'].exists(s, a.name.contains(s))",
        "!device.allowMultipleAllocations"}) {
    EXPECT_EQ(selects_card(expression), true) << expression;
    EXPECT_EQ(selects_card("!(" + expression + "\n)"), false) << expression;
  }
}

TEST(Cel, AnErrorOrWhatIsNotImplementedHasNoAnswer) {
  std::string endless = "true";
  for (int i = 0; i < 12; ++i) endless = fmt::format("[1, 2, 3].all(n, {})", endless);
  for (const std::string& expression :
       Strings{"a.missing == 1", "a.missing && true", "a.id", "a.id < 'x'", "a.id / 0 == 1",
               "9223372036854775807 + a.id > 0", "a.name.matches('(')", "a.name.split(' ')[0] == 'NVIDIA'",
               "{'a': 1}['a'] == 1", "a.many == 'a'", "a.beta.major() == 1", "a.name == 'open",
               "a.id ==", "has()", "a[]", "[1][1] == 1", endless,
               std::string(5000, '(') + "true" + std::string(5000, ')'), std::string(9000, '!') + "true"})
    EXPECT_EQ(selects_card(expression), std::nullopt) << expression.substr(0, 80);
}

}  // namespace
}  // namespace rayberth
