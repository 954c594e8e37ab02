#include "document/read.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

TEST(Editor, AMissingParentIsAddedWithItsContent) {
  Json document = yaml("metadata: {annotations: null}");
  Editor editor(document);
  editor.set({"metadata", "annotations", "a.io/x~y"}, "1");
  editor.set({"metadata", "annotations", "a.io/z~"}, "2");
  editor.append({"spec", "list"}, 1);
  editor.append({"spec", "list"}, 2);
  EXPECT_EQ(must(parse_json(editor.take_patch())), yaml(R"(
    - {op: add, path: /metadata/annotations, value: {a.io/x~y: "1"}}
    - {op: add, path: /metadata/annotations/a.io~1z~0, value: "2"}
    - {op: add, path: /spec, value: {list: [1]}}
    - {op: add, path: /spec/list/-, value: 2})"));
  EXPECT_EQ(document,
            yaml(R"({metadata: {annotations: {a.io/x~y: "1", a.io/z~: "2"}}, spec: {list: [1, 2]}})"));
}

TEST(Editor, AListItemIsReplacedAndNotInserted) {
  Json document = yaml("list: [a, b, c]");
  Editor editor(document);
  editor.set({"list", "1"}, "x");
  EXPECT_EQ(must(parse_json(editor.take_patch())), yaml("[{op: replace, path: /list/1, value: x}]"));
  EXPECT_EQ(document, yaml("list: [a, x, c]"));
}

TEST(Editor, NoChangeIsNoPatch) {
  Json document = yaml("a: {b: c}");
  Editor editor(document);
  editor.set({"a", "b"}, "c");
  editor.remove({"a", "absent", "deeper"});
  EXPECT_THAT(editor.take_patch(), IsEmpty());
}

}  // namespace
}  // namespace rayberth
