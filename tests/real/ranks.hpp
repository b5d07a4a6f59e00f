// Starts test-rank as real processes, with no launcher.
#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "tests/support/paths.hpp"
#include "tests/support/shell.hpp"

namespace tutti::test {

using Environment = std::map<std::string, std::string>;

/// `base` with `changes`. An empty value counts as unset.
Environment with(Environment base, const Environment& changes);

/// Is killed with this object, unless it has ended.
class RankProcess {
 public:
  /// It sees no variable of tutti's or of a launcher's but these.
  RankProcess(const std::string& arguments, const Environment& environment);
  ~RankProcess();

  pid_t id() const { return id_; }
  /// What it has printed, once that holds the text or it has ended.
  std::string await_output(const std::string& text);
  /// After five minutes it is killed, so that a hang fails its test.
  Outcome wait();

 private:
  bool has_ended();
  std::string output(const char* name) const;

  TemporaryFolder folder_;
  pid_t id_ = 0;
  int status_ = -1;
};

/// A job that rank 0 serves at an address of its own.
Environment job_of(int ranks, const Environment& more = {});

/// `tcp`, `shm`, or `mixed`: that is `auto` on three hosts, to which ranks are distributed
/// unevenly. `_thread` after it asks for background progress.
Environment rank_over(const std::string& transport, int rank);

/// Runs all ranks to their end.
std::vector<Outcome> run_job(int ranks, const std::string& transport, const std::string& arguments,
                             const Environment& more = {});

void expect_all_ok(const std::vector<Outcome>& outcomes);

}  // namespace tutti::test
