// Word count: every rank counts the words of some lines, and an allreduce merges the maps by key.
//
//   tutti launch -n 4 -- example-word-count
//   example-word-count switch:hosts=4,bandwidth=10Gbps
#include <map>
#include <sstream>

#include "run.hpp"

// Charles Dickens, A Tale of Two Cities.
const std::vector<std::string> lines{"it was the best of times", "it was the worst of times",
                                     "it was the age of wisdom", "it was the age of foolishness",
                                     "it was the epoch of belief"};

void count_words(tutti::Communicator& world) {
  std::map<std::string, int> counts;
  for (std::size_t i = world.rank(); i < lines.size(); i += world.size()) {
    std::istringstream line{lines[i]};
    for (std::string word; line >> word;) ++counts[word];
  }
  world.allreduce(counts, tutti::sum);
  if (world.rank() != 0) return;
  for (const auto& [word, count] : counts) std::cout << word << ' ' << count << '\n';
}

int main(int argc, char** argv) { return run(argc, argv, count_words); }
