// The manual's commands, run as its pages give them.

#include <filesystem>

#include "tests/support/cluster_fixture.h"

namespace rayberth {
namespace {

// The text of each fenced block in this language.
Strings blocks_of(const std::string& page, const std::string& language) {
  const std::string text = content_of(source_path(page));
  const std::string fence = "```" + language + '\n';
  Strings blocks;
  for (size_t at = text.find(fence); at != std::string::npos; at = text.find(fence, at)) {
    at += fence.size();
    blocks.push_back(text.substr(at, text.find("```", at) - at));
  }
  return blocks;
}

// Runs each command of a block, and gives the block as a terminal would show it. A command follows `$ `, and
// goes on after a line that ends in `|`.
std::string replay(const std::string& block, const std::string& directory) {
  const std::string programs = std::filesystem::path(rayberth_binary()).parent_path();
  std::string shown;
  for (size_t at = block.find("$ "); at != std::string::npos; at = block.find("\n$ ", at)) {
    const size_t start = block.find("$ ", at) + 2;
    at = block.find('\n', start);
    while (block[at - 1] == '|') at = block.find('\n', at + 1);
    const std::string command = block.substr(start, at - start);
    const std::string script = R"(PATH=$0:$PATH; cd "$1"; exec 2>&1; )" + command;
    shown += "$ " + command + '\n' + run({"bash", "-c", script, programs, directory}).out;
  }
  return shown;
}

TEST(TutorialTest, ItsCommandsPrintWhatThePageShows) {
  for (const char* page : {"docs/tutorial.md", "docs/gangs.md"}) {
    const Strings blocks = blocks_of(page, "console");
    ASSERT_THAT(blocks, Not(IsEmpty())) << page;
    for (const std::string& block : blocks)
      EXPECT_EQ(replay(block, source_path("manifests/examples/tutorial")), block);
  }
}

TEST(TutorialTest, WholeManifestsAreThoseOfTheFiles) {
  const auto file = [](const std::string& name) {
    return content_of(source_path("manifests/examples/" + name));
  };
  EXPECT_THAT(blocks_of("docs/tutorial.md", "yaml"),
              ElementsAre(file("tutorial/1-plain.yaml"), file("tutorial/5-drain.yaml")));
  EXPECT_THAT(blocks_of("docs/gangs.md", "yaml"), Contains(file("whole-cluster.yaml")));
}

using RollbackTest = ClusterFixture;

TEST_F(RollbackTest, TheKubectlLoopLiftsOurGateAndNoOther) {
  const Strings blocks = blocks_of("docs/install.md", "sh");
  const auto loop =
      std::ranges::find_if(blocks, [](const auto& block) { return block.contains("while read"); });
  ASSERT_NE(loop, blocks.end());
  plane().create(ray_worker("ours", "spec: {schedulingGates: [{name: rayberth.io/queue}]}"));
  plane().create(
      ray_worker("both", "spec: {schedulingGates: [{name: example.com/quota}, {name: rayberth.io/queue}]}"));
  plane().create(ray_worker("neither"));

  const Exited outcome = run({"env", "KUBECONFIG=" + plane().file("kubeconfig"),
                              "KUBECACHEDIR=" + plane().file("cache"), "bash", "-c", *loop});
  EXPECT_THAT(outcome, testing::FieldsAre(0, "pod/both patched\npod/ours patched\n", ""));
  EXPECT_THAT(plane().pod("ours")["spec"]["schedulingGates"].items(), IsEmpty());
  EXPECT_EQ(plane().pod("both")["spec"]["schedulingGates"], yaml("[{name: example.com/quota}]"));
}

}  // namespace
}  // namespace rayberth
