#include "tests/support/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "runtime/files.h"

namespace rayberth {

namespace fs = std::filesystem;

namespace {

bool is_installed(const std::string& program) {
  return std::ranges::any_of(
      program.contains('/') ? Strings{""} : split(environment("PATH"), ':'),
      [&](const auto& dir) { return access((fs::path(dir) / program).c_str(), X_OK) == 0; });
}

}  // namespace

std::string source_path(const std::string& relative) {
  return SOURCE_DIR "/" + relative;
}
std::string rayberth_binary() {
  return fs::read_symlink("/proc/self/exe").parent_path() / "rayberth";
}

std::string shared_data(const std::string& relative) {
  const std::string root = environment("RAYBERTH_DATA");
  return root.empty() ? "" : root + '/' + relative;
}

Strings files_in(const std::string& directory) {
  Strings paths;
  for (const auto& entry : fs::directory_iterator(directory)) paths.push_back(entry.path());
  std::ranges::sort(paths);
  if (paths.empty()) throw std::runtime_error(directory + " is empty");
  return paths;
}

std::string content_of(const std::string& path) {
  auto content = read_file(path);
  if (!content) throw std::runtime_error(content.error().message);
  return std::move(*content);
}

bool eventually(const std::function<bool()>& condition, std::chrono::seconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(40));
  }
  return true;
}

bool consistently(const std::function<bool()>& condition, std::chrono::seconds time) {
  return !eventually([&] { return !condition(); }, time);
}

TempDir::TempDir() : path_(fs::temp_directory_path() / "rayberth-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TempDir::write(const std::string& name, std::string_view content) const {
  if (const auto written = write_file(path(".new"), content); !written)
    throw std::runtime_error(written.error().message);
  fs::rename(path(".new"), path(name));
  return path(name);
}

Process::Process(const Strings& command, std::string_view input) {
  if (!is_installed(command[0]))
    throw std::runtime_error(command[0] + " is not installed; `make test` installs it");
  const Strings streams = {files_.write("in", input), files_.write("out", ""), files_.write("err", "")};
  Strings words = command;
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("cannot fork");
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int stream = 0; stream < 3; ++stream) dup2(open(streams[stream].c_str(), O_RDWR), stream);
  closefrom(3);
  execvp(arguments[0], arguments.data());
  _exit(127);
}

Process::~Process() {
  signal(SIGKILL);
  reap(0);
}

void Process::reap(int options) {
  int status = 0;
  if (status_ || waitpid(pid_, &status, options) != pid_) return;
  status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool Process::running() {
  reap(WNOHANG);
  return !status_;
}

void Process::signal(int number) const {
  if (!status_) kill(pid_, number);
}

int Process::wait() {
  reap(0);
  return status_.value_or(-1);
}

Strings with_memory_cap([[maybe_unused]] int mib, Strings command) {
#ifndef RAYBERTH_SANITIZED
  command.insert(command.begin(), {"prlimit", fmt::format("--data={}", int64_t{mib} << 20)});
#endif
  return command;
}

Exited run(const Strings& command, std::string_view input) {
  Process process(command, input);
  const int status = process.wait();
  return {status, process.out(), process.err()};
}

Exited run_rayberth(Strings arguments, std::string_view input) {
  arguments.insert(arguments.begin(), rayberth_binary());
  return run(arguments, input);
}

std::string output_of(const Strings& command, std::string_view input) {
  const Exited outcome = run(command, input);
  if (outcome.status != 0)
    throw std::runtime_error(join(command, " ") + " failed:\n" + outcome.out + outcome.err);
  return outcome.out;
}

}  // namespace rayberth
