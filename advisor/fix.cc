#include "advisor/fix.h"

#include "advisor/own_start.h"

namespace rayberth {
namespace {

Path parent_of(const Path& path) {
  return {path.begin(), path.end() - 1};
}

// Takes an item out of its list, and puts it first if it is to be kept.
void lift_item(Editor& editor, const Path& path, bool keep) {
  Json::Array items = editor.get(parent_of(path)).items();
  const auto item = items.begin() + parse_integer(path.back()).value_or(0);
  std::rotate(items.begin(), item, item + 1);
  if (!keep) items.erase(items.begin());
  editor.set(parent_of(path), std::move(items));
}

void apply_edit(const Edit& edit, Editor& editor) {
  Json present = editor.get(edit.path);
  switch (edit.kind) {
    case Edit::Kind::kSet:
      return editor.set(edit.path, edit.value);
    case Edit::Kind::kAppend:
      return editor.append(edit.path, edit.value);
    case Edit::Kind::kMoveFirst:
      return lift_item(editor, edit.path, true);
    case Edit::Kind::kRemove:
      return editor.get(parent_of(edit.path)).is_array() ? lift_item(editor, edit.path, false)
                                                         : editor.remove(edit.path);
    case Edit::Kind::kRename:
      editor.remove(edit.path);
      return editor.set(parent_of(edit.path) / edit.value.str(), std::move(present));
    case Edit::Kind::kReplaceText: {
      std::string text = present.str();
      if (const size_t at = text.rfind(edit.subject); at != std::string::npos)
        text.replace(at, edit.subject.size(), edit.value.str());
      return editor.set(edit.path, std::move(text));
    }
    case Edit::Kind::kSetOption:
      set_start_option(present, edit.subject, edit.value.str());
      return editor.set(edit.path, std::move(present));
  }
}

std::string key_text(const std::string& key) {
  return is_label_key(key) ? key : quote(key);
}

std::string dotted(Path::const_iterator step, Path::const_iterator end) {
  std::string text;
  for (; step != end; ++step)
    text += is_digits(*step) ? '[' + *step + ']' : (text.empty() ? "" : ".") + *step;
  return text;
}

class Describer {
 public:
  Describer(const RayManifest& manifest, std::string_view group) : manifest_(&manifest), group_(group) {}

  // Like edits of one map share a clause.
  std::string sentence(const Fix& fix) const {
    Strings clauses;
    for (auto edit = fix.edits.begin(); edit != fix.edits.end();) {
      const auto end = std::find_if_not(edit + 1, fix.edits.end(), [&](const Edit& next) {
        return (next.kind == Edit::Kind::kSet || next.kind == Edit::Kind::kRemove) &&
               next.kind == edit->kind && parent_of(next.path) == parent_of(edit->path);
      });
      Strings members;
      for (auto one = edit; one != end; ++one) {
        const std::string& key = one->path.back();
        members.push_back((is_digits(key) ? '[' + key + ']' : key_text(key)) +
                          (one->kind == Edit::Kind::kSet ? ": " + to_json(one->value) : ""));
      }
      clauses.push_back(clause(*edit, join(members, " and ")));
      edit = end;
    }
    return join(clauses, ", and ") + (fix.remark.empty() ? "" : " (" + fix.remark + ')');
  }

 private:
  std::string clause(const Edit& edit, const std::string& members) const {
    const std::string parent = place(parent_of(edit.path));
    switch (edit.kind) {
      case Edit::Kind::kSet:
        return fmt::format("set {} in {}", members, parent);
      case Edit::Kind::kRemove:
        return fmt::format("remove {} from {}", members, parent);
      case Edit::Kind::kRename:
        return fmt::format("write {} in place of {} in {}", edit.value.str(), members, parent);
      case Edit::Kind::kAppend:
        return fmt::format("add {} to {}", to_json(edit.value), place(edit.path));
      case Edit::Kind::kMoveFirst:
        return fmt::format("move {} to the top of its list", place(edit.path));
      case Edit::Kind::kReplaceText:
        return fmt::format("write {} in place of {} in {}", edit.value.str(), edit.subject, place(edit.path));
      case Edit::Kind::kSetOption:
        break;
    }
    const std::string command = "the `ray start` of " + place(edit.path);
    if (edit.value.str().empty()) return fmt::format("remove --{} from {}", edit.subject, command);
    return fmt::format("use {} in {}", shell_quoted(format_option(edit.subject, edit.value.str())), command);
  }

  std::string place(const Path& path) const {
    for (const RayGroup& group : manifest_->groups) {
      const auto [rest, unmatched] = std::ranges::mismatch(path, group.path);
      if (unmatched != group.path.end()) continue;
      std::string owner = group.is_head ? "the head" : "group " + key_text(group.name);
      if (rest == path.end()) return owner;
      return (group.is_head || group.name != group_ ? owner + "'s " : "") + dotted(rest, path.end());
    }
    return path.empty() ? "the spec" : dotted(path.begin(), path.end());
  }

  const RayManifest* manifest_;
  std::string_view group_;
};

}  // namespace

void Fix::extend(const Fix& later) {
  for (const Edit& edit : later.edits) {
    const bool overwrites = edit.kind == Edit::Kind::kSet || edit.kind == Edit::Kind::kSetOption;
    std::erase_if(edits, [&](const Edit& earlier) {
      return overwrites && earlier.kind == edit.kind && earlier.path == edit.path &&
             earlier.subject == edit.subject;
    });
    edits.push_back(edit);
  }
  if (!remark.contains(later.remark)) remark += (remark.empty() ? "" : "; ") + later.remark;
}

void apply_fix(const Fix& fix, Json& root) {
  Editor editor(root);
  for (const Edit& edit : fix.edits) apply_edit(edit, editor);
}

std::string describe_fixes(const std::vector<Fix>& fixes, const RayManifest& manifest,
                           std::string_view group) {
  Strings sentences;
  for (const Fix& fix : fixes) sentences.push_back(Describer(manifest, group).sentence(fix));
  const std::string text = join(sentences, "; or ");
  return text.empty() ? text : upper(text.substr(0, 1)) + text.substr(1);
}

}  // namespace rayberth
