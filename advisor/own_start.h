#pragma once

#include "advisor/ray_manifest.h"

namespace rayberth {

// The `ray start` in a template's own command. KubeRay's generated one then does not run, or is not reached.
struct OwnStart {
  struct Option {
    std::string value;  // "true" for a switch.
    bool expands = false;
  };

  std::map<std::string, Option, std::less<>> options;  // Without their dashes.
  // It runs KubeRay's command through its variable, and the options are added to that.
  bool extends = false;
  // That variable as written, where the shell splits it into words and does not read the quotes in it.
  std::string bare_reference;
  bool has_hidden_options = false;  // Such as `$EXTRA_ARGS`.

  // Whether this command, and not the group's spec, decides the option.
  bool decides(std::string_view option) const { return !extends || options.contains(option); }
};

// Nothing unless the container's command shows exactly one.
std::optional<OwnStart> find_own_start(const Container& container);

// Rewrites that command in a container's JSON. An empty value removes the option, and "true" is a switch.
void set_start_option(Json& container, const std::string& option, const std::string& value);

// `text` as one word of a shell script.
std::string shell_quoted(std::string_view text);

// `--option=value` or `--option`, as KubeRay writes a start parameter, but with no quoting.
std::string format_option(const std::string& option, const std::string& value);

}  // namespace rayberth
