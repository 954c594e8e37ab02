#include "labels/ray_version.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

// `script` has {} where the generated command stands.
RayStart inspect(const std::string& options, const std::string& script = "ulimit -n 1; {}") {
  const std::string generated = "ray start  --block " + options;
  return inspect_start({.command = {"bash", "-c"},
                        .args = {fmt::format(fmt::runtime(script), generated)},
                        .env = {{std::string(kGeneratedCommandVariable), generated}}});
}

TEST(RayStart, OnlyAPlainCommandIsEditable) {
  for (const char* options :
       {"", " --labels=a=1,b= ", " --labels=\"a=1, b=2\" ", " --resources='{\"a\": 1}' ", " --x=$IP "}) {
    EXPECT_EQ(inspect(options).argument, 0) << options;
  }
  for (const char* options :
       {" --labels=a=1, b=2 ", " --labels=a=1, ", " --labels=a=$B ", " --labels=a=$(B) ",
        " --labels=a=1 --labels=b=2 ", " --labels='{\"a\":\"1\"}' ", " --labels-file=f ", " --x=1; sleep 1 ",
        " --x=1 # note ", " --x='open ", " --x=\\", " > log ", " & ", " -- "}) {
    EXPECT_FALSE(inspect(options).editable) << options;
  }
}

TEST(RayStart, ACommandWhoseLastWordRunsOnIsNotEditable) {
  const auto is_editable = [](const std::string& generated, const std::string& rest) {
    return inspect_start({.command = {"bash", "-c"},
                          .args = {generated + rest},
                          .env = {{std::string(kGeneratedCommandVariable), generated}}})
        .editable;
  };
  for (const char* generated : {"ray start\\", "ray start'", "ray start\""})
    EXPECT_FALSE(is_editable(generated, "")) << generated;
  EXPECT_FALSE(is_editable("ray start --x=a", "b"));
  EXPECT_FALSE(is_editable("ray start --x=a\\ ", "b"));
  EXPECT_TRUE(is_editable("ray start --x=a\\ ", " && b"));
  EXPECT_TRUE(is_editable("ray start --x=a ", "&& b"));
}

TEST(RayStart, TheCommandMustRunAsWritten) {
  EXPECT_THAT(inspect(" --labels=a=1 ", "cd /x && exec {} 2>&1 | tee log").labels,
              ElementsAre(testing::Pair("a", "1")));
  for (const char* script :
       {"echo '{}'", "# {}", "{} --labels=a=1", "{0}; {0}", "bash -c \"{}\"", "./boot.sh"}) {
    EXPECT_FALSE(inspect("", script).editable) << script;
  }
}

TEST(RayStart, TheUsersLabelsAreThoseThatRayWouldRead) {
  EXPECT_THAT(inspect(" --labels=a=1 ", "$KUBERAY_GEN_RAY_START_CMD").labels, ElementsAre(Pair("a", "1")));
  EXPECT_THAT(inspect(" --labels=a=1 ", "eval \"${{KUBERAY_GEN_RAY_START_CMD}}\" --labels b=2").labels,
              ElementsAre(Pair("b", "2")));
  EXPECT_THAT(inspect(" --labels=a=1 ", "sh -c '/opt/ray start --labels=c=3'").labels,
              ElementsAre(Pair("c", "3")));
  EXPECT_THAT(inspect(" --labels=a=1 ", "./boot.sh").labels, ElementsAre(Pair("a", "1")));
}

TEST(RayStart, AnEditCanBeUndone) {
  for (const std::string generated : {"ray start  --block ", "ray start  --labels=z=1,a=2  --block "}) {
    StringMap labels = inspect_start({.env = {{std::string(kGeneratedCommandVariable), generated}}}).labels;
    const StringMap original = labels;
    labels["k"] = "v";
    const std::string edited = with_labels(generated, labels);
    EXPECT_THAT(edited, testing::AnyOf("ray start  --block  --labels=k=v ",
                                       "ray start  --labels=z=1,a=2,k=v  --block "));
    EXPECT_EQ(with_labels(edited, original), generated);
  }
}

TEST(RayStart, TheEditorItselfRefusesTextThatIsNotALabel) {
  EXPECT_EQ(with_labels("ray start ", {{"a", "$(id)"}, {"b;c", "d"}}), "ray start ");
}

TEST(RayVersion, OnlyAnOfficialImagesTagCounts) {
  EXPECT_EQ(version_of_image("mirror.example:5000/rayproject/ray-ml:2.49.1-py310@sha256:ab"),
            (RayVersion{2, 49}));
  EXPECT_LT(*version_of_image("rayproject/ray:2.9.0"), kFirstWithLabels);
  for (const char* image :
       {"rayproject/ray", "rayproject/ray:nightly", "rayproject/ray:123456-py39", "example.com/ray:2.54.0"}) {
    EXPECT_EQ(version_of_image(image), std::nullopt) << image;
  }
}

}  // namespace
}  // namespace rayberth
