#include "webhook/drain.h"

#include <limits>

#include "document/read.h"
#include "labels/drain_handler.h"

namespace rayberth {
namespace {

constexpr std::string_view kScript =
#include "drain_hook.inc"
    ;
// The script's $0, and a line of it that survives any quoting. They tell the hook of any release.
constexpr std::string_view kHookName = "rayberth-drain";
constexpr std::string_view kFirstLine = "# Added by rayberth to drain this Ray node";
constexpr size_t kNameAt = 3;
constexpr size_t kOwnCommandAt = 5;

// Holds a Record. Unlike the hook and the annotations, a variable outlasts both another webhook's change of
// the hook and a copy of the spec.
constexpr std::string_view kRecordVariable = "RAYBERTH_DRAIN";
// From 2.57, Ray drains on SIGTERM for this many seconds. After the hook, that would be a second drain.
constexpr std::string_view kRayDrainVariable = "RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S";
constexpr std::string_view kNoDrainStatus = "status.rayberth.io/no-drain";
constexpr std::string_view kGraceKey = "terminationGracePeriodSeconds";
constexpr int64_t kDefaultGrace = 30;

// What a pass did. It is only followed where the pod still is as that pass left it.
struct Record {
  Json grace;
  Json own_grace;
  Json own_hook;  // Unless that is a command, which the hook's arguments keep.
  bool sets_ray_drain = false;
};

bool is_record(const Json& variable) {
  return variable["name"].str() == kRecordVariable;
}

Record decode_record(const Json& source) {
  Record record;
  record.grace = source.require("grace").integer();
  if (!source["ownGrace"].is_null()) record.own_grace = source["ownGrace"].integer();
  if (source["ownHook"].is_object()) record.own_hook = source["ownHook"];
  record.sets_ray_drain = source["setsRayDrain"].boolean();
  return record;
}

Json no_ray_drain() {
  return Json::Object{{"name", kRayDrainVariable}, {"value", "0"}};
}

void write_record(Editor& editor, const Path& env, const Record& record) {
  Json value = Json::Object{{"grace", record.grace}};
  if (record.sets_ray_drain) value.edit("setsRayDrain") = true;
  if (!record.own_grace.is_null()) value.edit("ownGrace") = record.own_grace;
  if (!record.own_hook.is_null()) value.edit("ownHook") = record.own_hook;
  Json variable = Json::Object{{"name", kRecordVariable}, {"value", to_json(value)}};
  const Json::Array& entries = editor.get(env).items();
  const auto found = std::ranges::find_if(entries, is_record);
  if (found == entries.end()) return editor.append(env, std::move(variable));
  editor.set(env / static_cast<size_t>(found - entries.begin()), std::move(variable));
}

void erase_record(Editor& editor, const Path& env, const Record& record) {
  Json::Array entries = editor.get(env).items();
  if (record.sets_ray_drain) std::erase(entries, no_ray_drain());
  if (std::erase_if(entries, is_record) > 0) editor.set(env, std::move(entries));
}

// The container's preStop handler as it would be without us.
Json own_hook(const Json& container, const Record& record) {
  Json hook = container["lifecycle"]["preStop"];
  const Strings command = container["lifecycle"]["preStop"]["exec"]["command"].strings();
  if (command.size() < kOwnCommandAt || command[kNameAt] != kHookName) return hook;
  const Strings own(command.begin() + kOwnCommandAt, command.end());
  const auto command_of = [&](const Json& handler) {
    return command_of_handler(handler, container).value_or(Strings());
  };
  if (own.empty()) {
    hook.erase("exec");
  } else if (decode(record.own_hook, command_of).value_or(Strings()) == own) {
    hook.erase("exec");
    if (hook.members().empty()) hook = record.own_hook;
  } else {
    hook.edit("exec").edit("command") = own;
  }
  return hook.members().empty() ? Json() : hook;
}

// Another webhook can put our hook inside a command of its own. It then stays there, and is not added again.
bool retime_wrapped_hook(Json& hook, std::chrono::seconds time) {
  Strings command = hook["exec"]["command"].strings();
  if (std::ranges::none_of(command, [](const std::string& word) { return word.contains(kFirstLine); }))
    return false;
  const auto name = std::ranges::find(command, kHookName);
  if (command.end() - name > 1) name[1] = std::to_string(time.count());
  hook.edit("exec").edit("command") = command;
  return true;
}

Json draining_hook(const Json& own, const Strings& own_command, std::chrono::seconds time) {
  // With -p, bash runs no BASH_ENV and takes no options or functions from the container's variables.
  Strings command = {"/bin/bash", "-pc", fmt::format("{}{}", kFirstLine, kScript), std::string(kHookName),
                     std::to_string(time.count())};
  command.insert(command.end(), own_command.begin(), own_command.end());
  Json hook = own["exec"].is_null() ? Json() : own;
  hook.edit("exec").edit("command") = command;
  return hook;
}

void set_or_remove(Editor& editor, const Path& path, const Json& value) {
  if (value.is_null()) return editor.remove(path);
  editor.set(path, value);
}

StringMap edit_pod(Editor& editor, const Path& at, std::chrono::seconds time) {
  const Json& container = editor.get(at);
  const Json::Array& env = container["env"].items();
  const auto variable = std::ranges::find_if(env, is_record);
  if (variable == env.end() && time.count() == 0) return {};
  // A value of the wrong type is met here, where the error can give its path, and not in a copy.
  std::ignore = command_of_handler(container["lifecycle"]["preStop"], container);
  Record last;
  if (variable != env.end())
    last = decode(parse_json((*variable)["value"].str()).value_or(Json()), decode_record).value_or(Record());

  // The grace period starts before the hook, so all that the pod had is needed after the drain.
  const Json& grace = editor.get({"spec"})[kGraceKey];
  Record record;
  record.own_grace = !grace.is_null() && Json(grace.integer()) == last.grace ? last.own_grace : grace;
  record.grace = time.count() + std::clamp(record.own_grace.integer(kDefaultGrace), int64_t{0},
                                           std::numeric_limits<int64_t>::max() - time.count());

  StringMap status;
  bool drains = time.count() > 0;
  Json hook = own_hook(container, last);
  if (!retime_wrapped_hook(hook, time) && drains) {
    if (const Result<Strings> command = command_of_handler(hook, container)) {
      if (hook["exec"].is_null() && !command->empty()) record.own_hook = hook;
      hook = draining_hook(hook, *command, time);
    } else {
      status.emplace(kNoDrainStatus, command.error().message);
      drains = false;
    }
  }

  set_or_remove(editor, at / "lifecycle" / "preStop", hook);
  if (editor.get(at / "lifecycle").members().empty()) editor.remove(at / "lifecycle");
  set_or_remove(editor, Path{"spec"} / kGraceKey, drains ? record.grace : record.own_grace);
  if (drains) {
    const Json::Array& variables = editor.get(at / "env").items();
    const bool is_unset = std::ranges::none_of(
        variables, [](const Json& one) { return one["name"].str() == kRayDrainVariable; });
    record.sets_ray_drain = is_unset || (last.sets_ray_drain && has(variables, no_ray_drain()));
    if (is_unset) editor.append(at / "env", no_ray_drain());
    write_record(editor, at / "env", record);
  } else {
    erase_record(editor, at / "env", last);
  }
  return status;
}

}  // namespace

Result<StringMap> mutate_drain(Editor& editor, const Path& at, std::chrono::seconds time) {
  return decode(editor.document(), [&](const Json&) { return edit_pod(editor, at, time); });
}

std::optional<Notice> missing_drain(const StringMap& annotations) {
  const std::string& cause = value_of(annotations, kNoDrainStatus);
  if (cause.empty()) return std::nullopt;
  return Notice{
      "NoDrain",
      fmt::format("Ray is not drained when this pod stops, because the pod's own preStop hook cannot "
                  R"(follow a drain: {}; make it an exec hook, or set rayberth.io/drain-seconds: "0")",
                  cause)};
}

}  // namespace rayberth
