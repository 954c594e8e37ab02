#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <functional>

#include "text/text.h"

// Helpers here throw on failure, which fails the test that called them.
namespace rayberth {

std::string source_path(const std::string& relative);
std::string rayberth_binary();

// A path under $RAYBERTH_DATA, where other people's sample files are; empty when that is unset.
std::string shared_data(const std::string& relative);
Strings files_in(const std::string& directory);
std::string content_of(const std::string& path);

// Polls until `condition` holds. The limit only ends a test that has failed.
bool eventually(const std::function<bool()>& condition,
                std::chrono::seconds limit = std::chrono::seconds(60));
// Polls for a while, and says whether `condition` held throughout.
bool consistently(const std::function<bool()>& condition,
                  std::chrono::seconds time = std::chrono::seconds(2));

class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const std::string& path() const { return path_; }
  std::string path(const std::string& name) const { return path_ + '/' + name; }
  // Replaces the file in one step, and returns its path.
  std::string write(const std::string& name, std::string_view content) const;

 private:
  std::string path_;
};

// A child process, killed when this goes or when the test process dies.
class Process {
 public:
  explicit Process(const Strings& command, std::string_view input = {});
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t pid() const { return pid_; }
  bool running();
  void signal(int number) const;
  // The exit status, or 128 plus the signal.
  int wait();
  std::string out() const { return content_of(files_.path("out")); }
  std::string err() const { return content_of(files_.path("err")); }

 private:
  void reap(int options);

  TempDir files_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

struct Exited {
  int status = 0;
  std::string out;
  std::string err;
};

// The command, with an allocation beyond that much made to fail. Sanitizers cannot start under a cap, so
// their builds run it without.
Strings with_memory_cap(int mib, Strings command);

Exited run(const Strings& command, std::string_view input = {});
Exited run_rayberth(Strings arguments, std::string_view input = {});
// The output of a command that must succeed.
std::string output_of(const Strings& command, std::string_view input = {});

}  // namespace rayberth
